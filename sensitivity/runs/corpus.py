"""The data set's own texts that a run takes as the neighbours of a whole text."""

import hashlib
import heapq
from collections.abc import Collection

from sensitivity.engine.corpus import FEWEST_TEXTS
from sensitivity.engine.search import MAX_WORDS
from sensitivity.engine.text import Text
from sensitivity.models import CorpusEntry, Run
from sensitivity.tasks import named_models

SIZE = 200
"""With five folds, that leaves about 40 which a model has not seen."""


def applies(run: Run) -> bool:
    """A text with marked words keeps them, so no other text is its neighbour."""
    if not run.full_settings.is_adaptive or run.dataset.task.shape.marks:
        return False
    return run.dataset.sentences.all()[FEWEST_TEXTS:].exists()


def choose(run: Run, trained_on: Collection[int]) -> None:
    """For a saved run. It goes by the seed and the texts alone, and so not by the file's order."""
    if not applies(run):
        return
    seed = run.full_settings.seed
    rows = run.dataset.sentences.filter(length__lte=MAX_WORDS).values_list(
        "pk", "text", "text_pair"
    )
    keyed = (
        (hashlib.sha256(repr((seed, *strings)).encode()).digest(), pk)
        for pk, *strings in rows.iterator()
        if pk not in trained_on
    )
    CorpusEntry.objects.bulk_create(
        CorpusEntry(run=run, sentence_id=pk) for _, pk in heapq.nsmallest(SIZE, keyed)
    )


def texts(run: Run, fold: int) -> list[Text]:
    """Those that this fold's model may judge."""
    entries = run.corpus_entries.select_related("sentence").defer("sentence__extra")
    every = [entry.sentence.as_text for entry in entries]
    return [every[index] for index in named_models.by_fold(run.task_model, every)[fold]]
