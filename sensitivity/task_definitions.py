"""The tasks that every installation starts with."""

import tomllib
from importlib.resources import files

from django.db import transaction

from sensitivity.models import Label, Task


@transaction.atomic
def install_builtin_tasks() -> None:
    """Add the missing ones. A task that exists is the researcher's, and is left as it is."""
    for path in sorted(files("sensitivity").joinpath("builtin_tasks").iterdir(), key=str):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        labels = fields.pop("labels")
        task, created = Task.objects.get_or_create(name=fields.pop("name"), defaults=fields)
        if created:
            Label.objects.bulk_create(Label(task=task, **label) for label in labels)
