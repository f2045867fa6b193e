"""What the task model makes of each rewrite. It is evidence for the researcher, and no more."""

from django.db.models import QuerySet

from annotate.design.items import run_for
from annotate.models import Item, Rewrite, Study
from sensitivity.errors import FlipwiseError
from sensitivity.models.tasks import likeliest
from sensitivity.tasks import named_models

BATCH = 200


def unscored(study: Study) -> QuerySet[Rewrite]:
    return Rewrite.objects.filter(
        assignment__participant__study=study, assignment__item__role=Item.Role.MAIN, scored_by=""
    )


def has_unscored(study: Study) -> bool:
    return unscored(study).exists()


def score_rewrites(study: Study) -> None:
    """Score one batch, with the model of the study's run, or else of its task."""
    rewrites = list(
        unscored(study).select_related("assignment__item__label", "assignment__item__sentence")[
            :BATCH
        ]
    )
    if not rewrites:
        return
    if (run := run_for(study)) and run.imported:
        run = None
    source = run or study.dataset.task
    if not source.task_model:
        raise FlipwiseError("The task has no model, so rewrites are not scored.")
    task = study.dataset.task
    labels, model = list(task.labels.all()), source.task_model
    originals = [rewrite.assignment.item.as_text for rewrite in rewrites]
    for fold, indices in named_models.by_fold(model, originals).items():
        revision = run.task_model_revision if run else ""
        f, found = named_models.load(
            task, model, source.label_map, revision=revision, fold=fold or 0
        )
        texts = [originals[index].written(rewrites[index].as_edits) for index in indices]
        # A model that was trained on the original is biased towards its label, so gives no score.
        rows = [[]] * len(texts) if fold is None else named_models.scores_of(f, texts)
        for rewrite, scores in zip((rewrites[index] for index in indices), rows, strict=True):
            rewrite.scored_by = f"{model}@{found.task_model_revision}"
            if scores and (shown := rewrite.assignment.item.label):
                rewrite.prediction = likeliest(labels, scores).name
                rewrite.flips_model = shown.is_flipped_by(rewrite.prediction)
    Rewrite.objects.bulk_update(rewrites, ["scored_by", "prediction", "flips_model"])
