"""Neighbours from a masked language model, one subword at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transformers import AutoModelForMaskedLM

from sensitivity.backends.checkpoint import Checkpoint, load_pretrained
from sensitivity.backends.network import Network, Row
from sensitivity.backends.vocabulary import Vocabulary
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.sampling import Fill, Request
from sensitivity.engine.text import Text

_LEAD = " "
"""Put before each segment. Without it, RoBERTa's first word looks like the tail of a word."""


@dataclass(frozen=True)
class _Blank:
    """The subwords that one run of words gives up."""

    positions: range
    original: str
    capitalised: bool
    """It opens a segment with a capital, which the model tends to drop after `_LEAD`."""


@dataclass
class _Draft:
    """One neighbour in the making."""

    ids: list[int]
    types: tuple[int, ...]
    todo: list[tuple[int, NDArray[np.bool_]]]
    """The positions still masked, from left to right, each with the subwords allowed there."""
    rng: np.random.Generator


class MaskedLMSampler:
    """Masks a subset's subwords and fills as many, each conditioned on those filled so far."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._mask = int(network.tokenizer.mask_token_id)
        self._vocabulary = Vocabulary(network.tokenizer, network.model.config.vocab_size)

    def sample(self, requests: Sequence[Request]) -> list[list[Fill]]:
        texts = {request.text for request in requests}
        encoded = {
            text: self._network.encode(tuple(_LEAD + string for string in text.strings))
            for text in texts
        }
        plans = []
        for request in requests:
            row, encoding = encoded[request.text]
            blanks = _blanks(request.text, request.runs, encoding)
            plans.append((blanks, self._drafts(request, row, blanks)))
        unfinished = [draft for _, drafts in plans for draft in drafts]
        while unfinished := [draft for draft in unfinished if draft.todo]:
            self._fill_next(unfinished)
        return [
            [[self._written(draft, blank) for blank in blanks] for draft in drafts]
            for blanks, drafts in plans
        ]

    def _drafts(self, request: Request, row: Row, blanks: Sequence[_Blank]) -> list[_Draft]:
        ids, todo = list(row.ids), []
        for blank in blanks:
            for position in blank.positions:
                allowed = self._vocabulary.writable
                if position == blank.positions.start:
                    allowed = self._vocabulary.openers(row.ids[position])
                ids[position] = self._mask
                todo.append((position, allowed))
        # A stream for each draft, so that the order in which batches finish cannot matter.
        streams = request.rng.spawn(request.count)
        return [_Draft(ids.copy(), row.types, todo.copy(), rng) for rng in streams]

    def _fill_next(self, drafts: Sequence[_Draft]) -> None:
        """Fill one more subword of each draft. Drafts that are still alike share a row."""
        alike: defaultdict[tuple[Row, int], list[_Draft]] = defaultdict(list)
        for draft in drafts:
            alike[Row(tuple(draft.ids), draft.types), draft.todo[0][0]].append(draft)
        rows, positions = zip(*alike, strict=True)
        groups = list(alike.values())
        for batch, logits in self._network.logits(rows, positions):
            for index, probabilities in zip(batch, logits.softmax(dim=-1).numpy(), strict=True):
                for draft in groups[index]:
                    position, allowed = draft.todo.pop(0)
                    draft.ids[position] = self._choose(probabilities * allowed, draft.rng)

    def _choose(self, weights: NDArray[np.float32], rng: np.random.Generator) -> int:
        """Draw in proportion to `weights`, by a race of exponential clocks.

        Rounding changes the winner only in a near tie. Inverting the cumulative sum would be
        cheaper, but there an error in one weight shifts the draws of all later subwords.
        """
        clocks = rng.standard_exponential(len(weights), dtype=np.float32)
        clocks += np.finfo(np.float32).tiny  # in single precision, a clock can be exactly zero
        token = int(np.argmax(weights / clocks))
        if not weights[token] > 0:
            raise TextError(f"The {self._network.checkpoint} has no subword to offer in this text.")
        return token

    def _written(self, draft: _Draft, blank: _Blank) -> str:
        if not blank.positions:  # the tokenizer drops this word, as BERT's does a zero-width space
            return blank.original
        string = self._vocabulary.write(draft.ids[position] for position in blank.positions)
        return string[0].title() + string[1:] if blank.capitalised else string


def _blanks(text: Text, runs: Sequence[range], encoding: Any) -> list[_Blank]:
    """For each run of words, the subwords that overlap its characters."""
    places = list(zip(encoding.sequence_ids(), encoding.encodings[0].offsets, strict=True))
    blanks, free_from = [], 0
    for run in runs:
        number = next(number for number, words in enumerate(text.ranges) if run.start in words)
        segment, first = text.segments[number], text.ranges[number].start
        start, end = segment.spans[run.start - first][0], segment.spans[run[-1] - first][1]
        found = [
            position
            for position, (sequence, (left, right)) in enumerate(places)
            # Without spaces, one subword can reach into two runs. The first one gets it.
            if position >= free_from
            and sequence == number
            and left - len(_LEAD) < end
            and right - len(_LEAD) > start
        ]
        positions = range(found[0], found[-1] + 1) if found else range(0)
        free_from = max(free_from, positions.stop)
        original = segment.string[start:end]
        blanks.append(_Blank(positions, original, run.start == first and original[0].isupper()))
    return blanks


@lru_cache(maxsize=1)
def load_sampler(checkpoint: Checkpoint, device: str, precision: str) -> MaskedLMSampler:
    model, tokenizer = load_pretrained(
        checkpoint, AutoModelForMaskedLM, "masked language model", device, precision
    )
    if tokenizer.mask_token_id is None or not tokenizer.is_fast:
        raise ModelError(f"The {checkpoint} needs a fast tokenizer with a mask token.")
    return MaskedLMSampler(Network(checkpoint, model, tokenizer))
