import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensitivity.engine.text import Edit, Segment, Text

# The browser's preview is held to the same cases.
CASES = json.loads((Path(__file__).parents[2] / "data" / "replacements.json").read_text())


def joined(words, gaps):
    return "".join(gap + word for gap, word in zip(gaps, [*words, ""], strict=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_replacement(case):
    text = Text.split(joined(case["words"], case["gaps"]))
    assert list(text.words) == case["words"]
    assert text.replace([Edit(*edit) for edit in case["edits"]]) == (case["result"],)


@given(st.text(st.characters() | st.sampled_from(" \n好ก้ー")), st.booleans())
def test_words_and_gaps_are_the_exact_characters(string, segmented):
    segment = Segment.split(string, segmented=segmented)
    assert joined(segment.words, segment.gaps) == string
    assert not "".join(segment.gaps).strip()
    assert all(segment.words)


@given(st.lists(st.text("abc", min_size=1), min_size=1), st.data())
def test_replacing_words_changes_those_words_alone(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    end = data.draw(st.integers(start + 1, len(words)))
    new = data.draw(st.lists(st.text("xyz", min_size=1), max_size=3))
    (result,) = Text.split(" ".join(words)).replace([Edit(start, end, " ".join(new))])
    assert result == " ".join([*words[:start], *new, *words[end:]])


def test_unspaced_scripts_split_by_grapheme_and_keep_other_words_whole():
    assert Text.split("iPhone15很好。ดี").words == ("iPhone15", "很", "好", "。", "ดี")


def test_a_segmented_text_keeps_its_words():
    assert Text.split("电影 很 好看", segmented=True).words == ("电影", "很", "好看")


def test_words_are_numbered_through_a_pair():
    text = Text.split("It rains hard.", "It is wet.")
    assert text.ranges == (range(3), range(3, 6))
    assert text.replace([Edit(5, 6, "dry.")]) == ("It rains hard.", "It is dry.")
