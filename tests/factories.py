"""Small studies for tests. All texts here are model-written."""

import secrets
from itertools import count

from annotate import arrival
from annotate.models import Pool, Study
from annotate.studies import create_study
from sensitivity.engine.text import Text
from sensitivity.models import Dataset, Sentence, Task

_numbers = count(1)


def make_dataset(texts=("a warm and funny film .",), task="sentiment", label=None, name=None):
    """Each text is a string, a pair of strings or a Text. All get one label."""
    task = Task.objects.get(name=task)
    label = task.labels.get(name=label) if label else task.labels.last()
    dataset = Dataset.objects.create(name=name or f"dataset-{next(_numbers)}", task=task)
    Sentence.objects.bulk_create(
        Sentence.from_text(_as_text(text), dataset=dataset, label=label) for text in texts
    )
    return dataset


def _as_text(text):
    if isinstance(text, Text):
        return text
    return Text.split(text) if isinstance(text, str) else Text.split(*text)


def reviews(number):
    return [f"review {n} is {'very ' * (n % 5)}warm and funny ." for n in range(number)]


def make_study(texts=("a warm and funny film .",), task="sentiment", label=None, **fields):
    if "dataset" not in fields:
        fields["dataset"] = make_dataset(texts, task, label)
    study = Study(**{"name": f"study-{next(_numbers)}", **fields})
    create_study(study)
    return study


def make_participant(study, pool=Pool.REAL):
    """Someone who stands at their first item. Their page is at `get_absolute_url()`."""
    return arrival.admit(study, pool, secrets.token_hex(16))
