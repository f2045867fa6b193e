"""Choosing the texts that a study shows."""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count

from annotate.models import Item, Study
from annotate.participation.validation_items import add_new_rewrites
from sensitivity.errors import FlipwiseError
from sensitivity.models import Estimate, Neighbour, Run, Sentence, Task

_CHUNK = 2000


def run_for(study: Study) -> Run | None:
    """The one run whose estimates stand beside this study's answers."""
    if study.run:
        return study.run
    done = Estimate.objects.filter(state=Estimate.State.DONE, sentence__items__study=study)
    best = done.values("run").annotate(covered=Count("pk")).order_by("-covered", "-run")[:1]
    return Run.objects.get(pk=best[0]["run"]) if best else None


def scoring_source(study: Study) -> Run | Task:
    """Whose task model and prompt score the study's rewrites: its run's, or else its task's."""
    run = run_for(study)
    return run if run and not run.imported else study.dataset.task


def add_items(study: Study) -> None:
    if study.source == Study.Source.REWRITES:
        add_new_rewrites(study)
    elif study.source == Study.Source.NEIGHBOURS:
        _add_neighbours(study, _choose_sentences(study))
    else:
        labels = {label.name: label for label in study.labels.all()}
        Item.objects.bulk_create(
            (
                Item(
                    study=study, sentence=sentence, label=study.rules.label_shown(sentence, labels)
                )
                for sentence in _choose_sentences(study)
            ),
            batch_size=_CHUNK,
        )


def _choose_sentences(study: Study) -> list[Sentence]:
    """With a run, only that run's sentences. The result is in the file's order."""
    sentences = study.dataset.sentences.select_related("label").defer("extra")
    values: dict[int, float] = {}
    if study.sampling == Study.Sampling.EVEN or study.source == Study.Source.NEIGHBOURS:
        if not study.run:
            raise FlipwiseError("Choose a run: this study needs its estimates.")
        done = study.run.estimates.filter(state=Estimate.State.DONE)
        values = {pk: value or 0 for pk, value in done.values_list("sentence", "sensitivity")}
        if not values:
            raise FlipwiseError(f"{study.run} has no estimates yet.")
        sentences = sentences.filter(estimates__in=done)
    elif study.run:
        sentences = sentences.filter(estimates__run=study.run)
    chosen = [one for one in sentences if study.rules.can_show(study, one)]
    if not chosen:
        raise FlipwiseError(
            f"The data set “{study.dataset}” has no labelled sentences, and a flip study "
            "shows each sentence's label. A label study can collect them."
        )
    size = min(study.limit or len(chosen), len(chosen))
    if study.sampling != Study.Sampling.FIRST:
        random.Random(study.seed).shuffle(chosen)
    if study.sampling == Study.Sampling.EVEN:
        chosen = [chosen[i] for i in spread_evenly([values[one.pk] for one in chosen], size)]
    return sorted(chosen[:size], key=lambda sentence: sentence.pk)


def spread_evenly(values: Sequence[float], size: int) -> list[int]:
    """The indices of the unused values nearest to `size` equally spaced points of their range."""
    left = sorted(range(len(values)), key=values.__getitem__)
    low, high = values[left[0]], values[left[-1]]
    chosen = []
    # From the top, where values are sparse and would otherwise be used up by lower points.
    for step in range(size):
        point = high - (high - low) * step / max(size - 1, 1)
        place = bisect_left(left, point, key=values.__getitem__)
        around = [near for near in (place - 1, place) if 0 <= near < len(left)]
        nearest = min((abs(values[left[near]] - point), near) for near in around)[1]
        chosen.append(left.pop(nearest))
    return chosen


def _add_neighbours(study: Study, sentences: Sequence[Sentence]) -> None:
    """Each block's first fresh neighbours: they were drawn independently, and not for scores.

    Equal texts become one item, which keeps all the neighbours that it stands for. A search
    with a budget draws fewer for a text with many blocks, which then gives all that it has.
    """
    wanted = {sentence.pk for sentence in sentences}
    fresh = Neighbour.objects.filter(
        block__estimate__run=study.run, phase=Neighbour.Phase.CONFIRMATION
    ).values_list("pk", "block", "block__estimate__sentence", "text", "text_pair")
    taken: Counter[int] = Counter()
    items: dict[tuple[str, str], Item] = {}
    drawn: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for pk, block, sentence, text, pair in fresh.iterator(_CHUNK):
        if sentence in wanted and taken[block] < study.per_block:
            taken[block] += 1
            new = Item(study=study, sentence_id=sentence, text=text, text_pair=pair)
            items.setdefault((text, pair), new)
            drawn[text, pair].append(pk)
    if not items:
        raise FlipwiseError("These sentences have no blocks, so there are no neighbours to label.")
    if (most := max(taken.values())) < study.per_block:
        raise FlipwiseError(f"{study.run} has only {most} fresh neighbours for each block.")
    Item.objects.bulk_create(items.values(), batch_size=_CHUNK)
    link = Item.neighbours.through
    link.objects.bulk_create(
        (link(item_id=items[key].pk, neighbour_id=pk) for key in items for pk in drawn[key]),
        batch_size=_CHUNK,
    )
