"""Run an experiment, and write its table and its figure."""

import csv
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from tqdm import tqdm

from sensitivity.boolean.experiments.base import Experiment, Row, Size
from sensitivity.boolean.tables import LabError, check_whole


@dataclass(frozen=True)
class ExperimentOutput:
    table: Path
    figure: Path
    summary: str


def run_experiment(
    experiment: Experiment, folder: Path, *, size: str = "quick", seed: int = 0, **changes: Any
) -> ExperimentOutput:
    """`changes` replace fields of the size. The file names hold them, so no other run is lost."""
    chosen = _changed(
        experiment, {"quick": experiment.quick, "paper": experiment.paper}[size], changes
    )
    labels = [_label(name, value) for name, value in sorted(changes.items())]
    stem = "_".join([experiment.name, size, *labels, _label("seed", seed)])
    unfinished, table, figure = (folder / f"{stem}.{end}" for end in ("partial.csv", "csv", "png"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tqdm(desc=experiment.name, total=experiment.work(chosen), disable=None) as bar:
            _write(experiment.rows(chosen, seed, bar.update), unfinished)
        results = pd.read_csv(unfinished.replace(table))
        save_figure(experiment, results, figure)
    except OSError as error:
        raise LabError(f"Cannot write to {folder}: {error.strerror}.") from error
    return ExperimentOutput(table, figure, experiment.summarise(results))


def save_figure(experiment: Experiment, results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(8, 3.8), dpi=110, layout="constrained")
    experiment.draw(results, figure)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def _changed(experiment: Experiment, size: Size, changes: Mapping[str, Any]) -> Size:
    for name in changes:
        if not getattr(size, name):
            raise LabError(f"The {experiment.name} experiment does not take --{name}.")
    size = replace(size, **changes)
    for bits in size.bits:
        allowed = experiment.allowed_bits
        check_whole(bits, f"For {experiment.name}, the number of bits", allowed[0], allowed[-1])
    if size.networks:
        from sensitivity.backends.small_networks.bits import NETWORKS

        if unknown := [name for name in size.networks if name not in NETWORKS]:
            raise LabError(
                f"There is no network {unknown[0]!r}. Choose from: {', '.join(NETWORKS)}."
            )
    return size


def _label(name: str, value: object) -> str:
    return "-".join(map(str, (name, *value) if isinstance(value, tuple) else (name, value)))


def _write(rows: Iterable[Row], path: Path) -> None:
    """A line at a time, so that an interrupted run keeps what it has measured."""
    with path.open("w", buffering=1, encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(row.values())
