"""Tell from a checkpoint and a task's shape what kind of task model it is, and load it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from sensitivity.backends.checkpoint import Checkpoint, load_config
from sensitivity.backends.task_models.baselines import DESIGN_FILE, load_baseline
from sensitivity.backends.task_models.classifier import (
    classifier_task,
    is_trained_for,
    load_classifier,
)
from sensitivity.backends.task_models.continuations import load_continuer
from sensitivity.engine.labels import relabelled
from sensitivity.engine.oracle import Scorer
from sensitivity.engine.shapes import Shape


def load_task_model(
    checkpoint: Checkpoint,
    labels: Sequence[str] | None,
    label_map: Mapping[str, str],
    shape: Shape,
    device: str,
    precision: str,
) -> tuple[Scorer, dict[str, str]]:
    """f, and the task's label for each of the model's."""
    if Path(checkpoint.name, DESIGN_FILE).is_file():
        baseline = load_baseline(checkpoint, device)
        return relabelled(baseline.probabilities, baseline.design.labels, labels, label_map)
    if shape.continuations and not is_trained_for(load_config(checkpoint), "Classification"):
        return partial(load_continuer(checkpoint, device).choose, labels or ()), {}
    model = load_classifier(checkpoint, device, precision, shape.marks)
    return classifier_task(model, labels, label_map, shape)
