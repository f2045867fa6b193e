"""The block sensitivity of untrained LSTMs, against that of uniformly random functions."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sensitivity.boolean.experiments.base import Advance, Experiment, Row, Size, stream
from sensitivity.boolean.measures import average_block_sensitivity
from sensitivity.boolean.tables import Floats, strings_of

LSTMS = tuple(product((128, 256), ("uniform", "Gaussian")))


def balanced(outputs: Floats) -> Floats:
    """1 for the higher half of the outputs, and -1 for the lower."""
    ranks = outputs.argsort(kind="stable").argsort()
    return np.where(ranks < len(outputs) / 2, -1.0, 1.0)


def _rows(size: Size, seed: int, advance: Advance) -> Iterator[Row]:
    from sensitivity.backends.small_networks.bits import random_lstm_outputs

    for bits, repeat in product(size.bits, range(size.repeats)):
        strings, rng = strings_of(np.arange(2**bits), bits), stream(seed, bits, repeat)
        tables = {"random function": rng.choice([-1.0, 1.0], 2**bits)}
        for units, weights in LSTMS:
            outputs = random_lstm_outputs(strings, units, weights, rng)
            tables[f"LSTM, {units} units, {weights}"] = balanced(outputs)
        for function, table in tables.items():
            yield {
                "function": function,
                "bits": bits,
                "repeat": repeat,
                "mean_block_sensitivity": average_block_sensitivity(table),
            }
        advance(1)


def _draw(results: pd.DataFrame, figure: Figure) -> None:
    lengths = results.bits.unique()
    figure.set_figheight(3.2 * len(lengths))
    for bits, axes in zip(lengths, figure.subplots(len(lengths), squeeze=False).flat, strict=True):
        groups = results[results.bits == bits].groupby("function", sort=False)
        for place, (_, rows) in enumerate(groups):
            heights = place + np.linspace(-0.3, 0.3, len(rows))
            axes.scatter(rows.mean_block_sensitivity, heights, s=8, alpha=0.6, linewidths=0)
            axes.vlines(rows.mean_block_sensitivity.mean(), place - 0.4, place + 0.4, color="black")
        axes.set_yticks(range(len(groups)), [function for function, _ in groups])
        axes.set(xlabel=f"Mean block sensitivity on {bits} bits", xlim=(0, bits))
        axes.invert_yaxis()


def _summarise(results: pd.DataFrame) -> str:
    groups = results.groupby(["bits", "function"], sort=False).mean_block_sensitivity
    return groups.agg(["mean", "min", "max"]).round(2).to_string()


EXPERIMENT = Experiment(
    "initialisation",
    quick=Size(bits=(7,), repeats=200),
    paper=Size(bits=(7,), repeats=2000),
    allowed_bits=range(1, 13),
    work=lambda size: len(size.bits) * size.repeats,
    rows=_rows,
    draw=_draw,
    summarise=_summarise,
)
