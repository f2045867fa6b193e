"""A table's rows as lines of JSON, with every digit and microsecond."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

# One row can hold a whole report, so few are in memory at once.
_ROWS_TO_FETCH, _ROWS_TO_INSERT, _BYTES_TO_INSERT = 25, 200, 2**20
_AS_THEY_ARE = (models.IntegerField, models.CharField, models.TextField, models.JSONField)


def _fields(model: type[models.Model]) -> "list[models.Field[Any, Any]]":
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def columns(model: type[models.Model]) -> list[str]:
    return [str(field.column) for field in _fields(model)]


def dump(model: type[models.Model]) -> Iterator[bytes]:
    # A JSON column stays the text that the database holds, so its null and SQL's stay apart.
    wanted = [
        Cast(field.name, models.TextField()) if isinstance(field, models.JSONField) else field.name
        for field in _fields(model)
    ]
    encode = json.JSONEncoder(default=_as_text, ensure_ascii=False, separators=(",", ":")).encode
    for row in model._base_manager.order_by("pk").values_list(*wanted).iterator(_ROWS_TO_FETCH):
        yield f"{encode(row)}\n".encode()


def _as_text(value: object) -> str:
    """In the forms that the fields' `to_python` reads. Django's own encoder drops microseconds."""
    match value:
        case date() | time():
            return value.isoformat()
        case timedelta():
            return duration_iso_string(value)
        case Decimal() | UUID():
            return str(value)
        case bytes() | memoryview():
            return b64encode(value).decode()
    raise TypeError(f"A {type(value).__name__} cannot be backed up.")


def load(model: type[models.Model], names: list[str], lines: Iterable[bytes]) -> int:
    """Insert the rows and count them. Plain SQL, since the ORM would renew `auto_now` fields."""
    by_column = {field.column: field for field in _fields(model)}
    fields = [by_column[name] for name in names]
    readers = [_reader(field) for field in fields]
    quote = connection.ops.quote_name
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, names))}) VALUES "
    slots = f"({', '.join(['%s'] * len(names))})"
    size = connection.ops.bulk_batch_size(fields, [None] * _ROWS_TO_INSERT)
    loaded = 0
    with connection.cursor() as cursor:
        for batch in _batches(lines, size):
            values = [
                read(value)
                for line in batch
                for read, value in zip(readers, json.loads(line), strict=True)
            ]
            cursor.execute(insert + ", ".join([slots] * len(batch)), values)
            loaded += len(batch)
    return loaded


def _batches(lines: Iterable[bytes], size: int) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    length = 0
    for line in lines:
        batch.append(line)
        length += len(line)
        if len(batch) >= size or length >= _BYTES_TO_INSERT:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    if isinstance(field, models.ForeignKey):
        return _reader(field.target_field)
    if isinstance(field, _AS_THEY_ARE):
        return lambda value: value
    database = connections[DEFAULT_DB_ALIAS]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
