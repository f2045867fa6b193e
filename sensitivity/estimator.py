"""Put a task model, a sampler and settings together. Torch is imported only to load a model."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sensitivity.backends import memory, names
from sensitivity.backends.prompts.chat import ChatModel
from sensitivity.backends.prompts.prompting import Prompting
from sensitivity.backends.prompts.sampler import PromptedSampler
from sensitivity.backends.prompts.task_model import PromptedTaskModel, ReplyCounts
from sensitivity.backends.task_models.function import FunctionTask, TaskFunction, function_scores
from sensitivity.backends.task_models.seen_texts import fold_folder, record_of
from sensitivity.engine.corpus import WithCorpus
from sensitivity.engine.errors import ModelError as ModelError
from sensitivity.engine.errors import TextError as TextError
from sensitivity.engine.languages import is_english
from sensitivity.engine.oracle import Scorer
from sensitivity.engine.results import Estimate
from sensitivity.engine.sampling import Sampler
from sensitivity.engine.search import estimate_texts
from sensitivity.engine.settings import RECOMMENDED_PRESET, Settings, SettingsError
from sensitivity.engine.shapes import Shape, hardened
from sensitivity.engine.text import Text
from sensitivity.errors import reason
from sensitivity.outages import is_outage

logger = logging.getLogger(__name__)

DEFAULT_SAMPLER = "distilbert/distilroberta-base"
MULTILINGUAL_SAMPLER = "FacebookAI/xlm-roberta-base"
DEFAULT_TASK_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

WORDS_AT_ONCE = 640
"""Enough to fill the batches. Every scored neighbour of this much text is held in memory."""

ModelName = str | os.PathLike[str]
"""A Hugging Face name or a folder, or one of the other forms in `backends.names`."""
_Sampler = TypeVar("_Sampler", bound=ModelName | Sampler)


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
    replies: ReplyCounts = field(default_factory=ReplyCounts)
    """Those of a prompted task model, so far."""
    scout: Scorer | None = None
    """A cheaper model, which chooses the subsets that the task model measures."""
    corpus: Sequence[Text] = ()
    """Texts of the same kind, which serve as the neighbours of a whole text."""

    def __post_init__(self) -> None:
        require_adaptive(self.settings, scout=self.scout, corpus=self.corpus)

    def estimate(self, texts: Sequence[Text]) -> list[Estimate | TextError]:
        """One outcome per text, in order. A text that cannot be estimated gets its error."""
        sampler = WithCorpus(self.sampler, self.corpus) if self.corpus else self.sampler
        outcomes = []
        for group in in_groups(texts):
            outcomes += estimate_texts(group, self.task, sampler, self.settings, self.scout)
            memory.hand_back()
        return outcomes

    def estimate_each(
        self, texts: Sequence[Text], is_passing: Callable[[Exception], bool] = is_outage
    ) -> list[Estimate | TextError]:
        """Whatever else goes wrong with one text, the others get their estimates.

        An unusable model and a passing failure concern every text, and are raised.
        """
        try:
            return self.estimate(texts)
        except Exception as error:
            if isinstance(error, ModelError) or is_passing(error):
                raise
            if len(texts) == 1:
                logger.exception("A text could not be estimated")
                return [TextError(reason(error))]
        return [outcome for text in texts for outcome in self.estimate_each([text], is_passing)]


def require_adaptive(settings: Settings, **given: object) -> None:
    for name, value in given.items():
        if value and not settings.is_adaptive:
            raise SettingsError(f"A {name} needs the preset {RECOMMENDED_PRESET!r}.")


def in_groups(texts: Sequence[Text], size: int = WORDS_AT_ONCE) -> Iterator[Sequence[Text]]:
    start = words = 0
    for stop, text in enumerate(texts, 1):
        words += len(text)
        if words >= size or stop == len(texts):
            yield texts[start:stop]
            start, words = stop, 0


def sampler_for(language: str, sampler: _Sampler) -> _Sampler | str:
    """The given one, unless that is the built-in default, which follows the language."""
    foreign = sampler == DEFAULT_SAMPLER and not is_english(language)
    return MULTILINGUAL_SAMPLER if foreign else sampler


# Released for outside programs. Flipwise itself does not call it.
def load_estimator(
    *,
    task_model: ModelName | TaskFunction,
    sampler: ModelName | Sampler,
    settings: Settings,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    task_model_revision: str = "",
    sampler_revision: str = "",
    prompting: Prompting | None = None,
) -> Estimator:
    """Load the models, or reuse them if they are loaded. Scores come in the order of `labels`."""
    prompting = prompting or Prompting()
    task, provenance = load_task(
        task_model,
        labels=labels,
        label_map=label_map,
        revision=task_model_revision,
        precision=settings.precision,
        prompting=prompting,
    )
    return with_sampler(task, provenance, sampler, settings, sampler_revision, prompting)


def with_sampler(
    task: Scorer,
    provenance: Provenance,
    sampler: ModelName | Sampler,
    settings: Settings,
    sampler_revision: str = "",
    prompting: Prompting | None = None,
    device: str = "",
) -> Estimator:
    prompting = prompting or Prompting()
    if name := prompted_name(sampler):
        model, revision, hardware = _chat_model(
            name, sampler_revision, settings.precision, device, "sampler", prompting
        )
        sampler = PromptedSampler(model, prompting.fill, settings.prefix)
        provenance = replace(provenance, sampler_revision=revision, **hardware)
    elif isinstance(sampler, str | os.PathLike):
        from sensitivity.backends import checkpoint
        from sensitivity.backends.samplers.subwords import load_sampler

        device, precision = _hardware(settings.precision, device)
        found = checkpoint.find_checkpoint(os.fspath(sampler), sampler_revision, "sampler")
        sampler = load_sampler(found, device, precision, settings)
        provenance = replace(
            provenance, sampler_revision=found.revision, precision=precision, device=device
        )
    elif not isinstance(sampler, Sampler):
        raise ModelError(
            "The sampler must be a Hugging Face name, a folder or an object with a `sample` method."
        )
    return Estimator(task, sampler, settings, provenance, prompting.replies)


def load_task(
    task_model: ModelName | TaskFunction,
    *,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    revision: str = "",
    precision: str = "auto",
    shape: Shape = Shape(),  # noqa: B008 (frozen)
    fold: int = 0,
    prompting: Prompting | None = None,
    device: str = "",
) -> tuple[Scorer, Provenance]:
    """The task model alone, as the function f. A cross-validated one has a model for each fold."""
    task: Scorer
    if name := prompted_name(task_model):
        if not (prompting and prompting.question):
            raise ModelError("A prompted task model needs the task's `labels`.")
        if label_map:
            raise ModelError("A prompted model has no labels to map. Give it `answers` instead.")
        model, revision, hardware = _chat_model(
            name, revision, precision, device, "task model", prompting
        )
        task = PromptedTaskModel(model, prompting.question, prompting.replies, bool(shape.scale))
        provenance = replace(Provenance(revision), **hardware)
    elif isinstance(task_model, str | os.PathLike):
        from sensitivity.backends.checkpoint import find_checkpoint
        from sensitivity.backends.task_models.from_checkpoint import load_task_model

        device, precision = _hardware(precision, device)
        found = one = find_checkpoint(os.fspath(task_model), revision, "task model")
        if (record := record_of(found.name)) and record.folds:
            folder = fold_folder(Path(found.name), fold)
            one = find_checkpoint(str(folder), record.folds[fold], "task model")
        task, matches = load_task_model(one, labels, label_map or {}, shape, device, precision)
        provenance = Provenance(found.revision, "", precision, device, matches)
    else:
        task, provenance = _function_task(task_model, labels, label_map, shape), Provenance()
    return hardened(task) if shape.hard_labels else task, provenance


def load_scout(
    scout: ModelName | TaskFunction,
    *,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    shape: Shape = Shape(),  # noqa: B008 (frozen)
    **options: Any,
) -> tuple[Scorer, Provenance]:
    """As `load_task`. Only its own margins are read, so a classifier's labels need not match."""
    has_own_labels = not (label_map or shape.continuations or shape.scale or prompted_name(scout))
    try:
        return load_task(
            scout,
            labels=None if has_own_labels else labels,
            label_map=label_map,
            shape=replace(shape, hard_labels=False),
            **options,
        )
    except ModelError as error:
        raise type(error)(f"The scout cannot be used. {error}") from error


def prompted_name(model: object) -> names.ModelName | None:
    if not isinstance(model, str):
        return None
    name = names.ModelName.of(model)
    if name.source == names.Source.FUNCTION:
        raise ModelError(f"In the library, pass your own code itself, and not the name {model!r}.")
    return name if name.is_prompted else None


def _chat_model(
    name: names.ModelName,
    revision: str,
    precision: str,
    device: str,
    role: str,
    prompting: Prompting,
) -> tuple[ChatModel, str, dict[str, Any]]:
    """The model, its revision, and where it runs if that is here."""
    if name.source == names.Source.ENDPOINT:
        from sensitivity.backends.endpoints.chat import connect

        return *connect(name.rest, revision, prompting.book), {}
    from sensitivity.backends.checkpoint import find_checkpoint
    from sensitivity.backends.local_chat.loading import load_chat_model

    device, precision = _hardware(precision, device)
    found = find_checkpoint(name.rest, revision, role)
    hardware = {"device": device, "precision": precision}
    return load_chat_model(found, device, precision), found.revision, hardware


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


def _hardware(precision: str, device: str) -> tuple[str, str]:
    from sensitivity.backends import hardware

    device = hardware.best_device(device)
    return device, hardware.resolve_precision(precision, device)
