import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.errors import Refusal
from annotate.kinds.flip.edit_rules import check_rewrite, tidy
from sensitivity.engine.text import Edit, Text, edited_words

WORDS = st.lists(st.sampled_from(["a", "b", "café", "👩‍👩‍👧", "لا", "."]), min_size=1, max_size=8)
EDITS = st.lists(
    st.builds(
        lambda start, size, text: Edit(start, start + size, text),
        st.integers(0, 7),
        st.integers(0, 2),
        st.sampled_from(["", " ", "a", "x", "x  y", "\u200b"]),
    ),
    min_size=1,
    max_size=2,
)


@given(WORDS, st.sets(st.integers(0, 7), max_size=2), st.lists(EDITS, max_size=8))
def test_accepted_rewrites_are_disjoint_editable_and_all_different(words, fixed, attempts):
    text = Text.split(" ".join(words))
    editable = set(range(len(words))) - fixed
    accepted, results = [], [text.strings]
    for edits in map(tidy, attempts):
        try:
            results.append(check_rewrite(text, edits, editable=editable, earlier=accepted))
        except Refusal:
            continue
        accepted.append(edits)
        assert all(edit.start < edit.end for edit in edits)
    used = [word for edits in accepted for word in edited_words(edits)]
    assert len(used) == len(set(used))
    assert set(used) <= editable
    assert len(results) == len(set(results))


@given(WORDS, st.data())
def test_a_new_word_is_accepted_anywhere_and_changes_only_its_place(words, data):
    place = data.draw(st.integers(0, len(words) - 1))
    (result,) = check_rewrite(
        Text.split(" ".join(words)), [Edit(place, place + 1, "new")], editable={place}, earlier=[]
    )
    assert result.split() == [*words[:place], "new", *words[place + 1 :]]


@pytest.mark.parametrize("lookalike", ["cafe\u0301", "caf\u200bé", " café "])
def test_a_change_that_nobody_can_see_is_no_change(lookalike):
    with pytest.raises(Refusal, match="same as"):
        check_rewrite(Text.split("a café"), tidy([Edit(1, 2, lookalike)]), editable={1}, earlier=[])
