"""The block sensitivity of window-averaging models as length grows, against their bound."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sensitivity.boolean.experiments.base import Advance, Experiment, Row, Size, stream
from sensitivity.boolean.lexical import WindowModel
from sensitivity.boolean.measures import MAX_BLOCK_BITS, block_sensitivities
from sensitivity.boolean.tables import Floats, parity

WINDOWS = (1, 2, 3)
DIMENSIONS = 2


def _random_model(window: int, rng: np.random.Generator) -> WindowModel:
    """Features and weights of norm 1, so that L = C = 1."""
    vectors = rng.standard_normal((2**window + 1, DIMENSIONS))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return WindowModel(features=vectors[1:], weights=vectors[0])


def _measure(truth_table: Floats) -> Row:
    per_input = block_sensitivities(truth_table)
    return {
        "mean_block_sensitivity": float(per_input.mean()),
        "max_block_sensitivity": float(per_input.max()),
    }


def _rows(size: Size, seed: int, advance: Advance) -> Iterator[Row]:
    for bits in size.bits:
        case: Row = {"function": "parity", "window": "", "repeat": 0, "bits": bits, "bound": ""}
        yield case | _measure(parity(bits))
        for window in WINDOWS:
            for repeat in range(size.repeats):
                model = _random_model(window, stream(seed, window, repeat))
                case.update(function="windows", window=window, repeat=repeat, bound=model.bound)
                yield case | _measure(model.truth_table(bits))
                advance(1)


def _draw(results: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    contrast = results[results.function == "parity"]
    axes.plot(contrast.bits, contrast.max_block_sensitivity, "o-", color="black", label="parity")
    for colour, window in enumerate(WINDOWS):
        models = results[results.window == window]
        largest = models.groupby("bits").max_block_sensitivity.max()
        axes.plot(largest, "o-", color=f"C{colour}", label=f"k = {window}: largest found")
        axes.axhline(
            models.bound.max(), ls="--", color=f"C{colour}", label=f"k = {window}: 2L²C²k²"
        )
    axes.set(xlabel="Length in bits", ylabel="Block sensitivity", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right center", frameon=False)


def _summarise(results: pd.DataFrame) -> str:
    share = (results.max_block_sensitivity / results.bound).max()
    return f"The largest block sensitivity of any model is {share:.1%} of its bound."


EXPERIMENT = Experiment(
    "bound",
    quick=Size(bits=tuple(range(3, 13)), repeats=5),
    paper=Size(bits=tuple(range(3, MAX_BLOCK_BITS + 1)), repeats=10),
    allowed_bits=range(max(WINDOWS), MAX_BLOCK_BITS + 1),
    work=lambda size: len(size.bits) * len(WINDOWS) * size.repeats,
    rows=_rows,
    draw=_draw,
    summarise=_summarise,
)
