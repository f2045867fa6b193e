"""What the task model makes of each rewrite. It is evidence for the researcher, and no more."""

from django.db.models import QuerySet

from annotate.design.items import run_for
from annotate.models import Item, Rewrite, Study
from sensitivity.engine.search import Task
from sensitivity.errors import FlipwiseError
from sensitivity.estimator import TextError, load_task
from sensitivity.models.tasks import likeliest

BATCH = 200


def unscored(study: Study) -> QuerySet[Rewrite]:
    return Rewrite.objects.filter(
        assignment__participant__study=study, assignment__item__role=Item.Role.MAIN, scored_by=""
    )


def score_rewrites(study: Study) -> None:
    """Score one batch, with the model of the study's run, or else of its task."""
    rewrites = list(unscored(study).select_related("assignment__item__label")[:BATCH])
    if not rewrites:
        return
    if (run := run_for(study)) and run.imported:
        run = None
    source = run or study.dataset.task
    if not source.task_model:
        raise FlipwiseError("The task has no model, so rewrites are not scored.")
    labels = list(study.dataset.task.labels.all())
    task, provenance = load_task(
        source.task_model,
        labels=[label.name for label in labels],
        label_map=source.label_map,
        revision=run.task_model_revision if run else "",
    )
    for rewrite, scores in zip(rewrites, _scores(task, rewrites), strict=True):
        rewrite.scored_by = f"{source.task_model}@{provenance.task_model_revision}"
        if scores and (shown := rewrite.assignment.item.label):
            rewrite.prediction = likeliest(labels, scores).name
            rewrite.flips_model = shown.is_flipped_by(rewrite.prediction)
    Rewrite.objects.bulk_update(rewrites, ["scored_by", "prediction", "flips_model"])


def _scores(task: Task, rewrites: list[Rewrite]) -> list[list[float]]:
    """A text that is too long for the model gets no scores, and holds up no other."""
    try:
        return [row.tolist() for row in task([rewrite.strings for rewrite in rewrites])]
    except TextError:
        if len(rewrites) == 1:
            return [[]]
        return [_scores(task, [rewrite])[0] for rewrite in rewrites]
