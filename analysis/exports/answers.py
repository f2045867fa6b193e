"""Tables of what people did."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from django.db.models import Count, FilteredRelation, Min, Q, QuerySet

from analysis.exports.table import Row, Scope, Table, stream
from annotate.assignment import answers, surplus_ids
from annotate.design.items import run_for
from annotate.models import NONSENSE, Assignment, Item, Pool, Review, Rewrite, Study
from annotate.models.people import LEFT_OUT, counted
from annotate.quality.verdicts import Verdict, verdicts
from sensitivity.engine.text import Edit, edited_words
from sensitivity.models import Run

_FLAGS = ("study", "simulated", "excluded", "surplus")
_OF_ASSIGNMENT = {
    "assignment": "id",
    "annotator": "participant__person__pseudonym",
    "item": "item__sentence",
    "pool": "participant__pool",
    "participant": "participant",
    "seconds": "seconds",
}


def _answers(
    study: Study, queryset: QuerySet[Any], lookups: dict[str, str], through: str = ""
) -> Iterator[Row]:
    """Rows with the columns that every table of answers has. `through` leads to the assignment."""
    surplus = surplus_ids(study)
    left_out = set(study.participants.exclude(counted()).values_list("pk", flat=True))
    shared = {column: through + lookup for column, lookup in _OF_ASSIGNMENT.items()}
    queryset = queryset.filter(
        **{f"{through}participant__study": study, f"{through}item__role": Item.Role.MAIN}
    ).exclude(**{f"{through}participant__pool": Pool.PREVIEW})
    for row in stream(queryset, shared | lookups):
        yield row | {
            "study": study.name,
            "simulated": row["pool"] == Pool.SIMULATED,
            "excluded": row["participant"] in left_out or row.get("review") in LEFT_OUT,
            "surplus": row["assignment"] in surplus,
        }


def rewrite_rows(study: Study) -> Iterator[Row]:
    lookups = {
        "rewrite": "pk",
        "text": "assignment__item__sentence__text",
        "text_pair": "assignment__item__sentence__text_pair",
        "rewritten": "text",
        "rewritten_pair": "text_pair",
        "label": "assignment__item__label__name",
        "target": "assignment__item__label__target",
        "finished_at": "assignment__finished_at",
        **{name: name for name in ("edits", "pasted", "review", "prediction", "flips_model")},
        "scored_by": "scored_by",
    }
    judged = verdicts(study)
    standing = Rewrite.objects.filter(withdrawn_at=None)
    for row in _answers(study, standing, lookups, through="assignment__"):
        words = edited_words(Edit(*edit) for edit in row["edits"])
        yield row | {
            "words": " ".join(map(str, words)),
            "finished": bool(row["finished_at"]),
            "verdict": judged.get(row["rewrite"], ""),
        }


def flip_rows(study: Study, run: Run | None) -> Iterator[Row]:
    """One row for each finished item. A figure is empty until all that it needs is known."""
    if not study.is_flip:
        return
    run_id = run.pk if run else None
    standing = Q(rewrites__withdrawn_at=None)
    kept = standing & Q(rewrites__review__in=set(Review.values) - set(LEFT_OUT))
    finished = (
        answers(study)
        .annotate(
            estimate=FilteredRelation(
                "item__sentence__estimates",
                condition=Q(item__sentence__estimates__run=run_id or 0),
            ),
            saved=Count("rewrites", filter=standing),
            flips=Count("rewrites", filter=kept),
            scored=Count("rewrites__flips_model", filter=kept),
            model_flips=Count("rewrites", filter=kept & Q(rewrites__flips_model=True)),
        )
        .order_by("pk")
    )
    lookups = {
        "sensitivity": "estimate__sensitivity",
        "confirmed": "estimate__confirmed",
        "length": "item__sentence__length",
        **{name: name for name in ("saved", "flips", "scored", "model_flips")},
    }
    judged, confirmed = _verdicts_by_assignment(study)
    for row in _answers(study, finished, lookups):
        flips, assignment = row["flips"], row["assignment"]
        yield row | {
            "task": study.dataset.name,
            "run": run_id,
            "forced": flips == row["saved"],
            "model_flips": row["model_flips"] if row["scored"] == flips else None,
            "confirmed_flips": confirmed[assignment] if judged[assignment] == flips else None,
        }


def _verdicts_by_assignment(study: Study) -> tuple[Counter[int], Counter[int]]:
    """How many rewrites have a verdict, and how many are confirmed."""
    judged: Counter[int] = Counter()
    confirmed: Counter[int] = Counter()
    if found := verdicts(study):
        kept = Rewrite.objects.filter(assignment__participant__study=study)
        for pk, assignment in (
            kept.exclude(review__in=LEFT_OUT).values_list("pk", "assignment").iterator()
        ):
            judged[assignment] += pk in found
            confirmed[assignment] += found.get(pk) == Verdict.CONFIRMED
    return judged, confirmed


def judgement_rows(study: Study) -> Iterator[Row]:
    if study.is_flip:
        return
    shown = "item" if study.source != Study.Source.SENTENCES else "item__sentence"
    lookups = {
        "unit": "item",
        "label": "judgement__label__name",
        "text": f"{shown}__text",
        "text_pair": f"{shown}__text_pair",
        "neighbour": "neighbour",
        "rewrite": "item__rewrite",
    }
    judged = answers(study).annotate(neighbour=Min("item__neighbours")).order_by("pk")
    for row in _answers(study, judged, lookups):
        yield row | {"label": row["label"] or NONSENSE}


def _report_rows(study: Study) -> Iterator[Row]:
    reported = Assignment.objects.exclude(problem="")
    return _answers(study, reported, {"unit": "item", "problem": "problem", "comment": "comment"})


def _questionnaire_rows(study: Study) -> Iterator[Row]:
    left_out = set(study.participants.exclude(counted()).values_list("pk", flat=True))
    lookups = {
        "pk": "pk",
        "annotator": "person__pseudonym",
        "pool": "pool",
        "given": "questionnaire",
    }
    for row in stream(study.participants.exclude(pool=Pool.PREVIEW), lookups):
        flags = {"simulated": row["pool"] == Pool.SIMULATED, "excluded": row["pk"] in left_out}
        for question, answer in sorted(row["given"].items()):
            yield row | flags | {"study": study.name, "question": question, "answer": answer}


def _per_study(columns: tuple[str, ...], rows: Callable[[Study], Iterator[Row]]) -> Table:
    def all_rows(scope: Scope) -> Iterator[Row]:
        return chain.from_iterable(map(rows, scope.studies))

    return Table(columns, all_rows)


REWRITES = _per_study(
    (
        *("annotator", "item", "words", "text", "rewritten", "text_pair", "rewritten_pair"),
        *("label", "target", "rewrite", "finished", "pasted", "review", "prediction"),
        *("flips_model", "scored_by", "verdict", *_FLAGS),
    ),
    rewrite_rows,
)
FLIPS = _per_study(
    (
        *("annotator", "item", "task", "sensitivity", "length", "flips", "model_flips"),
        *("confirmed_flips", "forced", "confirmed", "run", "seconds", *_FLAGS),
    ),
    lambda study: flip_rows(study, run_for(study)),
)
JUDGEMENTS = _per_study(
    (
        *("annotator", "item", "label", "unit", "text", "text_pair", "neighbour", "rewrite"),
        *("seconds", *_FLAGS),
    ),
    judgement_rows,
)
PROBLEMS = _per_study(
    ("annotator", "item", "unit", "problem", "comment", "study", "simulated", "excluded"),
    _report_rows,
)
QUESTIONNAIRE = _per_study(
    ("annotator", "question", "answer", "study", "simulated", "excluded"), _questionnaire_rows
)
