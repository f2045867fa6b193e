"""How an encoder is shown marked words."""

from sensitivity.backends.inference.rows import Row, Tokenizer
from sensitivity.engine.errors import TextError
from sensitivity.engine.sampling import Strings
from sensitivity.engine.text import MARK


def for_classifier(tokenizer: Tokenizer, strings: Strings) -> tuple[Row, int]:
    """Marks become square brackets, which every vocabulary has."""
    return tokenizer.encode(tuple(map(_bracketed, strings)))[0], 0


def for_tagger(tokenizer: Tokenizer, strings: Strings) -> tuple[Row, int]:
    """The row, and the position of the last mark's first subword, where the answer is read.

    That mark needs no brackets, so all the words of one sentence share a row.
    """
    found = [(n, mark) for n, string in enumerate(strings) for mark in MARK.finditer(string)]
    if not found:
        raise TextError("The text has no marked word to ask the tagger about.")
    segment, mark = found[-1]
    before = _bracketed(strings[segment][: mark.start()])
    shown = [*map(_bracketed, strings)]
    shown[segment] = before + mark[1] + strings[segment][mark.end() :]
    row, encoding = tokenizer.encode(tuple(shown))
    for character in range(len(before), len(before) + len(mark[1])):
        if (position := encoding.char_to_token(character, sequence_index=segment)) is not None:
            return row, position
    raise TextError("The tagger's tokenizer drops the marked word.")


def _bracketed(string: str) -> str:
    return MARK.sub(r"[ \1 ]", string)
