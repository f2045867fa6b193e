"""Marks that several figures share."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.reporting.figures import COLOURS, GREY, MARKERS, Figure
from analysis.stats.intervals import Interval, mean_interval
from sensitivity.engine.wording import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_FIGURES = 8
"""Of accuracy curves, or of pairs of runs. Tables hold everything."""
_MOST_BINS = 6
_MOST_VECTOR_POINTS = 2000


def short(name: object, width: int = 28) -> str:
    """A name that fits a figure, keeping both ends."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def cloud(axes: "Axes", x: pd.Series, y: pd.Series, colour: str = GREY) -> None:
    """Every point, fainter where there are many."""
    alpha = float(np.clip(6 / np.sqrt(max(len(x), 1)), 0.08, 0.8))
    many = len(x) > _MOST_VECTOR_POINTS
    axes.scatter(x, y, s=14, color=colour, alpha=alpha, linewidths=0, rasterized=many)


def binned(
    axes: "Axes",
    x: pd.Series,
    y: pd.Series,
    summary: Callable[[pd.Series], Interval] = mean_interval,
    series: int = 0,
) -> object:
    """Means with 95% intervals, in bins of x that hold about equally many points."""
    edges = np.quantile(x, np.linspace(0, 1, int(np.clip(len(x) // 8, 1, _MOST_BINS)) + 1))
    bins = np.searchsorted(edges[1:-1], x)
    mean, low, high = np.transpose([summary(values) for _, values in y.groupby(bins)])
    return axes.errorbar(
        x.groupby(bins).mean() + 0.008 * series * np.ptp(edges),  # so that intervals do not overlap
        mean,
        yerr=[mean - low, high - mean],
        color=COLOURS[series % len(COLOURS)],
        marker=MARKERS[series % len(MARKERS)],
        markersize=4.5,
        linewidth=1.4,
        elinewidth=1,
    )


def trend_figures(items: pd.DataFrame, labels: dict[str, str]) -> list[Figure]:
    """For each task, the second column that `labels` names against the first."""
    (x, x_label), (y, y_label) = labels.items()

    def draw(task: object, rows: pd.DataFrame, axes: "Axes") -> None:
        cloud(axes, rows[x], rows[y])
        binned(axes, rows[x], rows[y])
        axes.locator_params("x", integer=bool((rows[x] % 1 == 0).all()))
        axes.set_title(short(task), loc="left", fontsize=10)

    return [
        Figure(
            f"{task}: {count(len(rows), 'sentence')} (grey), and their unadjusted means in bins "
            "with 95% intervals (blue).",
            x_label,
            y_label,
            partial(draw, task, rows),
        )
        for task, rows in items.dropna(subset=[x, y]).groupby("task", sort=False)
    ]


def against_diagonal(axes: "Axes", x: pd.Series, y: pd.Series) -> None:
    """Two measures of the same thing, on the same scale."""
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, linestyle="--")
    cloud(axes, x, y, COLOURS[0])
    top = max(x.max(), y.max(), 0.1)
    axes.set(xlim=(-0.04 * top, 1.05 * top), ylim=(-0.04 * top, 1.05 * top))


def legend_below(axes: "Axes", entries: dict[str, Any]) -> None:
    names = [short(name, 22) for name in entries]
    axes.figure.legend(list(entries.values()), names, loc="outside lower center", ncols=2)
