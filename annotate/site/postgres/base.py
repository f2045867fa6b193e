"""Django's backend, made to work behind a pooler and to take the values that SQLite takes."""

from typing import Any

from django.db.backends.postgresql import base, operations

from annotate.site.postgres.spooling import SpooledCursor

_DJANGO_TYPES = base.DatabaseWrapper.data_types


class DatabaseOperations(operations.DatabaseOperations):
    def integer_field_range(self, internal_type: Any) -> tuple[int, int]:
        return 0 if internal_type.startswith("Positive") else -(2**63), 2**63 - 1


class DatabaseWrapper(base.DatabaseWrapper):
    # As in SQLite, every whole number has 64 bits, and only validation limits a text's length.
    # This holds at every migration, so an old backup from SQLite fits its own schema here.
    data_types = {
        **_DJANGO_TYPES,
        **{field: "bigint" for field, to in _DJANGO_TYPES.items() if to in ("smallint", "integer")},
        **dict.fromkeys(("CharField", "SlugField", "FileField", "FilePathField"), "varchar"),
    }
    ops_class = DatabaseOperations

    keeps_session = False
    """Whether a prepared statement or a cursor outlasts its transaction.

    A pooler may run each transaction on another of its connections to the server.
    """

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # A pooler greets its client with a process id of its own making, since it has to receive
        # the requests to cancel a query. Only the server itself gives the true one.
        with self.wrap_database_errors, self.connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            self.keeps_session = cursor.fetchone()[0] == self.connection.info.backend_pid

    def chunked_cursor(self) -> Any:
        """The cursor behind `QuerySet.iterator`."""
        self.ensure_connection()
        if self.keeps_session or not self.get_autocommit():
            return super().chunked_cursor()
        return SpooledCursor(self)
