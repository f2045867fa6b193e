import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensitivity.backends.samplers.style import Style
from sensitivity.engine.subsets import keep_final_stops
from sensitivity.engine.text import Text

TREEBANK, PROSE = "it 's slow , very slow .", "It's slow, very slow."


def style(string):
    return Style.of(keep_final_stops(Text.split(string)))


@pytest.mark.parametrize(
    ("text", "fill", "expected"),
    [
        (TREEBANK, "It isn't Tom's, yet", "it is n't tom 's , yet"),
        (TREEBANK, "don ' t pay 1,000", "do n't pay 1,000"),
        (TREEBANK, "(a 'well-made' one)...", "( a ' well-made ' one ) ..."),
        (TREEBANK, "'s o'clock", "'s o'clock"),
        (PROSE, "don ' t , Tom", "don't, Tom"),
        (PROSE, "a .45 gun", "a .45 gun"),
        ("Oui, c'est lent !", "non, merci", "non, merci"),
    ],
)
def test_a_fill_is_written_like_its_text(text, fill, expected):
    assert style(text).restyled(fill) == expected


def test_the_model_reads_a_treebank_sentence_as_prose():
    assert style(TREEBANK).as_prose(TREEBANK)[0] == style(PROSE).as_prose(PROSE)[0] == PROSE


@given(st.text("ab ß,.'s!\t", min_size=1))
def test_each_character_of_the_prose_knows_its_place_and_only_spaces_are_lost(string):
    prose, places = style(string).as_prose(string)
    assert prose.lower() == "".join(string[place] for place in places)
    assert prose.lower().replace(" ", "") == string.replace(" ", "")


def test_only_a_texts_own_signs_join_the_commonest():
    assert style(TREEBANK).symbols == {",", "-"}
    assert style("Mr. Li (who?) left.").symbols == {",", "-", ".", "(", "?)"}
