"""Starting, stopping and doing trainings. `sensitivity.trainers` has what each kind does."""

import logging
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from sensitivity import claims
from sensitivity.errors import FlipwiseError
from sensitivity.models import Training
from sensitivity.queueing import hint
from sensitivity.runs import locate_model
from sensitivity.trainers import TRAINERS
from sensitivity.validation import validate

logger = logging.getLogger(__name__)
State = Training.State

TRAIN_JOB = "sensitivity.train"


class _ClaimLost(Exception):
    """The training was stopped, or given to another worker."""


def plan_training(training: Training) -> None:
    """Check an unsaved training, and fill in its defaults."""
    validate(training)
    default = TRAINERS[training.kind].base_model(training.dataset.task)
    training.base_model = locate_model(training.base_model or default)
    if not training.sentences.exists():
        where = f" in the split “{training.split}”" if training.split else ""
        raise FlipwiseError(f"The data set “{training.dataset}” has no sentences{where}.")


@transaction.atomic
def start_training(training: Training, *, on_workers: bool = True) -> None:
    training.on_workers = on_workers
    training.save()
    _queue_waiting()


def stop_trainings(trainings: QuerySet[Training]) -> None:
    """Each worker notices at its next step."""
    claims.fail(trainings.exclude(state__in=(State.DONE, State.FAILED)), "It was stopped.")


@transaction.atomic
def retry_trainings(trainings: QuerySet[Training]) -> None:
    """Begin failed ones again, on the workers."""
    trainings.filter(state=State.FAILED).update(on_workers=True, steps_done=0)
    claims.retry_failed(trainings)
    _queue_waiting()


def sweep() -> None:
    abandoned = claims.silent(Training.objects.filter(on_workers=False))
    claims.fail(abandoned, "The command that was running it has ended.")
    claims.recover(Training.objects.filter(on_workers=True))
    _queue_waiting()


def _queue_waiting() -> None:
    waiting = Training.objects.filter(state=State.WAITING, on_workers=True)
    for pk in waiting.values_list("pk", flat=True):
        if claims.mark_queued(waiting.filter(pk=pk)):
            hint(TRAIN_JOB, pk)


def work_on(training_id: int, watch: Callable[[int, int], None] | None = None) -> None:
    """Do the training from its beginning, unless somebody else has taken it."""
    mine = claims.take(Training.objects.filter(pk=training_id))
    if not (training := mine.first()):
        return
    # A folder for each attempt, since a worker that was taken for dead may still be writing.
    output = f"models/{training.kind}-{training.pk}-{secrets.token_hex(4)}"
    folder = Path(settings.DATA_DIR, output)

    def report(done: int, steps: int) -> None:
        if not mine.update(steps_done=done, steps=steps):
            raise _ClaimLost
        if watch:
            watch(done, steps)

    kept = False
    try:
        with claims.heartbeat(mine):
            folder.mkdir(parents=True)
            revision, results = TRAINERS[training.kind].train(training, folder, report)
        done = {"output": output, "base_revision": revision, "results": results}
        kept = bool(mine.update(state=State.DONE, claim=None, **done))
    except _ClaimLost:
        pass
    except FlipwiseError as error:
        claims.fail(mine, str(error))
    except Exception as error:
        logger.exception("A training failed")
        claims.fail(mine, f"{type(error).__name__}: {error}")
    finally:
        if not kept:
            shutil.rmtree(folder, ignore_errors=True)
