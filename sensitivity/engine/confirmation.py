"""Measuring the blocks that a search has chosen once more, on fresh neighbours."""

from dataclasses import dataclass
from itertools import chain

from sensitivity.engine.errors import TextError
from sensitivity.engine.measuring import Draws, Measurements, count_left_out, scores_of
from sensitivity.engine.oracle import Steps
from sensitivity.engine.results import Block
from sensitivity.engine.searches.found import Found
from sensitivity.engine.subsets import runs_of
from sensitivity.engine.variance import confirmed_sum, largest_variance, unbiased_variance


@dataclass(frozen=True)
class Confirmation:
    blocks: tuple[Block, ...]
    figures: tuple[float, float, float]
    """The sum of the blocks' unbiased variances, and its 95% interval."""
    left_out: int


def confirm(found: Found, task: Measurements, seed: int) -> Steps[Confirmation]:
    """The search chose the blocks, their coordinates and the count before any of these is drawn."""
    count = found.fresh_samples
    draws = Draws(task.text, seed, "confirmation")
    groups = yield from draws.first(dict.fromkeys(found.blocks, count))
    # Seldom, far fewer of them are repeats than the search foresaw.
    while task.calls + task.cost(chain.from_iterable(groups)) > found.most_calls:
        count -= 1
        groups = [group[:count] for group in groups]
    answered = yield from task.score(groups)
    left_out = count_left_out(count * len(groups), answered)
    if any(len(fresh) < 2 for fresh in answered):
        raise TextError("A block has too few usable neighbours to be confirmed.")
    blocks, samples = [], []
    for subset, fresh in zip(found.blocks, answered, strict=True):
        searched = task.neighbours[subset]
        variance, coordinate = largest_variance(scores_of(searched))
        samples.append(scores_of(fresh)[:, coordinate])
        confirmed = unbiased_variance(samples[-1])
        written = " … ".join(map(task.text.string_of, runs_of(task.text, subset)))
        blocks.append(Block(subset, variance, coordinate, confirmed, searched, fresh, written))
    return Confirmation(tuple(blocks), confirmed_sum(samples), left_out)
