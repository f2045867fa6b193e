"""What each subword writes, and which subwords may be written."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from sensitivity.engine.text import has_unspaced_script

# No line breaks, control characters or fragments of a character, and no reserved slots.
_WRITABLE = regex.compile(r" ?(?!\[unused\d+\])[^\s\p{C}\ufffd]+")
_SPACE_BETWEEN = regex.compile(r"(?<=(\S)) (?=(\S))")


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int) -> None:
        """`size` is the width of the model's output, which may be padded past the tokenizer's."""
        self._pieces = (_pieces(tokenizer) + [""] * size)[:size]
        reserved = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
        self.writable = np.array(
            [
                token not in reserved and _WRITABLE.fullmatch(piece) is not None
                for token, piece in enumerate(self._pieces)
            ]
        )
        spaced = np.array([piece.startswith(" ") for piece in self._pieces])
        self._spaced, self._joined = self.writable & spaced, self.writable & ~spaced
        self._reserved = reserved

    def openers(self, token: int) -> NDArray[np.bool_]:
        """What may begin a fill in place of `token`: subwords that attach to the left as it did.

        Otherwise the model would believe it was extending the word before the subset.
        """
        spaced = token in self._reserved or self._pieces[token].startswith(" ")
        openers: NDArray[np.bool_] = self._spaced if spaced else self._joined
        return openers

    def write(self, tokens: Iterable[int]) -> str:
        string = "".join(self._pieces[token] for token in tokens).strip()
        if not has_unspaced_script(string):
            return string
        # BERT's tokenizer makes a word of every Chinese character.
        return _SPACE_BETWEEN.sub(
            lambda gap: "" if all(map(has_unspaced_script, gap.groups())) else " ", string
        )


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
