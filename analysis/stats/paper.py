"""The flips regression of Hahn, Jurafsky & Futrell (2021): its model and its published values."""

from typing import NamedTuple

import pandas as pd

from analysis.stats.columns import as_text, flags, optional_numbers, require
from analysis.stats.errors import AnalysisError
from analysis.stats.formula import Formula, parse

_MODEL = "{} ~ {} + task + length + (1 | item) + (1 | annotator)"
PAPER_FORMULA = _MODEL.format("flips", "sensitivity")
#: The columns that can be the outcome or the predictor, and what a report calls them.
OUTCOMES = {
    "flips": "flips",
    "model_flips": "model-flipping rewrites",
    "confirmed_flips": "peer-confirmed flips",
}
PREDICTORS = {"sensitivity": "sensitivity", "confirmed": "confirmed sensitivity"}


class Published(NamedTuple):
    estimate: float
    se: float | None
    p: float | None


PUBLISHED = {
    "sensitivity": Published(0.061, 0.02, 0.0023),
    "task: RTE over SST-2": Published(0.39, 0.097, None),
    "length": Published(-0.0015, None, 0.32),
}


def check_choices(outcome: str, predictor: str) -> None:
    for name, choices in ((outcome, OUTCOMES), (predictor, PREDICTORS)):
        if name not in choices:
            raise AnalysisError(f"{name!r} is not one of: {', '.join(choices)}.")


def paper_model(rows: pd.DataFrame, outcome: str, predictor: str) -> tuple[Formula, list[str]]:
    """The paper's model, less the groups that the rows cannot give, and notes that say so."""
    check_choices(outcome, predictor)
    model = parse(_MODEL.format(outcome, predictor))
    require(rows, [name for name in model.columns if name != "annotator" or name in rows])
    if "annotator" in rows and as_text(rows["annotator"]).notna().any():
        return model, []
    model = model.without("annotator")
    notes = [
        "There are no annotator ids, so the model cannot allow for differences between people."
    ]
    if not as_text(rows["item"]).duplicated().any():
        model = model.without("item")
        notes.append("Each item has one count, so the model has no random effect of items.")
    return model, notes


def forced_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows whose first flip was forced. Without a `forced` column: all, if no count is 0."""
    if "forced" in rows.columns:
        return rows[flags(rows, "forced")]
    return rows if optional_numbers(rows, "flips").min() >= 1 else rows[:0]
