"""Where in a text its sensitivity lies."""

import math
from collections.abc import Mapping, Sequence

from sensitivity.engine.results import Block
from sensitivity.engine.text import Text


def word_sensitivity(
    text: Text, blocks: Sequence[Block], alone: Mapping[int, float]
) -> tuple[float, ...]:
    """Divide each block's variance: a word gets what it has `alone`, and an equal part of the rest.

    The rest is never negative, or the packing would have taken the single words instead.
    """
    shares = [0.0] * len(text)
    for block in blocks:
        rest = max(block.variance - math.fsum(alone[word] for word in block.words), 0)
        for word in block.words:
            shares[word] = alone[word] + rest / len(block.words)
    return tuple(shares)


def segment_shares(text: Text, by_word: Sequence[float]) -> tuple[float, ...] | None:
    """The fraction of the sensitivity in each segment, or None if there is none to divide."""
    if not (total := math.fsum(by_word)):
        return None
    return tuple(math.fsum(by_word[words.start : words.stop]) / total for words in text.ranges)
