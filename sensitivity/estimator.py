"""Put a task model, a sampler and settings together. Torch is imported only to load a model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from sensitivity.backends.task_models.function import FunctionTask, TaskFunction, function_scores
from sensitivity.backends.task_models.seen_texts import fold_folder, record_of
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.results import Estimate
from sensitivity.engine.sampling import Sampler
from sensitivity.engine.search import Scorer, estimate_texts
from sensitivity.engine.settings import DEFAULT_PRESET, Settings, preset_settings
from sensitivity.engine.shapes import Shape, hardened
from sensitivity.engine.text import Text

__all__ = [
    "DEFAULT_SAMPLER",
    "DEFAULT_TASK_MODEL",
    "Estimator",
    "ModelError",
    "Provenance",
    "TextError",
    "block_sensitivities",
    "block_sensitivity",
    "load_estimator",
    "load_task",
    "with_sampler",
]

DEFAULT_SAMPLER = "distilbert/distilroberta-base"
DEFAULT_TASK_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

WORDS_AT_ONCE = 640
"""Enough to fill the batches. Every scored neighbour of this much text is held in memory."""

ModelName = str | os.PathLike[str]
"""A Hugging Face name or a folder."""
TextInput = str | tuple[str, str] | Text


@dataclass(frozen=True)
class Provenance:
    """What the numbers depend on besides the settings. Empty for the caller's own code."""

    task_model_revision: str = ""
    sampler_revision: str = ""
    precision: str = ""
    device: str = ""
    label_map: dict[str, str] = field(default_factory=dict)
    """From each of the task model's labels to the task's."""


@dataclass(frozen=True)
class Estimator:
    task: Scorer
    sampler: Sampler
    settings: Settings
    provenance: Provenance

    def estimate(self, texts: Sequence[Text]) -> list[Estimate | TextError]:
        """One outcome per text, in order. A text that cannot be estimated gets its error."""
        return [
            outcome
            for group in _groups(texts)
            for outcome in estimate_texts(group, self.task, self.sampler, self.settings)
        ]


def _groups(texts: Sequence[Text]) -> Iterator[Sequence[Text]]:
    start = words = 0
    for stop, text in enumerate(texts, 1):
        words += len(text)
        if words >= WORDS_AT_ONCE or stop == len(texts):
            yield texts[start:stop]
            start, words = stop, 0


def load_estimator(
    *,
    task_model: ModelName | TaskFunction,
    sampler: ModelName | Sampler,
    settings: Settings,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    task_model_revision: str = "",
    sampler_revision: str = "",
) -> Estimator:
    """Load the models, or reuse them if they are loaded. Scores come in the order of `labels`."""
    task, provenance = load_task(
        task_model,
        labels=labels,
        label_map=label_map,
        revision=task_model_revision,
        precision=settings.precision,
    )
    return with_sampler(task, provenance, sampler, settings, sampler_revision)


def with_sampler(
    task: Scorer,
    provenance: Provenance,
    sampler: ModelName | Sampler,
    settings: Settings,
    sampler_revision: str = "",
) -> Estimator:
    if isinstance(sampler, str | os.PathLike):
        from sensitivity.backends import checkpoint
        from sensitivity.backends.samplers.subwords import load_sampler

        device, precision = _hardware(settings.precision)
        found = checkpoint.find_checkpoint(os.fspath(sampler), sampler_revision, "sampler")
        sampler = load_sampler(found, device, precision, settings)
        provenance = replace(
            provenance, sampler_revision=found.revision, precision=precision, device=device
        )
    elif not isinstance(sampler, Sampler):
        raise ModelError(
            "The sampler must be a Hugging Face name, a folder or an object with a `sample` method."
        )
    return Estimator(task, sampler, settings, provenance)


def load_task(
    task_model: ModelName | TaskFunction,
    *,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    revision: str = "",
    precision: str = "auto",
    shape: Shape = Shape(),  # noqa: B008 (frozen)
    fold: int = 0,
) -> tuple[Scorer, Provenance]:
    """The task model alone, as the function f. A cross-validated one has a model for each fold."""
    if isinstance(task_model, str | os.PathLike):
        from sensitivity.backends.checkpoint import find_checkpoint
        from sensitivity.backends.task_models.from_checkpoint import load_task_model

        device, precision = _hardware(precision)
        found = one = find_checkpoint(os.fspath(task_model), revision, "task model")
        if (record := record_of(found.name)) and record.folds:
            folder = fold_folder(Path(found.name), fold)
            one = find_checkpoint(str(folder), record.folds[fold], "task model")
        task, matches = load_task_model(one, labels, label_map or {}, shape, device, precision)
        provenance = Provenance(found.revision, "", precision, device, matches)
    else:
        task, provenance = _function_task(task_model, labels, label_map, shape), Provenance()
    return hardened(task) if shape.hard_labels else task, provenance


def _function_task(
    function: TaskFunction,
    labels: Sequence[str] | None,
    label_map: Mapping[str, str] | None,
    shape: Shape,
) -> Scorer:
    if not callable(function):
        raise ModelError("The task model must be a Hugging Face name, a folder or a function.")
    if label_map:
        raise ModelError("A function has no labels to map. Return its classes in the task's order.")
    if shape.scale:
        return partial(function_scores, function, shape.scale)
    return FunctionTask(function, None if labels is None else len(labels))


def _hardware(precision: str) -> tuple[str, str]:
    from sensitivity.backends import hardware

    device = hardware.best_device()
    return device, hardware.resolve_precision(precision, device)


def block_sensitivities(
    texts: Iterable[TextInput],
    *,
    task_model: ModelName | TaskFunction = DEFAULT_TASK_MODEL,
    sampler: ModelName | Sampler = DEFAULT_SAMPLER,
    preset: str = DEFAULT_PRESET,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    **settings: Any,
) -> list[Estimate]:
    """Estimate many texts in shared batches. Further keywords, such as `seed`, change the preset.

    If any text cannot be estimated, the TextError's `outcomes` keep the estimates of the others.
    """
    if isinstance(texts, str):
        raise TextError("Give a list of texts, or call block_sensitivity for a single one.")
    parsed = [_as_text(text) for text in texts]
    outcomes = load_estimator(
        task_model=task_model,
        sampler=sampler,
        settings=preset_settings(preset, **settings),
        labels=labels,
        label_map=label_map,
    ).estimate(parsed)
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, TextError):
            error = TextError(f"Text {index}: {outcome}" if len(parsed) > 1 else str(outcome))
            error.outcomes = outcomes
            raise error from outcome
    return [outcome for outcome in outcomes if isinstance(outcome, Estimate)]


def block_sensitivity(text: TextInput, **options: Any) -> Estimate:
    """Estimate one text, or one pair as a 2-tuple, with the options of `block_sensitivities`."""
    return block_sensitivities([text], **options)[0]


def _as_text(text: object) -> Text:
    match text:
        case Text():
            return text
        case str():
            return Text.split(text)
        case (str() as first, str() as second):
            return Text.split(first, second)
    raise TextError(f"A text is a string or a pair of strings, not {text!r:.80}.")
