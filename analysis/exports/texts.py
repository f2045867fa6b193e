"""Tables of sentences and of what models say about them."""

import json
from collections.abc import Iterator
from typing import Any

from analysis.exports.table import Row, Scope, Table, stream
from sensitivity.models import Estimate

_SENTENCE = {
    "item": "pk",
    "text": "text",
    "text_pair": "text_pair",
    "label": "label__name",
    "length": "length",
    "source_id": "source_id",
    "split": "split",
    "extra": "extra",
}
_ESTIMATE = {
    "item": "sentence",
    "text": "sentence__text",
    "text_pair": "sentence__text_pair",
    "run": "run",
    "sensitivity": "sensitivity",
    "confirmed": "confirmed",
    "confirmed_low": "confirmed_low",
    "confirmed_high": "confirmed_high",
    "prediction": "prediction__name",
    "singleton": "singleton",
    "word_sensitivity": "word_sensitivity",
    "segment_shares": "segment_shares",
    "label": "sentence__label__name",
    "error": "error",
    "preset": "run__preset",
    "seed": "run__settings__seed",
    "sampler": "run__sampler",
    "task_model": "run__task_model",
}
_LISTS = ("word_sensitivity", "segment_shares")


def _sentences(scope: Scope) -> Iterator[Row]:
    for row in stream(scope.sentences, _SENTENCE):
        extra = row["extra"]
        yield row | {
            "extra": json.dumps(extra, ensure_ascii=False, sort_keys=True) if extra else ""
        }


def _estimates(scope: Scope) -> Iterator[Row]:
    settled = Estimate.objects.filter(
        sentence__in=scope.sentences, state__in=(Estimate.State.DONE, Estimate.State.FAILED)
    )
    for row in stream(settled, _ESTIMATE):
        yield row | {column: _spaced(row[column]) for column in _LISTS}


def _spaced(numbers: Any) -> str:
    return " ".join(map(str, numbers or ()))


SENTENCES = Table(tuple(_SENTENCE), _sentences)
ESTIMATES = Table(tuple(_ESTIMATE), _estimates)
