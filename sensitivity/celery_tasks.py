"""This app's Celery tasks."""

from typing import Any

from celery import shared_task
from celery.signals import worker_ready

from sensitivity.jobs import workers
from sensitivity.models import Run
from sensitivity.runs import scheduling, worker
from sensitivity.training import lifecycle


@shared_task(name=scheduling.ESTIMATE_JOB)
def estimate_sentences(run_id: int, estimate_ids: list[int]) -> None:
    if run := Run.objects.filter(pk=run_id, state=Run.State.ACTIVE).first():
        worker.work_on(run, estimate_ids)
        scheduling.advance(run)


@shared_task(name=lifecycle.TRAIN_JOB)
def train(training_id: int) -> None:
    lifecycle.work_on(training_id)


@worker_ready.connect
def announce_worker(sender: Any, **_: Any) -> None:
    workers.keep_announcing(sender.hostname)
