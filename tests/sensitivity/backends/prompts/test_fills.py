import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensitivity.backends.prompts.fills import fill_in

WAITER = ("The waiter was ", " and the soup came cold.")
TOKENISED = ("it 's a gorgeous , ", " , seductive movie .")


@pytest.mark.parametrize(
    ("reply", "context", "fill"),
    [
        ("very rude", WAITER, "very rude"),
        (' "rude". ', WAITER, "rude"),
        ("'rude'", WAITER, "rude"),
        ("rude.", WAITER, "rude"),
        ("rude,", WAITER, "rude,"),
        ('called "Sam"', WAITER, 'called "Sam"'),
        ("Missing words: rude", WAITER, "rude"),
        ("was rude and", WAITER, "rude"),
        ("The waiter was **rude** and the soup came cold.", WAITER, "rude"),
        ("It's a gorgeous, witty, seductive movie.", TOKENISED, "witty"),
        ("gemful , chilling .", TOKENISED, "gemful , chilling"),
        ("Great.", ("", " We left."), "Great."),
        ("cold.", ("It was ", "."), "cold"),
        ("cold.", ("It was ", ""), "cold."),
        (",", ("slow ", " dull"), ","),
        ("这部电影很好看。", ("这部电影", "。"), "很好看"),
        ("می\u200cخواهم", ("من ", ""), "می\u200cخواهم"),
        ("", WAITER, None),
        ("seductive movie", TOKENISED, None),
        ("The waiter was ____ and the soup came cold.", WAITER, None),
        ("The waiter was cold. The soup came cold.", WAITER, None),
        ("The waiter smiled", WAITER, None),
        ("_ _ _", WAITER, None),
        ("rude [...]", WAITER, None),
        ("rude\nslow", WAITER, None),
        ("ru\ufffd", WAITER, None),
        ("I’m sorry, but no", WAITER, None),
        ("one two three four five six seven eight", WAITER, None),
        ("一二三四五六七八", ("这部电影", "。"), None),
    ],
)
def test_the_fill_in_a_reply(reply, context, fill):
    assert fill_in(reply, *context, words=2) == fill


@given(
    st.lists(st.text("abcäß", min_size=1), min_size=1, max_size=12, unique_by=str.casefold),
    st.data(),
)
def test_any_echo_of_the_context_is_removed(words, data):
    start, stop = sorted(data.draw(st.sets(st.integers(0, len(words)), min_size=2, max_size=2)))
    first, last = data.draw(st.integers(0, start)), data.draw(st.integers(stop, len(words)))
    before, after = " ".join([*words[:start], ""]), " ".join(["", *words[stop:]])
    fill = fill_in(" ".join(words[first:last]), before, after, stop - start)
    assert fill == " ".join(words[start:stop])


SCRAPS = st.text("ab B好。.,\"'*_\n\u2028", max_size=12)


@given(SCRAPS, SCRAPS, SCRAPS)
def test_a_fill_is_one_line_of_the_reply(reply, before, after):
    fill = fill_in(reply, before, after, 3)
    assert fill is None or (fill in reply and fill.splitlines() == [fill.strip()])
