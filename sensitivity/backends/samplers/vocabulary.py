"""What each subword writes, and which subwords may be written."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from sensitivity.backends.samplers.blanks import Blank
from sensitivity.backends.samplers.style import (
    Style,
    attaches_in_prose,
    has_digit,
    has_foreign_letter,
    symbols_in,
)

# No line breaks, control characters or fragments of a character, and no reserved slots.
_WRITABLE = regex.compile(r" ?(?!\[unused\d+\])[^\s\p{C}\ufffd]+")


class Place(IntEnum):
    """Where in a fill a subword stands. The first may not extend the word before the subset."""

    INSIDE = 0
    OPENS_SEGMENT = 1
    OPENS_WORD = 2
    OPENS_ANY = 3
    """A word or a punctuation mark."""
    JOINS = 4
    """The original had no space before it, as in Chinese."""


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int) -> None:
        """`size` is the width of the model's output, which may be padded past the tokenizer's."""
        self._pieces = pieces = (_pieces(tokenizer) + [""] * size)[:size]
        self._reserved = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
        self._writable = np.array(
            [
                token not in self._reserved and _WRITABLE.fullmatch(piece) is not None
                for token, piece in enumerate(pieces)
            ]
        )
        self._spaced = np.array([piece.startswith(" ") for piece in pieces])
        self._lower = np.array([piece == piece.lower() for piece in pieces])
        self._foreign = np.array([has_foreign_letter(piece) for piece in pieces])
        self._digits = np.array([has_digit(piece) for piece in pieces])
        self._wordlike = np.array([piece.lstrip()[:1].isalnum() for piece in pieces])
        self._attaches = np.array([attaches_in_prose(piece) for piece in pieces])
        self._symbols = {token: own for token, own in enumerate(map(symbols_in, pieces)) if own}

    def allowed(self, style: Style) -> NDArray[np.bool_]:
        """For each Place, the subwords that may stand there."""
        fitting = self._writable.copy()
        fitting[[token for token, own in self._symbols.items() if not own <= style.symbols]] = False
        fitting &= (~self._foreign | style.foreign_letters) & (~self._digits | style.digits)
        word = self._spaced & self._wordlike
        capital = fitting & word  # Style.as_prose shows the model one, whatever the text's case
        fitting &= self._lower | (not style.lower_case)
        mark = (self._spaced & ~self._wordlike) | (self._attaches & style.tokenised)
        return np.stack(
            [fitting, capital, fitting & word, fitting & (word | mark), fitting & ~self._spaced]
        )

    def opening(self, token: int, blank: Blank, style: Style) -> Place:
        """The Place of a fill's first subword, where the original had `token`."""
        if not (blank.after_space or self._spaced[token] or token in self._reserved):
            return Place.JOINS
        if blank.opens_segment and blank.original[0].isalnum():
            return Place.OPENS_SEGMENT
        marks_fit = style.tokenised or not blank.original[0].isalnum()
        return Place.OPENS_ANY if marks_fit else Place.OPENS_WORD

    def write(self, tokens: Iterable[int]) -> str:
        return "".join(self._pieces[token] for token in tokens).strip()


def _pieces(tokenizer: Any) -> list[str]:
    """Each subword as it reads in the middle of a text, with a space if it starts a word."""
    backend = tokenizer.backend_tokenizer
    tokens = range(len(tokenizer))
    if prefix := getattr(backend.model, "continuing_subword_prefix", None):
        names = [backend.id_to_token(token) or "" for token in tokens]
        return [name[len(prefix) :] if name.startswith(prefix) else f" {name}" for name in names]
    # Decoders drop the space at the start of a text, so put something in front.
    front = tokenizer.mask_token_id
    skip = len(backend.decode([front], skip_special_tokens=False))
    pairs = backend.decode_batch([[front, token] for token in tokens], skip_special_tokens=False)
    return [pair[skip:] for pair in pairs]
