"""What each kind of training does. Torch is imported only once one begins."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from sensitivity.models import Task, Training

Report = Callable[[int, int], None]
Outcome = tuple[str, dict[str, float]]
"""The base model's revision, and the figures to show."""


@dataclass(frozen=True)
class Trainer:
    base_model: Callable[[Task], str]
    """What to start from, if the training names nothing."""
    train: Callable[[Training, Path, Report], Outcome]
    """Writes the model into an empty folder, and reports each step as (done, of how many)."""


def _train_sampler(training: Training, folder: Path, report: Report) -> Outcome:
    from sensitivity.backends.checkpoint import find_checkpoint
    from sensitivity.backends.sampler_training import fine_tune_sampler

    checkpoint = find_checkpoint(training.base_model, "", "sampler")
    tuned = fine_tune_sampler(
        checkpoint,
        [sentence.as_text for sentence in training.sentences.iterator()],
        folder,
        prefix=training.dataset.task.sampler_prefix,
        epochs=training.epochs,
        seed=training.seed,
        report=report,
    )
    return checkpoint.revision, asdict(tuned)


TRAINERS: dict[str, Trainer] = {
    Training.Kind.SAMPLER: Trainer(lambda task: task.sampler, _train_sampler),
}
