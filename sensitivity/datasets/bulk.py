"""Making very many rows quickly."""

import gc
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.db import connection, models


@contextmanager
def without_collection() -> Iterator[None]:
    """The collector would walk through all the rows read so far, again and again, to free none."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def insert(model: type[models.Model], rows: Iterable[models.Model]) -> None:
    """For texts, numbers and JSON. `bulk_create` spends most of its time preparing each value."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    getters = [(field.attname, isinstance(field, models.JSONField)) for field in fields]
    name = connection.ops.quote_name
    columns = ", ".join(name(str(field.column)) for field in fields)
    start = f"INSERT INTO {name(model._meta.db_table)} ({columns}) VALUES "
    one_row = f"({', '.join(['%s'] * len(fields))})"
    size = (connection.features.max_query_params or 10_000) // len(fields)
    remaining = iter(rows)
    with connection.cursor() as cursor:
        while batch := list(islice(remaining, size)):
            values = [
                json.dumps(getattr(row, attribute)) if is_json else getattr(row, attribute)
                for row in batch
                for attribute, is_json in getters
            ]
            cursor.execute(start + ", ".join([one_row] * len(batch)), values)
