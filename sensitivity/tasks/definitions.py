"""Storing a task from its file, and writing a stored task as one."""

import tomli_w
from django.core.exceptions import ValidationError
from django.db import transaction

from sensitivity.errors import FlipwiseError
from sensitivity.files.toml_files import Document
from sensitivity.models import Label, Task
from sensitivity.task_files.reading import MAX_TASK_BYTES as MAX_TASK_BYTES
from sensitivity.task_files.reading import builtin_definitions as builtin_definitions
from sensitivity.task_files.reading import definition_of
from sensitivity.tasks.named_models import require_known
from sensitivity.tasks.prompts import prompt_of
from sensitivity.validation import validate


@transaction.atomic
def install_builtin_tasks() -> None:
    """Add the missing ones. A task that exists is the researcher's, and is left as it is."""
    present = set(Task.objects.values_list("name", flat=True))
    for document in builtin_definitions():
        if document["name"] not in present:
            _save(*_read(document))


def create_task(document: Document) -> Task:
    task, labels = _read(document)
    validate(task)
    for model in (task.task_model, task.sampler):
        require_known(model)
    try:
        for label in labels:
            label.full_clean(exclude=["task"])
        task.check_labels([label.name for label in labels])
    except ValidationError as error:
        raise FlipwiseError(f"The labels cannot be saved. {' '.join(error.messages)}") from error
    prompt_of(task, labels=labels)  # refuses a prompt, answers or examples that do not fit
    return _save(task, labels)


def plain_wording(label: str) -> Document:
    """What people are told about a label until its task's author finds better words."""
    said = label.replace("_", " ").upper()
    return {
        "name": label,
        "statement": f"This is labelled {said}.",
        "request": f"Can you change the text so it would be labelled {said}?",
    }


def _read(document: Document) -> tuple[Task, list[Label]]:
    values = dict(vars(definition_of(document)))
    labels = [Label(**vars(label)) for label in values.pop("labels")]
    return Task(**values), labels


@transaction.atomic
def _save(task: Task, labels: list[Label]) -> Task:
    task.save()
    for label in labels:
        label.task = task
    Label.objects.bulk_create(labels)
    return task


def as_toml(task: Task) -> str:
    def filled(values: Document) -> Document:
        return {name: value for name, value in values.items() if value not in (None, "", [])}

    labels = [filled(vars(label.definition)) for label in task.labels.all()]
    document = filled(vars(task.definition())) | {"labels": labels}
    return tomli_w.dumps(document, multiline_strings=True)
