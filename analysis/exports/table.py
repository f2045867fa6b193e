from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotate.models import Study
from sensitivity.models import Dataset, Sentence

CHUNK = 2000
"""Rows fetched at a time. An export holds no more than this, however long it is."""

Row = dict[str, Any]


@dataclass(frozen=True)
class Scope:
    """What an export covers: a data set with all its studies, or one study."""

    source: Dataset | Study

    @property
    def sentences(self) -> QuerySet[Sentence]:
        if isinstance(self.source, Study):
            return Sentence.objects.filter(items__study=self.source)
        return self.source.sentences.all()

    @property
    def studies(self) -> Sequence[Study]:
        if isinstance(self.source, Study):
            return [self.source]
        return list(self.source.studies.order_by("pk"))


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Callable[[Scope], Iterator[Row]]


def stream(queryset: QuerySet[Any], lookups: dict[str, str]) -> Iterator[Row]:
    """The queryset's rows, with each lookup under its column's name."""
    for values in queryset.values_list(*lookups.values()).iterator(CHUNK):
        yield dict(zip(lookups, values, strict=True))
