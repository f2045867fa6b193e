"""A search for a function and a distribution with average degree above mean block sensitivity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sensitivity.boolean import rational
from sensitivity.boolean.experiments.base import Advance, Experiment, Row, Size, stream
from sensitivity.boolean.fourier import average_degree
from sensitivity.boolean.measures import average_block_sensitivity
from sensitivity.boolean.tables import Integers

HEAVIEST = 1000
"""Weights are whole numbers from 1 to this, so every input is possible and a case is exact."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Case:
    values: Integers
    weights: Integers

    @cached_property
    def ratio(self) -> float:
        """Above 1 for a violation. The difference would lead the search to constant functions."""
        blocks = average_block_sensitivity(self.values, self.weights)
        return average_degree(self.values, self.weights) / blocks if blocks else 0.0

    def mutated(self, rng: np.random.Generator) -> "Case":
        """With one input's value flipped, its weight drawn again, or both."""
        values, weights = self.values.copy(), self.weights.copy()
        x, move = rng.integers(len(values)), rng.integers(3)
        if move != 0:
            values[x] *= -1
        if move != 1:
            weights[x] = _random_weights(rng, 1)[0]
        return Case(values, weights)

    def verdict(self) -> Row:
        """Only exact arithmetic may declare a violation."""
        values, weights = self.values.tolist(), self.weights.tolist()
        degree = rational.average_degree(values, weights)
        blocks = rational.average_block_sensitivity(values, weights)
        return {
            "violates": degree > blocks,
            "average_degree": float(degree),
            "mean_block_sensitivity": float(blocks),
            "ratio": float(degree / blocks) if blocks else 0.0,
            "truth_table": " ".join(map(str, values)),
            "weights": " ".join(map(str, weights)),
        }


def _random_weights(rng: np.random.Generator, count: int) -> Integers:
    return np.rint(HEAVIEST ** rng.random(count)).astype(np.int64)


def _rows(size: Size, seed: int, advance: Advance) -> Iterator[Row]:
    for bits, repeat in product(size.bits, range(size.repeats)):
        rng = stream(seed, bits, repeat)
        start = best = Case(rng.choice([-1, 1], 2**bits), _random_weights(rng, 2**bits))
        for _ in range(size.steps):
            rival = best.mutated(rng)
            if rival.ratio > best.ratio + _ROUNDING:
                best = rival
            advance(1)
        yield {"bits": bits, "repeat": repeat, "starting_ratio": start.ratio, **best.verdict()}


def _draw(results: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    places = results.bits + 0.25 * ((results.repeat + 0.5) / (results.repeat.max() + 1) - 0.5)
    axes.scatter(places - 0.16, results.starting_ratio, s=14, color="0.6", label="random start")
    for violates, rows in results.groupby("violates"):
        label, colour = ("violation", "C3") if violates else ("no violation", "C0")
        axes.scatter(
            places[rows.index] + 0.16, rows.ratio, s=14, color=colour, label=f"climbed: {label}"
        )
    axes.axhline(1, color="black", ls="--", lw=1, label="conjectured limit")
    axes.set(xlabel="Bits", ylabel="Average degree / mean block sensitivity")
    axes.set_xticks(results.bits.unique())
    figure.legend(loc="outside right center", frameon=False)


def _summarise(results: pd.DataFrame) -> str:
    case = results.sort_values(["violates", "ratio"]).iloc[-1]
    return (
        f"{results.violates.sum()} of {len(results)} searches found a violation, in exact "
        f"fractions. The {'strongest' if case.violates else 'closest case'} has {case.bits} bits, "
        f"average degree {case.average_degree:.6g} and mean block sensitivity "
        f"{case.mean_block_sensitivity:.6g}.\n"
        f"Truth table: {case.truth_table}\nWeights: {case.weights}"
    )


EXPERIMENT = Experiment(
    "conjecture",
    quick=Size(bits=(2, 3, 4, 5), repeats=10, steps=1000),
    paper=Size(bits=(2, 3, 4, 5, 6), repeats=50, steps=5000),
    allowed_bits=range(1, 7),
    work=lambda size: len(size.bits) * size.repeats * size.steps,
    rows=_rows,
    draw=_draw,
    summarise=_summarise,
)
