"""The `flips` table of some studies, with the further columns that a formula names."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.exports import Scope
from analysis.exports.answers import FLIPS, QUESTIONNAIRE, flip_rows
from analysis.stats.columns import require
from analysis.stats.errors import AnalysisError
from analysis.stats.formula import parse
from annotate.design.study_runs import run_among
from annotate.models import Study
from sensitivity.models import Run

_OF_SENTENCES = ("source_id", "split", "score")
_Column = dict[object, object]
"""By sentence, or by study and annotator."""


def flips_of(
    studies: Sequence[Study], formula: str | None = None, runs: Sequence[Run] = ()
) -> pd.DataFrame:
    """A name that the table lacks is a column of the data set, or a question that was asked.

    Either can also be named in full, as `extra.NAME` or `answer.NAME`.
    """
    rows = [row for study in studies for row in flip_rows(study, run_among(study, runs))]
    frame = pd.DataFrame(rows, columns=FLIPS.columns, dtype=object)
    wanted = [name for name in parse(formula).columns if name not in frame] if formula else []
    if not (wanted and rows):
        return frame
    scope = Scope(studies[0], others=tuple(studies[1:]))
    sources = {
        "extra": (_of_sentences(scope), [row["item"] for row in rows]),
        "answer": (_of_people(scope), [(row["study"], row["annotator"]) for row in rows]),
    }
    for name in wanted:
        found = [
            [column.get(key) for key in keys]
            for prefix, (columns, keys) in sources.items()
            if (column := columns.get(name) or columns.get(name.removeprefix(f"{prefix}.")))
        ]
        if len(found) > 1:
            raise AnalysisError(
                f"“{name}” is both a column of the data set and a question. "
                f"Write extra.{name} or answer.{name}."
            )
        if not found:
            known = [
                *frame,
                *(
                    f"{prefix}.{one}" if one in frame else one
                    for prefix, (columns, _) in sources.items()
                    for one in columns
                ),
            ]
            require(pd.DataFrame(columns=known), [name])
        frame[name] = pd.Series(found[0], dtype=object)
    return frame


def _of_sentences(scope: Scope) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for row in scope.sentences.values("pk", "extra", *_OF_SENTENCES).iterator():
        own = {name: row[name] for name in _OF_SENTENCES if row[name] not in (None, "")}
        for name, value in _flat(own | row["extra"]).items():
            columns.setdefault(name, {})[row["pk"]] = value
    return columns


def _flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The single values, with dotted names for those inside an object."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            flat[prefix + name] = value
    return flat


def _of_people(scope: Scope) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for row in QUESTIONNAIRE.rows(scope):
        columns.setdefault(row["question"], {})[row["study"], row["annotator"]] = row["answer"]
    return columns
