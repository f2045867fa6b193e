"""Finding what a command, a study file or a request names, among what the user may change."""

from typing import TypeVar

from django.db import models

from sensitivity.access import Someone, editable
from sensitivity.errors import FlipwiseError
from sensitivity.models import Run

Named = TypeVar("Named", bound=models.Model)


def by_name(model: type[Named], name: str, user: Someone = None) -> Named:
    """Look up a task, data set or study, and list the choices when there is none of that name."""
    rows = editable(user, model)
    if found := rows.filter(name=name).first():
        return found
    choices = ", ".join(rows.order_by("name").values_list("name", flat=True)[:30])
    hint = f"Choose from: {choices}." if choices else "There are none yet."
    raise FlipwiseError(f"There is no {model._meta.verbose_name} named “{name}”. {hint}")


def run_by_id(run_id: int, user: Someone = None) -> Run:
    if run := editable(user, Run).filter(pk=run_id).first():
        return run
    raise FlipwiseError(f"There is no run {run_id}.")
