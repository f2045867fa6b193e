"""Bring stored studies under the rules for those that change, without altering a result."""

import re
import secrets
from typing import Any

from django.db import migrations
from django.db.models import Count, F, Q

TERMS = (
    *("title", "consent", "instructions", "tutorial", "per_item", "per_participant"),
    *("attention_checks", "screen_out_after", "currency", "reward", "bonus", "bonus_cap"),
    "bonus_for",
)
REOFFERS = 2


def plain(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.replace("\r\n", "\n") if isinstance(value, str) else value
        for name, value in fields.items()
    }


def give_version(study: Any) -> None:
    """Its terms were locked from the first answer, so they are those that everyone had."""
    examples = study.items.filter(sentence=None, role__in=("tutorial", "practice", "attention"))
    questions = study.questions.values("name", "prompt", "choices", "required", "qualify")
    version = study.versions.create(
        number=1,
        **plain({name: getattr(study, name) for name in TERMS}),
        labels={
            name: plain({"statement": statement, "request": request})
            for name, statement, request in study.labels.values_list("name", "statement", "request")
        },
        questions=list(map(plain, questions)),
        examples=list(examples.values_list("pk", flat=True)),
        audience={"keep_out": [], "admit_only": []},
    )
    study.participants.update(version=version)
    most = study.reward + (study.bonus_cap if study.bonus else 0)
    study.participants.filter(pool="real").update(reserved=most)


def pin_run(study: Any, estimates: Any) -> None:
    """The one that its results come from now."""
    done = estimates.filter(state="done", sentence__items__study=study)
    for run, _ in done.values_list("run").annotate(n=Count("pk")).order_by("-n", "-run")[:1]:
        study.run_id, study.run_was_found = run, True


def find_origin(study: Any, earlier: list[Any]) -> None:
    """A clone was not linked to its original, but got its name with a number."""
    for other in earlier:
        same = ("dataset_id", "kind", "source", "validates_id")
        if all(getattr(other, name) == getattr(study, name) for name in same) and re.fullmatch(
            rf"{re.escape(other.name[:90])}-\d+", study.name
        ):
            study.origin = other.origin or other.key


def reopen_reported_places(study: Any, assignments: Any) -> None:
    counted = Q(participant__review="accepted") | (
        Q(participant__review="pending") & ~Q(participant__stage="screened_out")
    )
    reports = assignments.filter(counted, participant__study=study).exclude(problem="")
    for item, pool, number in reports.values_list("item", "participant__pool").annotate(
        Count("pk")
    ):
        given_back = min(number, REOFFERS)
        tally = study.tallies.filter(item=item, pool=pool, held__gte=given_back)
        tally.update(held=F("held") - given_back)


def upgrade(apps: Any, schema_editor: Any) -> None:
    earlier: list[Any] = []
    for study in apps.get_model("annotate", "Study").objects.order_by("pk"):
        has_code = study.exits.filter(reason="screened_out").exclude(code="").exists()
        study.exits.create(reason="unqualified", code=secrets.token_hex(4).upper() * has_code)
        if not study.run_id:
            pin_run(study, apps.get_model("sensitivity", "Estimate").objects)
        if not study.imported:
            give_version(study)
            find_origin(study, earlier)
            reopen_reported_places(study, apps.get_model("annotate", "Assignment").objects)
            earlier.append(study)
        study.save(update_fields=["run", "run_was_found", "origin"])


class Migration(migrations.Migration):
    dependencies = [("annotate", "0004_studies_that_change")]

    operations = [migrations.RunPython(upgrade)]
