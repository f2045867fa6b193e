"""Tables of what people did."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, FilteredRelation, Q, QuerySet

from analysis.exports.table import Row, Scope, Table, stream
from annotate.assignment import surplus_ids
from annotate.models import Assignment, Pool, Rewrite, Study
from annotate.studies import run_for
from sensitivity.engine.text import Edit, edited_words
from sensitivity.models import Run

_FLAGS = ("study", "simulated", "excluded", "surplus")
_OF_ASSIGNMENT = {
    "assignment": "id",
    "annotator": "participant__person__pseudonym",
    "item": "item__sentence",
    "pool": "participant__pool",
    "excluded": "participant__excluded",
}


def _answers(
    study: Study, queryset: QuerySet[Any], lookups: dict[str, str], through: str = ""
) -> Iterator[Row]:
    """Rows with the columns that every table of answers has. `through` leads to the assignment."""
    surplus = surplus_ids(study)
    shared = {column: through + lookup for column, lookup in _OF_ASSIGNMENT.items()}
    for row in stream(queryset.filter(**{f"{through}participant__study": study}), shared | lookups):
        yield row | {
            "study": study.name,
            "simulated": row["pool"] == Pool.SIMULATED,
            "surplus": row["assignment"] in surplus,
        }


def _rewrites(scope: Scope) -> Iterator[Row]:
    lookups = {
        "rewrite": "pk",
        "edits": "edits",
        "text": "assignment__item__sentence__text",
        "text_pair": "assignment__item__sentence__text_pair",
        "rewritten": "text",
        "rewritten_pair": "text_pair",
        "label": "assignment__item__label__name",
        "target": "assignment__item__label__target",
        "finished_at": "assignment__finished_at",
    }
    standing = Rewrite.objects.filter(withdrawn_at=None)
    for study in scope.studies:
        for row in _answers(study, standing, lookups, through="assignment__"):
            words = edited_words(Edit(*edit) for edit in row["edits"])
            yield row | {"words": " ".join(map(str, words)), "finished": bool(row["finished_at"])}


def flip_rows(study: Study, run: Run | None) -> Iterator[Row]:
    """One row for each finished item. Sensitivity is empty where `run` has no estimate."""
    run_id = run.pk if run else None
    finished = (
        Assignment.objects.exclude(finished_at=None)
        .annotate(
            estimate=FilteredRelation(
                "item__sentence__estimates",
                condition=Q(item__sentence__estimates__run=run_id or 0),
            ),
            flips=Count("rewrites", filter=Q(rewrites__withdrawn_at=None)),
        )
        .order_by("pk")
    )
    lookups = {
        "sensitivity": "estimate__sensitivity",
        "confirmed": "estimate__confirmed",
        "length": "item__sentence__length",
        "flips": "flips",
    }
    for row in _answers(study, finished, lookups):
        yield row | {"task": study.dataset.name, "run": run_id}


def _flips(scope: Scope) -> Iterator[Row]:
    for study in scope.studies:
        yield from flip_rows(study, run_for(study))


REWRITES = Table(
    (
        *("annotator", "item", "words", "text", "rewritten", "text_pair", "rewritten_pair"),
        *("label", "target", "rewrite", "finished", *_FLAGS),
    ),
    _rewrites,
)
FLIPS = Table(
    ("annotator", "item", "task", "sensitivity", "length", "flips", "confirmed", "run", *_FLAGS),
    _flips,
)
