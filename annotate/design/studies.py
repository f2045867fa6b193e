"""Creating a study, and describing what it will take."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from django.db import transaction

from annotate.design.examples import builtin_examples, check_example
from annotate.design.items import add_items, scoring_source
from annotate.models import Exit, Item, Pool, Rewrite, Study, StudyLabel
from annotate.participation.assignment import lock_places, main_items, offer_items
from sensitivity.backends.names import ModelName, Source
from sensitivity.errors import FlipwiseError
from sensitivity.models import Editable
from sensitivity.validation import validate


@transaction.atomic
def create_study(study: Study, examples: Iterable[Mapping[str, Any]] | None = None) -> list[str]:
    """Save a new study with its items, wording and exits. Returns remarks on the design."""
    task = study.dataset.task
    study.editable = (study.editable or task.editable) if task.is_pair else Editable.ALL
    validate(study)
    study.title = study.title or study.rules.title
    study.rules.check_task(study)
    study.save()
    copy_wording(study)
    Exit.objects.bulk_create(Exit(study=study, reason=reason) for reason in Exit.Reason)
    add_items(study)
    offer_items(study, Pool.REAL)
    for number, fields in enumerate(builtin_examples(study) if examples is None else examples, 1):
        try:
            _add_example(study, **fields)
        except FlipwiseError as error:
            raise FlipwiseError(f"Example {number}: {error}") from error

    remarks = []
    if not study.validates and study.per_participant > (size := main_items(study)):
        study.per_participant = size
        study.save(update_fields=["per_participant"])
        remarks.append(f"There are only {size} items, so everyone gets all of them.")
    return [describe_design(study), *remarks, *study.rules.remarks(study), *warnings(study)]


def copy_wording(study: Study) -> None:
    labels = list(study.dataset.task.labels.all())
    for label in labels:
        study.rules.wording(study, label, [other for other in labels if other != label]).save()


def label_named(study: Study, name: str) -> StudyLabel:
    if label := study.labels.filter(name=name).first():
        return label
    known = ", ".join(study.labels.values_list("name", flat=True))
    raise FlipwiseError(f"There is no label “{name}”. Choose from: {known}.")


def _add_example(study: Study, label: str = "", **fields: Any) -> None:
    item = Item(study=study, label=label_named(study, label) if label else None, **fields)
    check_example(study, item)
    validate(item)
    item.save()


@transaction.atomic
def set_state(study: Study, state: str) -> None:
    study = lock_places(study)
    study.state = state
    validate(study)
    study.save(update_fields=["state"])


def describe_design(study: Study) -> str:
    items = main_items(study)
    if study.imported:
        return f"Imported rewrites of {items} items. The study admits nobody and pays nothing."
    # Only real people's rewrites are offered to real judges, and only those cost money.
    if study.validates:
        items = study.tallies.filter(pool=Pool.REAL).count()
    places = items * study.per_item
    size = min(study.per_participant, items) or study.per_participant
    people = math.ceil(Fraction(places, size))
    design = (
        f"{items} items with {study.per_item} annotators each take {people} participants "
        f"with {size} items each."
    )
    if surplus := people * size - places:
        design += f" The numbers do not divide: {surplus} answers will be surplus."
    if study.validates and study.validates.state != Study.State.CLOSED:
        design += f" More items arrive while “{study.validates}” is open."
    if study.reward or study.bonus:
        most = study.money(people * (study.reward + study.bonus_cap))
        design += f" Without dropouts and fees, that costs at most {most}."
    return design


def warnings(study: Study) -> list[str]:
    """What is allowed, but seldom meant."""
    checks = study.items.filter(sentence=None, role=Item.Role.ATTENTION).count()
    source, scorer = study.validates, scoring_source(study).task_model
    scored = Rewrite.objects.filter(assignment__participant__study=study).exclude(scored_by="")
    scorers = list(scored.order_by("scored_by").values_list("scored_by", flat=True).distinct()[:3])
    found = {
        f"Rewrites were scored by different models or prompts ({'; '.join(scorers)}), so "
        "`model_flips` mixes them. The `scored_by` column tells them apart.": len(scorers) > 1,
        f"Each rewrite is sent to {scorer} to be scored, in one call. "
        "Your consent text should say so.": (
            study.kind == Study.Kind.FLIP and ModelName.of(scorer).source == Source.ENDPOINT
        ),
        "There is no consent text.": study.recruiter and not study.consent,
        f"There are only {checks} attention items.": study.attention_checks > checks,
        "Nobody can be screened out: there are too few attention checks.": 0
        < min(study.attention_checks, checks)
        < study.screen_out_after,
        "The bonus waits for confirmation, but no label study validates this one yet.": (
            study.bonus_for == Study.BonusFor.CONFIRMED and not study.validations.exists()
        ),
        "The flip study has another recruiter, so its authors cannot be recognised here.": (
            source and source.recruiter != study.recruiter
        ),
    }
    return [warning for warning, applies in found.items() if applies]
