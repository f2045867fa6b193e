"""What the models have said about the neighbours of one text, and what that has cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from sensitivity.engine.errors import TextError
from sensitivity.engine.oracle import Need, Role, Steps
from sensitivity.engine.results import Neighbour
from sensitivity.engine.sampling import Phase, Request, Strings, random_stream
from sensitivity.engine.subsets import Subset
from sensitivity.engine.text import Text
from sensitivity.engine.variance import Scores, largest_variance

Neighbours = tuple[Neighbour, ...]


class Draws:
    """A text's neighbours in one phase. Each subset has one stream, which all models read."""

    def __init__(self, text: Text, seed: int, phase: Phase) -> None:
        self.text, self._seed, self._phase = text, seed, phase
        self._streams: dict[Subset, np.random.Generator] = {}
        self._drawn: defaultdict[Subset, list[Strings | None]] = defaultdict(list)

    def first(self, counts: Mapping[Subset, int]) -> Steps[list[list[Strings | None]]]:
        """So many of each subset's neighbours. None is one that the sampler failed to write."""
        requests = [
            Request(self.text, subset, missing, self._stream(subset))
            for subset, count in counts.items()
            if (missing := count - len(self._drawn[subset])) > 0
        ]
        groups = yield Need("sampler", requests)
        for request, group in zip(requests, groups, strict=True):
            self._drawn[request.words] += group
        return [self._drawn[subset][:count] for subset, count in counts.items()]

    def _stream(self, subset: Subset) -> np.random.Generator:
        if subset not in self._streams:
            self._streams[subset] = random_stream(self._seed, self.text, subset, self._phase)
        return self._streams[subset]


class Measurements:
    """One model's scores in a search. Its calls are counted as if this were the only text."""

    original: Neighbour

    def __init__(self, draws: Draws, role: Role) -> None:
        self.text, self.role, self._draws = draws.text, role, draws
        self.asked: Counter[Subset] = Counter()
        self.neighbours: dict[Subset, Neighbours] = {}
        """Those that were written, and that the model answered."""
        self.variances: dict[Subset, float] = {}
        self._scored: set[Strings] = set()

    @property
    def calls(self) -> int:
        return len(self._scored)

    def cost(self, texts: Iterable[Strings | None]) -> int:
        return len(set(texts) - self._scored - {None})

    def begin(self) -> Steps[bool]:
        """Score the text itself. Says whether the model answered."""
        (answer,) = yield from self.score([[self.text.written()]])
        if answer:
            self.original = answer[0]
        return bool(answer)

    def measure(self, more: Mapping[Subset, int]) -> Steps[None]:
        """Add so many neighbours to each of these subsets."""
        self.asked.update(more)
        groups = yield from self._draws.first({subset: self.asked[subset] for subset in more})
        for subset, answered in zip(more, (yield from self.score(groups)), strict=True):
            self.neighbours[subset] = answered
            self.variances[subset] = largest_variance(scores_of(answered))[0] if answered else 0

    def score(self, groups: Sequence[Sequence[Strings | None]]) -> Steps[list[Neighbours]]:
        """Of each group, the neighbours that have an answer. A repeated one counts each time."""
        written = [[strings for strings in group if strings is not None] for group in groups]
        texts = [strings for group in written for strings in group]
        self._scored.update(texts)
        scored = iter((yield Need(self.role, texts)))
        return [tuple(filter(_is_answered, islice(scored, len(group)))) for group in written]

    def novelty(self, subset: Subset) -> float:
        """The chance that one more neighbour costs a call: Good and Turing's estimate, smoothed."""
        seen = Counter(neighbour.strings for neighbour in self.neighbours[subset])
        return (sum(count == 1 for count in seen.values()) + 1) / (self.asked[subset] + 1)

    def left_out(self) -> int:
        return count_left_out(self.asked.total(), self.neighbours.values())


def count_left_out(asked: int, groups: Iterable[Neighbours]) -> int:
    """How many of the neighbours that were asked for are missing. Too many is an error."""
    missing = asked - sum(map(len, groups))
    if 2 * missing > asked:
        raise TextError(
            f"{missing} of {asked} neighbours are unusable: the sampler wrote no fill, or the "
            "task model's reply could not be read."
        )
    return missing


def scores_of(neighbours: Neighbours) -> Scores:
    return np.array([neighbour.scores for neighbour in neighbours])


def _is_answered(neighbour: Neighbour) -> bool:
    return not math.isnan(neighbour.scores[0])
