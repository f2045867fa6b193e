"""The task model that a run or a task names, and what it says about stored texts."""

import hashlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from sensitivity import estimator
from sensitivity.backends.task_models.function import TaskFunction
from sensitivity.engine import search
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.sampling import Strings
from sensitivity.engine.text import Text
from sensitivity.models import Task
from sensitivity.tasks.folders import locate_model, training_record

FUNCTION = "function:"
_BATCH = 200


def function_path(model: str) -> str | None:
    """Where a registered function lives. A form or a file can only choose among those."""
    if not model.startswith(FUNCTION):
        return None
    entries = (entry.partition("=") for entry in settings.TASK_FUNCTIONS.split(","))
    known = {name.strip(): path.strip() for name, _, path in entries if path.strip()}
    if (name := model.removeprefix(FUNCTION)) not in known:
        choices = f"Choose from: {', '.join(known)}." if known else "There are none."
        raise ModelError(
            f"No function “{name}” is registered in FLIPWISE_TASK_FUNCTIONS. {choices}"
        )
    return known[name]


def _load_function(path: str, revision: str) -> tuple[TaskFunction, str]:
    """The function, and as its revision a hash of its name and its module's source."""
    try:
        function = import_string(path)
    except Exception as error:  # the researcher's module may raise anything
        raise ModelError(f"The task function {path} could not be imported: {error}") from error
    digest = hashlib.sha256(path.encode())
    with suppress(OSError, TypeError):  # a compiled module has no source
        digest.update(Path(inspect.getfile(sys.modules[path.rpartition(".")[0]])).read_bytes())
    found = digest.hexdigest()[:40]
    if revision and revision != found:
        raise ModelError(f"The module of the task function {path} has changed. Start a new run.")
    return function, found


def load(
    task: Task,
    model: str,
    label_map: dict[str, str],
    *,
    revision: str = "",
    precision: str = "auto",
    fold: int = 0,
) -> tuple[search.Scorer, estimator.Provenance]:
    """f, with the scores in the order of the task's labels."""
    source: str | TaskFunction = locate_model(model)
    if path := function_path(model):
        source, revision = _load_function(path, revision)
    f, provenance = estimator.load_task(
        source,
        labels=[label.name for label in task.labels.all()],
        label_map=label_map,
        revision=revision,
        precision=precision,
        shape=task.shape,
        fold=fold,
    )
    return f, replace(provenance, task_model_revision=revision) if path else provenance


def by_fold(model: str, texts: Sequence[Text]) -> dict[int | None, list[int]]:
    """The texts' indices by the fold whose model has not seen them. Seen ones are under None."""
    record, groups = training_record(model), defaultdict(list)
    for index, text in enumerate(texts):
        groups[record.fold_for(text) if record else 0].append(index)
    return groups


def scores_of(f: search.Scorer, texts: Sequence[Strings]) -> list[list[float]]:
    """A text that is too long for the model gets no scores, and holds up no other."""
    if len(texts) > _BATCH:
        starts = range(0, len(texts), _BATCH)
        return [row for start in starts for row in scores_of(f, texts[start : start + _BATCH])]
    try:
        return [row.tolist() for row in f(texts)] if texts else []
    except TextError:
        return [scores_of(f, [text])[0] for text in texts] if len(texts) > 1 else [[]]
