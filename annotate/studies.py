"""Setting a study up."""

import math

from django.db import transaction
from django.db.models import Count, QuerySet

from annotate.edit_rules import editable_words
from annotate.models import Item, Study, StudyLabel
from sensitivity.errors import FlipwiseError
from sensitivity.models import Estimate, Run, Sentence
from sensitivity.validation import validate


def choose_sentences(study: Study, limit: int | None = None) -> list[Sentence]:
    """The sentences that an unsaved study would show. With a run, only that run's."""
    sentences: QuerySet[Sentence] = study.dataset.sentences.select_related("label").defer("extra")
    if study.run:
        sentences = sentences.filter(estimates__run=study.run)
    chosen = [
        sentence
        for sentence in sentences.exclude(label=None)[:limit]
        if not sentence.protected or editable_words(sentence.as_text, study.editable)
    ]
    if not chosen:
        raise FlipwiseError(
            f"The data set “{study.dataset}” has no labelled sentences, and a flip study "
            "shows each sentence's label."
        )
    return chosen


@transaction.atomic
def create_study(study: Study, *, limit: int | None = None) -> list[str]:
    """Save a new study with its items and its task's wording. Returns remarks on the design."""
    study.editable = study.dataset.task.editable
    validate(study)
    sentences = choose_sentences(study, limit)
    remarks = []
    if study.per_participant > len(sentences):
        study.per_participant = len(sentences)
        remarks.append(f"There are only {len(sentences)} items, so everyone gets all of them.")
    if unlabelled := study.dataset.sentences.filter(label=None).count():
        remarks.append(f"{unlabelled} sentences have no label and were left out.")
    study.save()
    labels = {label.name: label for label in _copy_wording(study)}
    Item.objects.bulk_create(
        (Item(study=study, sentence=one, label=labels[str(one.label)]) for one in sentences),
        batch_size=2000,
    )
    return [describe_design(study), *remarks]


def describe_design(study: Study) -> str:
    items = study.items.count()
    places = items * study.per_item
    people = math.ceil(places / study.per_participant)
    design = (
        f"{items} items with {study.per_item} annotators each take {people} participants "
        f"with {study.per_participant} items each."
    )
    if surplus := people * study.per_participant - places:
        design += f" The numbers do not divide: {surplus} answers will be surplus."
    return design


def _copy_wording(study: Study) -> list[StudyLabel]:
    task = study.dataset.task
    labels = list(task.labels.all())
    copies = []
    for label in labels:
        others = [other for other in labels if other != label]
        target = others[0] if len(others) == 1 else None
        copies.append(
            StudyLabel(
                study=study,
                name=label.name,
                statement=label.statement,
                target=target.name if target else "",
                request=target.request if target else task.open_request,
            )
        )
    return StudyLabel.objects.bulk_create(copies)


def run_for(study: Study) -> Run | None:
    """The one run whose estimates stand beside this study's answers."""
    if study.run:
        return study.run
    done = Estimate.objects.filter(state=Estimate.State.DONE, sentence__items__study=study)
    best = done.values("run").annotate(covered=Count("pk")).order_by("-covered", "-run")[:1]
    return Run.objects.get(pk=best[0]["run"]) if best else None
