"""What the task model makes of each rewrite. It is evidence for the researcher, and no more."""

from django.db.models import QuerySet

from annotate.design.study_runs import scoring_source
from annotate.models import Item, Rewrite, Study
from sensitivity.backends.names import ModelName
from sensitivity.backends.prompts.prompting import Prompting
from sensitivity.errors import FlipwiseError
from sensitivity.models import Run, Task
from sensitivity.models.tasks import likeliest
from sensitivity.runs import setups
from sensitivity.tasks import named_models

BATCH = 200
_PROMPTED_BATCH = 20
"""A prompted model takes ten times as long, and this has to stay a short job."""


def unscored(study: Study) -> QuerySet[Rewrite]:
    return Rewrite.objects.filter(
        assignment__participant__study=study, assignment__item__role=Item.Role.MAIN, scored_by=""
    )


def has_work(study: Study) -> bool:
    return unscored(study).exists() and bool(scoring_source(study).task_model)


def backlog(study: Study) -> int:
    """How many rewrites are still to be scored."""
    return unscored(study).count() if has_work(study) else 0


def _prompting_of(source: Run | Task) -> Prompting:
    """A run's cap on calls covers the scoring that is done with its model."""
    if isinstance(source, Run):
        return setups.prompting_of(source)
    return named_models.own_prompting(source, source.task_model)


def score_rewrites(study: Study) -> None:
    """Score one batch."""
    source = scoring_source(study)
    run = source if isinstance(source, Run) else None
    size = _PROMPTED_BATCH if ModelName.of(source.task_model).is_prompted else BATCH
    waiting = unscored(study).select_related(
        "assignment__item__label", "assignment__item__sentence"
    )
    if not (rewrites := list(waiting[:size])):
        return
    if not source.task_model:
        raise FlipwiseError("The task has no model, so rewrites are not scored.")
    prompting = _prompting_of(source)
    task = study.dataset.task
    labels, model = list(task.labels.all()), source.task_model
    originals = [rewrite.assignment.item.as_text for rewrite in rewrites]
    for fold, indices in named_models.by_fold(model, originals).items():
        revision = run.task_model_revision if run else ""
        f, found = named_models.load(
            task, model, source.label_map, revision=revision, fold=fold or 0, prompting=prompting
        )
        texts = [originals[index].written(rewrites[index].as_edits) for index in indices]
        # A model that was trained on the original is biased towards its label, so gives no score.
        rows = [[]] * len(texts) if fold is None else named_models.scores_of(f, texts)
        for rewrite, scores in zip((rewrites[index] for index in indices), rows, strict=True):
            rewrite.scored_by = named_models.identity(
                model, found.task_model_revision, prompting.question
            )
            if scores and (shown := rewrite.assignment.item.label):
                rewrite.prediction = likeliest(labels, scores).name
                rewrite.flips_model = shown.is_flipped_by(rewrite.prediction)
    Rewrite.objects.bulk_update(rewrites, ["scored_by", "prediction", "flips_model"])
