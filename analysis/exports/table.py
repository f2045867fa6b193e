from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotate.models import Study
from sensitivity.access import Someone, visible
from sensitivity.models import Dataset, Sentence

CHUNK = 2000
"""Rows fetched at a time. An export holds no more than this, however long it is."""

Row = dict[str, Any]


@dataclass(frozen=True)
class Scope:
    """What an export covers: a data set with the studies that the user may see, or one study."""

    source: Dataset | Study
    user: Someone = None

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset if isinstance(self.source, Study) else self.source

    @property
    def sentences(self) -> QuerySet[Sentence]:
        if isinstance(self.source, Study):
            return Sentence.objects.filter(pk__in=self.source.items.values("sentence"))
        return self.source.sentences.all()

    @property
    def studies(self) -> Sequence[Study]:
        if isinstance(self.source, Study):
            return [self.source]
        return list(visible(self.user, Study).filter(dataset=self.source).order_by("pk"))


@dataclass(frozen=True)
class ExportTable:
    columns: tuple[str, ...]
    rows: Callable[[Scope], Iterator[Row]]


def stream(queryset: QuerySet[Any], lookups: dict[str, str]) -> Iterator[Row]:
    """The queryset's rows, with each lookup under its column's name."""
    for values in queryset.values_list(*lookups.values()).iterator(CHUNK):
        yield dict(zip(lookups, values, strict=True))
