"""Reading a long result behind a pooler, where no cursor outlasts its transaction."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.db import transaction

_BYTES_IN_MEMORY = 2**20


class SpooledCursor:
    """Copies the result to a nameless file in one transaction, and hands it out from there.

    The server does the same for a cursor WITH HOLD. A slow download then occupies none of the
    pooler's connections, and the queries that its reader makes meanwhile commit as usual.
    """

    def __init__(self, database: Any) -> None:
        self._database = database
        self._batches: Iterator[list[Any]] | None = None

    def execute(self, sql: str, parameters: Any) -> None:
        self._query = sql, parameters  # it runs once the size of a batch is known

    def fetchmany(self, size: int) -> list[Any]:
        self._batches = self._batches or self._spool(size)
        return next(self._batches, [])

    def close(self) -> None:
        self._batches = None

    def _spool(self, size: int) -> Iterator[list[Any]]:
        # In the data folder, since the system's temporary folder may be held in memory.
        with SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=str(settings.DATA_DIR)) as file:
            batches = 0
            with transaction.atomic(self._database.alias), self._database.chunked_cursor() as rows:
                rows.execute(*self._query)
                while batch := rows.fetchmany(size):
                    _Pickler(file).dump(batch)
                    batches += 1
            file.seek(0)
            for _ in range(batches):
                yield pickle.load(file)


class _Pickler(pickle.Pickler):
    # psycopg2 gives a binary column as a memoryview, which pickle does not take.
    dispatch_table = {memoryview: lambda view: (bytes, (view.tobytes(),))}
