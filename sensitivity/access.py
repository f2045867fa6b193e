"""Who may see and change what. The admin, the API and the exports all ask here."""

from typing import Any, TypeVar

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import AnonymousUser, User
from django.db import models
from django.db.models import Q, QuerySet

from sensitivity.errors import FlipwiseError
from sensitivity.models import Dataset, Run

Row = TypeVar("Row", bound=models.Model)
Someone = User | AnonymousUser | None
"""None is the command line, which has the database itself and so may do anything."""


def is_shared(model: Any) -> bool:
    return hasattr(model, "SHARED_THROUGH")


def visible(user: Someone, model: type[Row]) -> QuerySet[Row]:
    return _rows(user, model, "view", ("owner", "editors", "viewers"))


def editable(user: Someone, model: type[Row]) -> QuerySet[Row]:
    return _rows(user, model, "change", ("owner", "editors"))


def may_edit(user: Someone, row: models.Model) -> bool:
    return editable(user, type(row)).filter(pk=row.pk).exists()


def possible_editors(model: type[models.Model]) -> QuerySet[User]:
    """The users whose role lets them change such rows."""
    right = f"{model._meta.app_label}.change_{model._meta.model_name}"
    return ModelBackend().with_perm(right).order_by("username")


def by_name(model: type[Row], name: str, user: Someone = None) -> Row:
    """Look up a task, data set or study, and list the choices when there is none of that name."""
    rows = editable(user, model)
    if found := rows.filter(name=name).first():
        return found
    if visible(user, model).filter(name=name).exists():
        raise FlipwiseError(
            f"You may read the {model._meta.verbose_name} “{name}”, but not use it."
        )
    choices = ", ".join(rows.order_by("name").values_list("name", flat=True)[:30])
    hint = f"Choose from: {choices}." if choices else "There are none yet."
    raise FlipwiseError(f"There is no {model._meta.verbose_name} named “{name}”. {hint}")


def is_id(text: str) -> bool:
    """Whether a request's text is a number that the database can compare with an id."""
    return text.isdecimal() and len(text) < 19


def by_id(model: type[Row], text: str, user: Someone) -> Row | None:
    """The row that a request names, if the user may change it."""
    return editable(user, model).filter(pk=text).first() if is_id(text) else None


def run_by_id(run_id: int, user: Someone = None, dataset: Dataset | None = None) -> Run:
    if not (run := editable(user, Run).filter(pk=run_id).first()):
        raise FlipwiseError(f"There is no run {run_id}.")
    if dataset and run.dataset != dataset:
        raise FlipwiseError(f"Run {run_id} is about “{run.dataset}”, not “{dataset}”.")
    return run


def _rows(user: Someone, model: type[Row], verb: str, roles: tuple[str, ...]) -> QuerySet[Row]:
    rows = model._default_manager.all()
    if user is None or (user.is_active and user.is_superuser):
        return rows
    path: str = model.SHARED_THROUGH  # type: ignore[attr-defined]
    shared: Any = model
    for step in path.split("__") if path != "pk" else ():
        shared = shared._meta.get_field(step).related_model
    if not user.has_perm(f"{shared._meta.app_label}.{verb}_{shared._meta.model_name}"):
        return rows.none()
    theirs = shared.objects.filter(Q(*((role, user) for role in roles), _connector=Q.OR))
    return rows.filter(**{f"{path}__in": theirs.values("pk")})
