"""Block sensitivity with people as the task model, beside the model's on the same texts.

A neighbours frame has one row per drawn neighbour: `item`, `block`, `unit`, `scores` (the model's
f for each label) and `coordinate` (the index of the label whose variance won the block in the
search). Identical texts share a unit, and count once for each row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.agreement import Votes, tally
from analysis.stats.columns import require
from analysis.stats.correlation import Correlation, correlate
from analysis.stats.errors import AnalysisError
from annotate import NONSENSE


@dataclass(frozen=True)
class Oracle:
    #: One row per fully labelled item: `item`, `human`, `model`, `disagreement` (the part of
    #: `human` expected from raters differing on one text), `blocks` and `neighbours` (those used).
    items: pd.DataFrame
    #: Total `disagreement` over total `human`. None without repeated ratings, or without variance.
    disagreement_share: float | None
    correlation: Correlation | None
    #: Items left out because one of their neighbours has no judgement.
    waiting_items: int
    #: Neighbours left out as nonsense, and the blocks that this left with fewer than two.
    nonsense_neighbours: int
    lost_blocks: int


def oracle(judgements: pd.DataFrame, neighbours: pd.DataFrame, labels: Sequence[str]) -> Oracle:
    """`labels` are in the order of `scores`."""
    require(neighbours, ["item", "block", "unit", "scores", "coordinate"])
    votes = tally(judgements)
    draws = _draws(neighbours, len(labels))
    waiting = draws.loc[~draws["unit"].isin(votes.counts.index), "item"].unique()
    labelled = draws[~draws["item"].isin(waiting)]
    means, errors = _human_scores(votes, labels)
    usable = labelled[labelled["unit"].isin(means.index)]
    cells = means.index.get_indexer(pd.Index(usable["unit"])), usable["coordinate"].to_numpy()
    usable = usable.assign(human=means.to_numpy()[cells], error=errors[cells])

    keys = ["item", "block"]
    drawn = usable.groupby(keys)["unit"].transform("size")
    copies = usable.groupby([*keys, "unit"])["unit"].transform("size")
    # Copies of a text share one error. Of m draws, w copies with error variance v add
    # v w (1 - w / m) / (m - 1) to the expected sample variance.
    usable = usable.assign(disagreement=usable["error"] * (1 - copies / drawn) / (drawn - 1))
    by_block = usable[drawn >= 2].groupby(keys, sort=False)
    blocks = by_block[["human", "model"]].var()
    blocks = blocks.assign(
        disagreement=by_block["disagreement"].sum(min_count=1), blocks=1, neighbours=by_block.size()
    )
    items = blocks.groupby("item", sort=False).sum(min_count=1).reset_index()
    share = None
    if items["disagreement"].notna().all() and items["human"].sum() > 1e-12:
        share = min(float(items["disagreement"].sum() / items["human"].sum()), 1.0)
    return Oracle(
        items=items,
        disagreement_share=share,
        correlation=correlate(items["human"], items["model"]),
        waiting_items=len(waiting),
        nonsense_neighbours=len(labelled) - len(usable),
        lost_blocks=labelled.groupby(keys).ngroups - len(blocks),
    )


def _draws(neighbours: pd.DataFrame, width: int) -> pd.DataFrame:
    model = []
    pairs = zip(neighbours["scores"], neighbours["coordinate"], strict=True)
    for row, (scores, coordinate) in enumerate(pairs, 1):
        if np.shape(scores) != (width,) or coordinate not in range(width):
            raise AnalysisError(
                f"Row {row} of the neighbours needs a score for each of the {width} labels, "
                f"and a coordinate from 0 to {width - 1}."
            )
        model.append(scores[int(coordinate)])
    draws = neighbours[["item", "block", "unit", "coordinate"]].reset_index(drop=True)
    return draws.astype({"unit": str, "coordinate": int}).assign(model=np.array(model, dtype=float))


def _human_scores(votes: Votes, labels: Sequence[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """Unit by label: the mean vote as ±1, and the variance of that mean."""
    if unknown := [name for name in votes.counts.columns if name not in (*labels, NONSENSE)]:
        raise AnalysisError(f"The label {unknown[0]!r} is not one of: {', '.join(labels)}.")
    counts = votes.sensible.reindex(columns=list(labels), fill_value=0)
    ratings = counts.sum(axis="columns").to_numpy(dtype=float)[:, None]
    means = 2 * counts / ratings - 1
    squares, freedom = ratings * (1 - means.to_numpy() ** 2), ratings - 1
    # A text with one vote shows no spread, and borrows that of the others.
    pooled = squares.sum(axis=0) / freedom.sum() if freedom.any() else np.nan
    return means, np.where(freedom > 0, squares / np.maximum(freedom, 1), pooled) / ratings
