"""Django's backend, made to work behind a pooler."""

from typing import Any

from django.db.backends.postgresql import base

from annotate.site.postgres.spooling import SpooledCursor


class DatabaseWrapper(base.DatabaseWrapper):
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
