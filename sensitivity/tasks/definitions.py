"""A task as one TOML file, and the tasks that every installation starts with."""

from importlib.resources import files

import tomli_w
from django.core.exceptions import ValidationError
from django.db import transaction

from sensitivity.errors import FlipwiseError
from sensitivity.files.toml_files import Document, checked, parse
from sensitivity.models import Label, Task
from sensitivity.tasks.named_models import require_known
from sensitivity.tasks.prompts import prompt_of
from sensitivity.validation import validate

MAX_TASK_BYTES = 2**20
_TASK = ("name", *Task.SHAPE, *Task.WORDING, *Task.MODELS, *Task.PROMPT)
_LABEL = ("name", "aliases", "statement", "request", "answer")
_EXAMPLE = dict.fromkeys(("label", "text", "text_pair"), str)


def builtin_definitions() -> list[Document]:
    paths = sorted(files("sensitivity.tasks").joinpath("builtin").iterdir(), key=str)
    return [parse(path.read_bytes(), "utf-8") for path in paths]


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
    fields = checked(document, "the task", Task, _TASK, {"labels": list, "label_map": dict})
    tables = [{"name": one} if isinstance(one, str) else one for one in fields.pop("labels", [])]
    labels = [checked(one, f"label {n}", Label, _LABEL) for n, one in enumerate(tables, 1)]
    fields["examples"] = [
        checked(one, f"example {n}", Label, (), _EXAMPLE)
        for n, one in enumerate(fields.get("examples", []), 1)
    ]
    return Task(**fields), [Label(**label) for label in labels]


@transaction.atomic
def _save(task: Task, labels: list[Label]) -> Task:
    task.save()
    for label in labels:
        label.task = task
    Label.objects.bulk_create(labels)
    return task


def as_toml(task: Task) -> str:
    def values(row: Task | Label, names: tuple[str, ...]) -> Document:
        return {
            name: value for name in names if (value := getattr(row, name)) not in (None, "", [])
        }

    labels = [values(label, _LABEL) for label in task.labels.all()]
    return tomli_w.dumps(values(task, _TASK) | {"labels": labels}, multiline_strings=True)
