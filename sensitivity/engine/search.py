"""Block sensitivity: a lazy search for the best packing, then its confirmation."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sensitivity.engine.errors import TextError
from sensitivity.engine.packing import best_packing
from sensitivity.engine.results import Block, Estimate, Neighbour
from sensitivity.engine.sampling import (
    Phase,
    Request,
    Sampler,
    Strings,
    draw_neighbours,
    random_stream,
)
from sensitivity.engine.settings import Settings
from sensitivity.engine.shares import segment_shares, word_sensitivity
from sensitivity.engine.subsets import Subset, keep_final_stops, subset_family
from sensitivity.engine.text import Text
from sensitivity.engine.variance import (
    MAX_VARIANCE,
    Scores,
    confirmed_sum,
    largest_variance,
    unbiased_variance,
)

MAX_WORDS = 300
"""The cost grows with the square of the length, and most models take only 512 subwords."""

Scorer = Callable[[Sequence[Strings]], Scores]
"""f: for each text, a row of coordinates in [-1, 1]. Raises TextError for one it cannot take.

A row of NaN means that the model gave no answer, as when a prompted one refuses.
"""
Neighbours = tuple[Neighbour, ...]


@dataclass(frozen=True)
class _Step:
    """What the search of one text needs next."""

    text: Text
    subsets: Sequence[Subset]
    phase: Phase


_Answer = list[Neighbours]
_Search = Generator[_Step, _Answer, Estimate]


def estimate_texts(
    texts: Sequence[Text], task: Scorer, sampler: Sampler, settings: Settings
) -> list[Estimate | TextError]:
    """Search all the texts in step, so that each round is one batch for each model."""
    oracle = _Oracle(task, sampler, settings)
    outcomes: dict[int, Estimate | TextError] = {}
    searches: dict[int, _Search] = {}
    steps: dict[int, _Step] = {}
    for index, text in enumerate(texts):
        searches[index] = _search(text, oracle, settings)
        try:
            steps[index] = next(searches[index])
        except TextError as error:
            outcomes[index] = error
    while steps:
        for index, answer in oracle.answer(steps).items():
            del steps[index]
            if isinstance(answer, TextError):
                outcomes[index] = answer
                continue
            try:
                steps[index] = searches[index].send(answer)
            except StopIteration as finished:
                outcomes[index] = finished.value
            except TextError as error:
                outcomes[index] = error
    return [outcomes[index] for index in range(len(texts))]


def _search(text: Text, oracle: "_Oracle", settings: Settings) -> _Search:
    """Pack with upper bounds for unmeasured subsets, measure those chosen, and repeat.

    Once every chosen subset is measured, the packing's weight is real, and no other packing
    beats it even by its bounds. So it is the best packing of the fully measured family.
    """
    if not text.words:
        raise TextError("The text has no words.")
    if len(text) > MAX_WORDS:
        raise TextError(f"The text has {len(text)} words, and the limit is {MAX_WORDS}.")
    text = keep_final_stops(text)
    weights = dict.fromkeys(subset_family(text, settings), MAX_VARIANCE)
    (original,) = oracle.score([text.written()])
    if not _is_answered(original):
        raise TextError("The task model refused this text, or its reply is not on the list.")
    measured: dict[Subset, Neighbours] = {}
    left_out = 0
    while True:
        packing = best_packing(weights)
        unmeasured = [subset for subset in packing.subsets if subset not in measured]
        if not unmeasured:
            break
        answer = yield _Step(text, unmeasured, "search")
        for subset, neighbours in zip(unmeasured, answer, strict=True):
            measured[subset] = neighbours
            weights[subset] = largest_variance(_scores(neighbours))[0] if neighbours else 0
        left_out = _left_out(list(measured.values()), settings.samples)

    answer = yield _Step(text, packing.subsets, "confirmation")
    left_out += _left_out(answer, settings.fresh_samples)
    if any(len(fresh) < 2 for fresh in answer):
        raise TextError("A block has too few usable neighbours to be confirmed.")
    blocks, samples = [], []
    for subset, fresh in zip(packing.subsets, answer, strict=True):
        variance, coordinate = largest_variance(_scores(measured[subset]))
        samples.append(_scores(fresh)[:, coordinate])
        confirmed = unbiased_variance(samples[-1])
        blocks.append(Block(subset, variance, coordinate, confirmed, measured[subset], fresh))
    # With equal bounds the first packing consists of all the single words, so each is measured.
    alone = {subset[0]: weights[subset] for subset in measured if len(subset) == 1}
    by_word = word_sensitivity(text, blocks, alone)
    return Estimate(
        packing.value,
        *confirmed_sum(samples),
        blocks=tuple(blocks),
        scores=original.scores,
        singleton=min(math.fsum(alone.values()), packing.value),  # they may tie but for rounding
        word_sensitivity=by_word,
        segment_shares=segment_shares(text, by_word),
        left_out=left_out,
    )


def _is_answered(neighbour: Neighbour) -> bool:
    return not math.isnan(neighbour.scores[0])


def _left_out(groups: Sequence[Neighbours], size: int) -> int:
    """How many of the neighbours that were asked for are missing. Too many is an error."""
    asked = size * len(groups)
    missing = asked - sum(map(len, groups))
    if 2 * missing > asked:
        raise TextError(
            f"{missing} of {asked} neighbours are unusable: the sampler wrote no fill, or the "
            "task model's reply could not be read."
        )
    return missing


def _scores(neighbours: Neighbours) -> Scores:
    return np.array([neighbour.scores for neighbour in neighbours])


class _Oracle:
    """Draws and scores neighbours. A repeated text is scored once, and counts each time."""

    def __init__(self, task: Scorer, sampler: Sampler, settings: Settings) -> None:
        self._task, self._sampler, self._settings = task, sampler, settings
        self._scored: dict[Strings, Neighbour] = {}

    def score(self, texts: Sequence[Strings]) -> Neighbours:
        if new := [strings for strings in dict.fromkeys(texts) if strings not in self._scored]:
            for strings, row in zip(new, self._task(new).tolist(), strict=True):
                self._scored[strings] = Neighbour(strings, tuple(row))
        return tuple(self._scored[strings] for strings in texts)

    def answer(self, steps: Mapping[int, _Step]) -> dict[int, _Answer | TextError]:
        """Answer all steps together or, if a model refuses some text, each on its own."""
        try:
            drawn = iter(self._draw(list(steps.values())))
        except TextError as error:
            if len(steps) == 1:
                return dict.fromkeys(steps, error)
            return {index: self.answer({index: step})[index] for index, step in steps.items()}
        return {index: [next(drawn) for _ in step.subsets] for index, step in steps.items()}

    def _draw(self, steps: Sequence[_Step]) -> list[Neighbours]:
        settings = self._settings
        requests = [
            Request(
                step.text,
                subset,
                settings.samples if step.phase == "search" else settings.fresh_samples,
                random_stream(settings.seed, step.text, subset, step.phase),
            )
            for step in steps
            for subset in step.subsets
        ]
        groups = draw_neighbours(self._sampler, requests) if requests else []
        self.score([strings for group in groups for strings in group])
        return [tuple(filter(_is_answered, self.score(group))) for group in groups]
