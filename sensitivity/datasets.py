"""Putting a file's sentences into a data set."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db import transaction

from sensitivity.errors import FlipwiseError
from sensitivity.importing.options import ReadOptions
from sensitivity.importing.questions import read_questions
from sensitivity.importing.results import Problem, Reading, Record
from sensitivity.models import Dataset, Sentence, Task
from sensitivity.validation import validate

_CHUNK = 2000


@dataclass
class ImportPlan:
    """What importing a reading would do. Each row of the file is in exactly one of the lists."""

    new: list[Record] = field(default_factory=list)
    present: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_for(task: Task, data: bytes, filename: str, options: ReadOptions) -> Reading:
    labels = {label.name: label.spellings for label in task.labels.all()}
    return read_questions(
        data, filename, labels=labels, pair=task.is_pair, shape=task.shape, options=options
    )


def dataset_for(name: str, task: Task) -> Dataset:
    """The data set of that name, or an unsaved new one."""
    dataset = Dataset.objects.filter(name=name).first() or Dataset(name=name, task=task)
    if dataset.task != task:
        raise FlipwiseError(f"The data set “{name}” exists, and its task is “{dataset.task}”.")
    validate(dataset)
    return dataset


def plan_import(dataset: Dataset, reading: Reading) -> ImportPlan:
    """Each stored sentence accounts for one equal row, so repeats within a file are kept."""
    stored: defaultdict[tuple[object, ...], list[str | None]] = defaultdict(list)
    if dataset.pk:
        columns = ("label__name", "marks", "source_id", "split", "text", "text_pair")
        for label, marks, *key in dataset.sentences.values_list(*columns).iterator(_CHUNK):
            stored[tuple(map(tuple, marks)), *key].append(label)
    plan = ImportPlan(problems=list(reading.problems))
    for record in reading.records:
        labels = stored.get(
            (record.text.marks, record.source_id, record.split, *record.text.strings, "")[:5]
        )
        if not labels:
            plan.new.append(record)
        elif record.label in labels:
            labels.remove(record.label)
            plan.present.append(record)
        else:
            label = f"the label “{labels[0]}”" if labels[0] else "no label"
            message = f"The data set already has this text, with {label}."
            plan.problems.append(Problem(record.line, message))
    plan.problems.sort()
    return plan


@transaction.atomic
def import_sentences(dataset: Dataset, reading: Reading, *, skip_bad: bool = False) -> ImportPlan:
    """Add the sentences that the data set lacks: all of them, or none if some rows are bad."""
    if dataset.pk:
        Dataset.objects.select_for_update(no_key=True).get(pk=dataset.pk)  # one import at a time
    plan = plan_import(dataset, reading)
    if (plan.problems and not skip_bad) or not plan.new:
        return ImportPlan(present=plan.present, problems=plan.problems)
    if not dataset.pk:
        dataset.save()
    labels = {label.name: label for label in dataset.task.labels.all()}
    for start in range(0, len(plan.new), _CHUNK):
        Sentence.objects.bulk_create(
            Sentence.from_text(
                record.text,
                dataset=dataset,
                label=labels[record.label] if record.label else None,
                score=record.score,
                source_id=record.source_id,
                split=record.split,
                extra=record.extra,
            )
            for record in plan.new[start : start + _CHUNK]
        )
    return plan
