"""Starting, stopping and resuming estimation runs."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Count

from sensitivity.engine.settings import DEFAULT_PRESET, preset_settings
from sensitivity.errors import FlipwiseError
from sensitivity.jobs import claims
from sensitivity.models import Dataset, Estimate, Run
from sensitivity.runs import scheduling
from sensitivity.tasks.folders import locate_model, training_record
from sensitivity.tasks.named_models import function_path
from sensitivity.validation import validate


def plan_run(
    dataset: Dataset,
    *,
    preset: str = DEFAULT_PRESET,
    sampler: str = "",
    task_model: str = "",
    label_map: Mapping[str, str] | None = None,
    **settings: Any,
) -> Run:
    """An unsaved run, with the task's defaults for whatever is not given, or is None."""
    task = dataset.task
    task_model = task_model or task.task_model
    if not task_model:
        raise FlipwiseError(f"The task “{task}” has no default model. Name a task model.")
    if not dataset.sentences.exists():
        raise FlipwiseError(f"The data set “{dataset}” has no sentences.")
    function_path(task_model)  # refuses one that is not registered
    defaults = {"prefix": task.sampler_prefix, "window": task.window}
    given = {name: value for name, value in settings.items() if value is not None}
    run = Run(
        dataset=dataset,
        preset=preset,
        settings=asdict(preset_settings(preset, **defaults | given)),
        sampler=locate_model(sampler or task.sampler),
        task_model=locate_model(task_model),
        # The task's map describes its default model. On another model it could swap labels.
        label_map=label_map or (task.label_map if task_model == task.task_model else {}),
    )
    validate(run)
    if len(trained_on(run)) == dataset.sentences.count():
        raise FlipwiseError(
            f"The task model was trained on every sentence of “{dataset}”. Estimate other "
            "sentences, or train it with cross-validation."
        )
    return run


def trained_on(run: Run) -> set[int]:
    """The ids of the sentences that the run's task model has seen, and so must not judge."""
    if not (record := training_record(run.task_model)) or record.folds:
        return set()
    sentences = run.dataset.sentences.defer("extra").iterator()
    return {sentence.pk for sentence in sentences if record.fold_for(sentence.as_text) is None}


def _sentence_ids(run: Run, limit: int | None) -> list[int]:
    seen = trained_on(run)
    return [pk for pk in run.dataset.sentences.values_list("pk", flat=True) if pk not in seen][
        :limit
    ]


@transaction.atomic
def start_run(run: Run, *, limit: int | None = None, on_workers: bool = True) -> Run:
    """Save a planned run over the data set's first `limit` sentences."""
    run.on_workers = on_workers
    run.save()
    Estimate.objects.bulk_create(
        (Estimate(run=run, sentence_id=pk) for pk in _sentence_ids(run, limit)), batch_size=2000
    )
    scheduling.advance(run)
    return run


def unfinished_twin(plan: Run, limit: int | None) -> Run | None:
    """An earlier run that was to do exactly what `plan` would, and did not get to the end."""
    same = ("preset", "settings", "sampler", "task_model", "label_map")
    unfinished = plan.dataset.runs.exclude(state=Run.State.FINISHED)
    size = len(_sentence_ids(plan, limit))
    for run in unfinished.annotate(size=Count("estimates")).filter(size=size).order_by("-pk"):
        if all(getattr(run, field) == getattr(plan, field) for field in same):
            return run
    return None


@transaction.atomic
def stop_run(run: Run, error: str = "") -> None:
    """Keep what is done, and leave the rest waiting."""
    Run.objects.filter(pk=run.pk, state=Run.State.ACTIVE).update(
        state=Run.State.STOPPED, error=error
    )
    claims.release(run.estimates.all())
    run.refresh_from_db()


@transaction.atomic
def resume_run(run: Run, *, on_workers: bool = True) -> None:
    """Go on with whatever has no estimate yet, failed sentences included."""
    run.state, run.error, run.on_workers = Run.State.ACTIVE, "", on_workers
    run.save(update_fields=["state", "error", "on_workers"])
    claims.release(run.estimates.all())
    claims.retry_failed(run.estimates.all())
    scheduling.advance(run)
