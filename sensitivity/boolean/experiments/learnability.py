"""How fast networks fit a target, against the target's sensitivity."""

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
from sensitivity.boolean.fourier import walsh_hadamard
from sensitivity.boolean.measures import average_sensitivity
from sensitivity.boolean.tables import Floats, bit_counts, strings_of


def random_target(bits: int, degree: int, rng: np.random.Generator) -> Floats:
    """Gaussian Fourier coefficients within 1 of the degree, scaled so that the mean of f² is 1."""
    spectrum = rng.standard_normal(2**bits) * (abs(bit_counts(bits) - degree) <= 1)
    return walsh_hadamard(spectrum / np.linalg.norm(spectrum))


def _rows(size: Size, seed: int, advance: Advance) -> Iterator[Row]:
    from sensitivity.backends.small_networks.bits import ensembles

    readings = {size.steps, *(10**power for power in range(2, len(str(size.steps))))}
    for bits, network in product(size.bits, size.networks):
        cases = list(product(range(1, bits + 1), range(size.repeats)))
        strings = strings_of(np.arange(2**bits), bits)
        seeds = [torch_seed(seed, bits, *case) for case in cases]
        for members, ensemble in ensembles(network, seeds):
            own = [cases[member] for member in members]
            targets = np.array([random_target(bits, c[0], stream(seed, bits, *c)) for c in own])
            rng = stream(seed, bits, "batches")
            for step in range(1, size.steps + 1):
                batch = rng.integers(len(strings), size=BATCH)
                ensemble.learn(strings[batch], targets[:, batch])
                advance(len(members))
                if step not in readings:
                    continue
                errors = ((ensemble.predict(strings) - targets) ** 2).mean(axis=1)
                for (degree, repeat), target, error in zip(own, targets, errors, strict=True):
                    yield {
                        "network": network,
                        "bits": bits,
                        "degree": degree,
                        "repeat": repeat,
                        "sensitivity": average_sensitivity(target),
                        "step": step,
                        "squared_error": float(error),
                    }


def _draw(results: pd.DataFrame, figure: Figure) -> None:
    networks, lengths = results.network.unique(), results.bits.unique()
    figure.set_size_inches(1.6 + 3.2 * len(networks), 0.6 + 2.8 * len(lengths))
    panels = figure.subplots(len(lengths), len(networks), squeeze=False, sharey=True)
    for (bits, network), axes in zip(product(lengths, networks), panels.flat, strict=True):
        panel = results[(results.bits == bits) & (results.network == network)]
        for step, rows in panel.groupby("step"):
            means = rows.groupby("degree")[["sensitivity", "squared_error"]].mean()
            axes.plot(means.sensitivity, means.squared_error, label=f"{step:,}")
            axes.scatter(rows.sensitivity, rows.squared_error, s=10, alpha=0.5, linewidths=0)
        axes.set_title(f"{network}, {bits} bits")
    figure.supxlabel("Mean sensitivity of the target", fontsize="medium")
    figure.supylabel("Squared error", fontsize="medium")
    lines = panels[0, 0].get_lines()
    figure.legend(handles=lines, title="Steps", loc="outside right center", frameon=False)


def _summarise(results: pd.DataFrame) -> str:
    def describe(rows: pd.DataFrame) -> "pd.Series[float]":
        correlations = rows.corr(method="spearman").squared_error
        return pd.Series(
            {"mean error": rows.squared_error.mean(), "rank correlation": correlations.sensitivity}
        )

    groups = results.groupby(["bits", "network", "step"])[["sensitivity", "squared_error"]]
    return groups.apply(describe).round(3).to_string()


EXPERIMENT = Experiment(
    "learnability",
    quick=Size(bits=(7,), repeats=2, steps=1000, networks=("lstm", "transformer")),
    paper=Size(
        bits=(7, 10, 15),
        repeats=5,
        steps=100_000,
        networks=("lstm", "transformer", "deep-transformer", "wide-transformer"),
    ),
    allowed_bits=range(2, 17),
    work=lambda size: sum(size.bits) * size.repeats * len(size.networks) * size.steps,
    rows=_rows,
    draw=_draw,
    summarise=_summarise,
)
