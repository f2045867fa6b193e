"""The estimator as one call on plain strings. `docs/library.md` is its manual."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sensitivity.backends.prompts.prompt import Example, Prompt
from sensitivity.backends.prompts.prompting import Prompting
from sensitivity.backends.prompts.wording import default_template
from sensitivity.backends.task_models.function import TaskFunction
from sensitivity.engine.corpus import FEWEST_TEXTS
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.engine.languages import alphabet_of, is_english, is_language
from sensitivity.engine.results import Estimate
from sensitivity.engine.sampling import Sampler
from sensitivity.engine.settings import DEFAULT_PRESET, SettingsError, preset_name, preset_settings
from sensitivity.engine.text import Text
from sensitivity.estimator import (
    DEFAULT_SAMPLER,
    DEFAULT_TASK_MODEL,
    ModelName,
    load_estimator,
    load_scout,
    prompted_name,
    require_adaptive,
    sampler_for,
)

TextInput = str | tuple[str, str] | Text


def block_sensitivities(
    texts: Iterable[TextInput],
    *,
    task_model: ModelName | TaskFunction = DEFAULT_TASK_MODEL,
    sampler: ModelName | Sampler = DEFAULT_SAMPLER,
    language: str = "",
    preset: str = DEFAULT_PRESET,
    labels: Sequence[str] | None = None,
    label_map: Mapping[str, str] | None = None,
    prompt: str = "",
    answers: Mapping[str, str] | None = None,
    examples: Iterable[tuple[TextInput, str]] = (),
    scout: ModelName | TaskFunction | None = None,
    corpus: Iterable[TextInput] | None = None,
    **settings: Any,
) -> list[Estimate]:
    """Estimate many texts in shared batches. Further keywords, such as `seed`, change the preset.

    If any text cannot be estimated, the TextError's `outcomes` keep the estimates of the others.
    """
    if isinstance(texts, str):
        raise TextError("Give a list of texts, or call block_sensitivity for a single one.")
    if isinstance(corpus, str):
        raise TextError("The corpus is a list of texts.")
    if language != "" and not is_language(language):
        raise SettingsError(f"language must be a code such as de, pt-BR or zh, not {language!r}.")
    parsed = [_as_text(text) for text in texts]
    question = None
    if prompted_name(task_model) or prompted_name(scout):
        question = _question(parsed, labels or (), prompt, answers or {}, examples)
    elif prompt or answers or examples:
        raise ModelError("Only a task model named prompt:NAME or endpoint:NAME reads a prompt.")
    elif task_model == DEFAULT_TASK_MODEL and any(len(text.segments) > 1 for text in parsed):
        warnings.warn(
            "The default task model judges the sentiment of single texts, so its figures for a "
            "pair say nothing about a task on pairs. Name a `task_model`.",
            stacklevel=2,
        )
    if task_model == DEFAULT_TASK_MODEL and not is_english(language):
        warnings.warn(
            "The default task model knows only English. Name a `task_model`.", stacklevel=2
        )
    preset = preset_name(preset, is_new_call=scout is not None or corpus is not None)
    chosen = preset_settings(preset, **{"alphabet": alphabet_of(language)} | settings)
    others = [] if corpus is None else [_as_text(text) for text in corpus]
    if corpus is not None and len(others) <= FEWEST_TEXTS:
        raise TextError(f"A corpus needs more than {FEWEST_TEXTS} texts, and has {len(others)}.")
    require_adaptive(chosen, scout=scout, corpus=others)
    estimator = load_estimator(
        task_model=task_model,
        sampler=sampler_for(language, sampler),
        settings=chosen,
        labels=labels,
        label_map=label_map,
        prompting=Prompting(question),
    )
    if scout is not None:
        scouting, _ = load_scout(
            scout, labels=labels, precision=chosen.precision, prompting=Prompting(question)
        )
        estimator = replace(estimator, scout=scouting)
    outcomes = replace(estimator, corpus=others).estimate(parsed)
    for remark in estimator.replies.remarks():
        warnings.warn(remark.removeprefix("Warning: "), stacklevel=2)
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, TextError):
            error = TextError(f"Text {index}: {outcome}" if len(parsed) > 1 else str(outcome))
            error.outcomes = outcomes
            raise error from outcome
    return [outcome for outcome in outcomes if isinstance(outcome, Estimate)]


def block_sensitivity(text: TextInput, **options: Any) -> Estimate:
    """Estimate one text, or one pair as a 2-tuple, with the options of `block_sensitivities`."""
    return block_sensitivities([text], **options)[0]


def _question(
    texts: Sequence[Text],
    labels: Sequence[str],
    template: str,
    answers: Mapping[str, str],
    examples: Iterable[tuple[TextInput, str]],
) -> Prompt:
    if not labels or isinstance(labels, str):
        raise ModelError("A prompted task model needs the task's `labels`, as a list.")
    given = [(_as_text(text).written(), label) for text, label in examples]
    if unknown := {*answers, *(label for _, label in given)} - set(labels):
        raise ModelError(f"{min(unknown)!r} is not one of the labels: {', '.join(labels)}.")
    spelt = {label: answers.get(label, label) for label in labels}
    pairs = any(len(text.segments) > 1 for text in texts)
    segments = ("First text", "Second text") if pairs else ("",)
    template = template or default_template(dict.fromkeys(spelt.values(), ""), segments)
    shown = tuple(Example(strings, spelt[label]) for strings, label in given)
    return Prompt(template, tuple(spelt[label] for label in labels), shown)


def _as_text(text: object) -> Text:
    match text:
        case Text():
            return text
        case str():
            return Text.split(text)
        case (str() as first, str() as second):
            return Text.split(first, second)
    raise TextError(f"A text is a string or a pair of strings, not {text!r:.80}.")
