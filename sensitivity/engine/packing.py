"""The heaviest family of pairwise disjoint subsets, exactly."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from sensitivity.errors import FlipwiseError

SubsetT = TypeVar("SubsetT", bound=Collection[int])

_SWEEP_STEPS = 2_000_000
"""About a second's work. The presets' families need a hundredth of it at 200 words."""


class PackingError(FlipwiseError):
    """Weights for which no best packing is defined."""


@dataclass(frozen=True)
class Packing(Generic[SubsetT]):
    value: float
    subsets: tuple[SubsetT, ...]
    """In the order of their first positions. None has a weight of zero or less."""


def best_packing(
    weights: Mapping[SubsetT, float], *, sweep_steps: int = _SWEEP_STEPS
) -> Packing[SubsetT]:
    """The pairwise disjoint subsets with the largest total weight.

    After `sweep_steps`, the method that suits runs gives way to the one for scattered subsets.
    """
    for subset, weight in weights.items():
        if not math.isfinite(weight):
            raise PackingError(f"The weight of {sorted(subset)} is {weight}, which is not finite.")
        if weight > 0 and not subset:
            raise PackingError("The empty subset cannot have a positive weight.")
    subsets = [subset for subset, weight in weights.items() if weight > 0]
    positions = sorted(set().union(*subsets))
    bits = {position: 1 << rank for rank, position in enumerate(positions)}
    masks = [sum(map(bits.__getitem__, set(subset))) for subset in subsets]
    gains = [float(weights[subset]) for subset in subsets]
    chosen = _sweep(masks, gains, len(positions), sweep_steps)
    if chosen is None:
        chosen = _integer_programme(masks, gains, len(positions))
    return Packing(
        math.fsum(gains[index] for index in chosen),
        tuple(sorted((subsets[index] for index in chosen), key=min)),
    )


def _sweep(
    masks: Sequence[int], gains: Sequence[float], size: int, most_steps: int
) -> tuple[int, ...] | None:
    """Go from left to right, leaving each free position out or starting a subset at it.

    A state is the first free position and the later ones that are already taken. Runs take none
    ahead, so for them this is the usual interval programme, with one state per position. Unions
    of k parts multiply that by at most 2^(k-1). Returns None if the states grow out of hand.
    """
    moves: list[list[tuple[int, float, tuple[int, ...]]]] = [[(1, 0.0, ())] for _ in range(size)]
    for index, (mask, gain) in enumerate(zip(masks, gains, strict=True)):
        first = (mask & -mask).bit_length() - 1
        moves[first].append((mask >> first, gain, (index,)))

    states: list[dict[int, tuple[float, tuple[int, ...]]]] = [{} for _ in range(size + 1)]
    states[0][0] = (0.0, ())
    steps = 0
    for position in range(size):
        steps += len(states[position]) * len(moves[position])
        if steps > most_steps:
            return None
        for taken, (value, chosen) in states[position].items():
            for mask, gain, added in moves[position]:
                if taken & mask:
                    continue
                filled = taken | mask
                advance = (~filled & (filled + 1)).bit_length() - 1  # the lowest zero bit
                rivals, ahead = states[position + advance], filled >> advance
                if ahead not in rivals or value + gain > rivals[ahead][0]:
                    rivals[ahead] = (value + gain, chosen + added)
        states[position].clear()
    return states[size][0][1]


def _integer_programme(masks: Sequence[int], gains: Sequence[float], size: int) -> tuple[int, ...]:
    """Branch and bound, for families with many scattered subsets."""
    # Imported here because it is slow to import and the presets never need it.
    from scipy.optimize import Bounds, LinearConstraint, milp

    covers = np.array([[mask >> bit & 1 for mask in masks] for bit in range(size)], dtype=float)
    result = milp(
        # The solver's absolute tolerance is 1e-6. On this scale it is 1e-12 of the largest weight.
        -np.array(gains) / max(gains) * 1e6,
        constraints=LinearConstraint(covers, ub=1),
        integrality=np.ones(len(masks), dtype=int),
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    if not result.success or result.x is None:
        raise PackingError(f"No best packing was found: {result.message}")
    return tuple(np.flatnonzero(result.x > 0.5).tolist())
