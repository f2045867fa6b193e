"""Networks that learn parity on short strings, tested on longer ones."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sensitivity.boolean.experiments.base import (
    BATCH,
    Advance,
    Experiment,
    Row,
    Size,
    stream,
    torch_seed,
)
from sensitivity.boolean.tables import Floats, Integers

TEST_STRINGS = 500


def _examples(rng: np.random.Generator, count: int, length: int) -> tuple[Integers, Floats]:
    strings = rng.integers(2, size=(count, length))
    return strings, np.where(strings.sum(axis=1) % 2, -1.0, 1.0)


def _rows(size: Size, seed: int, advance: Advance) -> Iterator[Row]:
    from sensitivity.backends.small_networks.bits import ensembles

    for longest, network in product(size.bits, size.networks):
        seeds = [torch_seed(seed, longest, repeat) for repeat in range(size.repeats)]
        for members, ensemble in ensembles(network, seeds):
            rng = stream(seed, longest, "batches")
            for _ in range(size.steps):
                strings, labels = _examples(rng, BATCH, int(rng.integers(longest)) + 1)
                ensemble.learn(strings, np.tile(labels, (len(members), 1)))
                advance(len(members))
            for length in [*range(1, 2 * longest), *(longest * times for times in (2, 3, 4, 8))]:
                strings, labels = _examples(stream(seed, length, "test"), TEST_STRINGS, length)
                accuracies = (np.sign(ensemble.predict(strings)) == labels).mean(axis=1)
                for repeat, accuracy in zip(members, accuracies.tolist(), strict=True):
                    yield {
                        "network": network,
                        "trained_up_to": longest,
                        "repeat": repeat,
                        "length": length,
                        "accuracy": accuracy,
                    }


def _draw(results: pd.DataFrame, figure: Figure) -> None:
    limits = results.trained_up_to.unique()
    figure.set_figheight(3.6 * len(limits))
    for longest, axes in zip(limits, figure.subplots(len(limits), squeeze=False).flat, strict=True):
        axes.axvspan(1, longest, color="0.92", label="lengths trained on")
        axes.axhline(0.5, color="0.4", ls=":", label="chance")
        for network, rows in results[results.trained_up_to == longest].groupby("network"):
            axes.plot(rows.groupby("length").accuracy.mean(), label=network)
            axes.scatter(rows.length, rows.accuracy, s=10, alpha=0.5, linewidths=0)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Length in bits", ylabel="Accuracy on parity")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _summarise(results: pd.DataFrame) -> str:
    lengths = np.where(results.length > results.trained_up_to, "longer", "as trained")
    accuracy = results.assign(lengths=lengths).pivot_table(
        "accuracy", ["trained_up_to", "network"], "lengths"
    )
    return f"Mean accuracy:\n{accuracy.round(3).to_string()}"


EXPERIMENT = Experiment(
    "parity",
    quick=Size(bits=(6,), repeats=3, steps=4000, networks=("lstm", "transformer")),
    paper=Size(bits=(10,), repeats=10, steps=20_000, networks=("lstm", "transformer")),
    allowed_bits=range(1, 33),
    work=lambda size: len(size.bits) * size.repeats * len(size.networks) * size.steps,
    rows=_rows,
    draw=_draw,
    summarise=_summarise,
)
