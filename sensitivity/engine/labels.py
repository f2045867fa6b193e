"""Match a model's labels to a task's, by name or by an explicit map, and never by position."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from sensitivity.engine.errors import ModelError
from sensitivity.engine.label_names import plain_label
from sensitivity.engine.oracle import Scorer
from sensitivity.engine.sampling import Strings
from sensitivity.engine.variance import Scores


def relabelled(
    probabilities: Callable[[Sequence[Strings]], Scores],
    model_labels: Sequence[str],
    labels: Sequence[str] | None,
    label_map: Mapping[str, str],
) -> tuple[Scorer, dict[str, str]]:
    """f = 2p - 1 for each task label, where p sums the model labels that stand for it."""
    if labels is None:
        labels = list(dict.fromkeys(label_map.values())) or model_labels
    matches = match_labels(model_labels, labels, label_map)
    stands_for = np.array([[matches[own] == label for label in labels] for own in model_labels])
    return lambda texts: np.clip(2 * probabilities(texts) @ stands_for - 1, -1, 1), matches


def match_labels(
    model_labels: Sequence[str], labels: Sequence[str], label_map: Mapping[str, str]
) -> dict[str, str]:
    """The task label for each model label: the one `label_map` names, or else its namesake.

    Entries for labels that the model lacks are unused, so one map can serve several models.
    """
    own = _by_name(model_labels, "The task model's labels")
    wanted = _by_name(labels, "The task's labels")
    mapped = _by_name(label_map, "The label map's keys")
    if len(labels) < 2:
        raise ModelError(f"A task needs at least two labels, but this one has {len(labels)}.")
    sides = f"The model's labels are {_listed(model_labels)}; the task's are {_listed(labels)}."
    matches = {}
    for name, model_label in own.items():
        target = label_map[mapped[name]] if name in mapped else model_label
        if plain_label(target) in wanted:
            matches[model_label] = wanted[plain_label(target)]
        elif name in mapped:
            raise ModelError(
                f"The label map sends {model_label!r} to {target!r}, "
                f"which is not a label of the task. {sides}"
            )
        else:
            raise ModelError(
                f"The task model's label {model_label!r} matches no label of the task. {sides} "
                "Give a label map from the model's labels to the task's."
            )
    if unreached := [label for label in labels if label not in matches.values()]:
        raise ModelError(f"No label of the task model stands for {_listed(unreached)}. {sides}")
    return matches


def _by_name(labels: Iterable[str], whose: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for label in labels:
        if (name := plain_label(label)) in names:
            raise ModelError(f"{whose} {names[name]!r} and {label!r} cannot be told apart.")
        names[name] = label
    return names


def _listed(labels: Iterable[str]) -> str:
    return ", ".join(map(repr, labels))
