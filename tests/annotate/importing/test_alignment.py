from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.importing.alignment import align
from sensitivity.engine.text import Text
from sensitivity.importing.spelling import text_key


@pytest.mark.parametrize(
    ("original", "rewritten", "edits"),
    [
        ("it 's good , is n't it .", "It's BAD, isn't it", [(2, 3, "BAD")]),
        ("It's good, isn't it?", "it `s bad , is n’t it ?", [(1, 2, "bad ,")]),
        ("good can not fail", "bad cannot win", [(0, 1, "bad"), (3, 4, "win")]),
        ("i did n't like it", "i didnt hate it", [(3, 4, "hate")]),
        ("i did n't like it", "I did like it.", [(2, 3, "")]),
        ("i did like it", "i didn't like it", [(1, 2, "didn't")]),
        ("-lrb- `` good '' -rrb- 1\\/2", "(“bad”) 1/2", [(2, 3, "bad")]),
        ("it is good .", "it is not good .", [(2, 3, "not good")]),
        ("it is good .", "it is good , not .", [(2, 3, "good , not")]),
        ("a very good film", "a dull film", [(1, 3, "dull")]),
        ("fine :)", "fine :(", [(1, 2, ":(")]),
        ("这部电影很好。", "这部电影很差。", [(5, 6, "差")]),
        ("Café au lait", "cafe\u0301 au lait .", []),
    ],
)
def test_only_real_changes_are_edits(original, rewritten, edits):
    assert align(Text.split(original), [rewritten]) == edits


def test_words_count_straight_through_a_pair():
    assert align(Text.split("a b", "c d"), ["a b", "c x"]) == [(3, 4, "x")]


def test_an_insertion_avoids_a_protected_word():
    assert align(Text.split("a b", protected=[1]), ["a x b"]) == [(0, 1, "a x")]


WORDS = ["a", "b", "ab", "good", "Good,", "did", "n't", "didn't", ",", "(", "x-y", "好"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join)


@given(texts, texts)
def test_the_edits_are_disjoint_and_give_the_rewrite(original, rewritten):
    text = Text.split(original)
    edits = align(text, [rewritten])
    assert all(0 <= edit.start < edit.end <= len(text) for edit in edits)
    assert all(left.end < right.start for left, right in pairwise(edits))
    assert text_key(text.replace(edits)) == text_key([rewritten])
    assert bool(edits) == (text_key([original]) != text_key([rewritten]))
