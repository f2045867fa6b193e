"""Signs that a sampler cannot write the texts' language, read from its fills without any model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
import regex
from scipy.special import betainc

from sensitivity.engine.languages import parts_of, scripts_in
from sensitivity.engine.sampling import Fill, Request, Sampler, checked_fills
from sensitivity.engine.subsets import Subset
from sensitivity.engine.text import Edit, Text

LONGEST_RUN = 3
"""The usual shares below were measured on runs of up to this many words."""
_MOST_WEIGHT = 6
"""A text's subsets overlap, so together they count as no more than this many."""
_CHANCE = 0.02
_WORD = regex.compile(r"\p{Han}|(?:(?!\p{Han})[\p{L}\p{M}\p{N}])+")


@dataclass(frozen=True)
class FillCounts:
    """Numbers of subsets. Each adds the share of its fills that are of the kind."""

    asked: float = 0
    written: float = 0
    foreign: float = 0
    """With letters of a script that neither the text nor the alphabet has."""
    stuttering: float = 0
    """With a word that comes again at once or after one other, more often than in the text."""
    restoring: float = 0
    """The share of the removed words that a fill has again."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def faults(self, *, may_restore: bool = True, hurried: bool = False) -> list[str]:
        """Clauses that say what is wrong. Some samplers avoid the original words by design.

        A `hurried` one reuses its context, and then even a good one stutters more.
        """
        asked, written, found = self.asked, self.written, []
        if _is_high(asked - written, asked, usual=0.2, least=0.5):
            found.append(f"{1 - written / asked:.0%} of the sampler's replies hold no fill")
        if _is_high(self.foreign, written, usual=0.1, least=0.3):
            found.append(f"{self.foreign / written:.0%} are in the wrong script")
        if _is_high(self.stuttering, written, usual=0.04, least=0.14 if hurried else 0.08):
            found.append(f"{self.stuttering / written:.0%} stutter, as in “the the”")
        if may_restore and _is_high(written - self.restoring, written, usual=0.9, least=0.96):
            found.append(
                f"the sampler guesses only {self.restoring / written:.0%} of the removed words, "
                "where one that knows the language guesses 10% or more"
            )
        return found


def _is_high(count: float, total: float, *, usual: float, least: float) -> bool:
    """Whether the share is at least `least`, and a sampler at `usual` would rarely reach it."""
    if not total or count < least * total:
        return False
    return bool(betainc(count, total - count + 1, usual) < _CHANCE)  # the binomial's upper tail


class Watched:
    """A sampler that tallies another one's fills, and asks it for nothing of its own."""

    def __init__(self, sampler: Sampler, alphabet: str) -> None:
        self._sampler, self._alphabet = sampler, parts_of(alphabet)
        self._seen: defaultdict[Text, dict[Subset, FillCounts]] = defaultdict(dict)

    def sample(self, requests: Sequence[Request]) -> Sequence[Sequence[Fill | None]]:
        answers = checked_fills(self._sampler, requests)
        for request, fills in zip(requests, answers, strict=True):
            if len(request.runs) == 1 and len(request.words) <= LONGEST_RUN:
                self._seen[request.text][request.words] = self._tally(request, fills)
        return answers

    def tally(self) -> FillCounts:
        total = FillCounts()
        for subsets in self._seen.values():
            total += _scaled(list(subsets.values()), min(len(subsets), _MOST_WEIGHT))
        return total

    def _tally(self, request: Request, fills: Sequence[Fill | None]) -> FillCounts:
        text, (run,) = request.text, request.runs
        whole = " ".join(text.strings)
        scripts, stutters = scripts_in(whole) | self._alphabet, _stutters(whole)
        old = _words(text.string_of(run))

        def tally(new: str) -> FillCounts:
            neighbour = " ".join(text.replace([Edit(run.start, run.stop, new)]))
            restoring = np.mean([word in _words(new) for word in old]) if old else 1
            foreign = not scripts_in(new) <= scripts
            return FillCounts(1, 1, foreign, _stutters(neighbour) > stutters, float(restoring))

        return _scaled(
            [FillCounts(asked=1) if fill is None else tally(fill[0]) for fill in fills], 1
        )


def _scaled(tallies: Sequence[FillCounts], weight: int) -> FillCounts:
    return FillCounts(*(weight * np.mean(list(map(astuple, tallies)), axis=0)).tolist())


def _words(string: str) -> list[str]:
    return _WORD.findall(string.lower())


def _stutters(string: str) -> int:
    words = _words(string)
    return sum(word in words[max(place - 2, 0) : place] for place, word in enumerate(words))
