"""Querysets whose SQL is written and planned once, for the few queries behind every save.

Django takes longer to write such a query, and PostgreSQL to plan it, than it takes to run. They
remain ordinary querysets, which follow the models and give the rows that they always would.
Behind a pooler, which keeps no prepared statement, the SQL is written once and planned each time.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet
from psycopg2.extensions import AsIs

Row = TypeVar("Row")


class _Slot(Expression):
    """Stands where the value will go."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (_Slot,)


class Compiled(Generic[Row]):
    """Decorates a function from one value to a queryset. It may only use the value in filters."""

    def __init__(self, build: Callable[[Any], QuerySet[Any, Row]]) -> None:
        self._build = build
        self._name = f"compiled_{id(self)}"
        self._prepared_on: WeakSet[Any] = WeakSet()

    @cached_property
    def _template(self) -> tuple[Any, Any, str, tuple[Any, ...]]:
        queryset = self._build(_Slot(Field()))
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _columns: converters
        return queryset, compiler, sql, parameters

    def __call__(self, value: int | str) -> list[Row]:
        # Copies, since threads share the template and each has a connection of its own.
        queryset, compiler = self._template[0].all(), copy(self._template[1])
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: self._statement(compiler.connection, value)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    def first(self, value: int | str) -> Row | None:
        return next(iter(self(value)), None)

    def _statement(self, connection: Any, value: int | str) -> tuple[str, list[Any]]:
        sql, parameters = self._template[2:]

        def filled_with(slot: object) -> list[Any]:
            return [slot if one is _Slot else one for one in parameters]

        connection.close_if_health_check_failed()
        connection.ensure_connection()
        if not getattr(connection, "keeps_session", False):  # see annotate.site.postgres
            return sql, filled_with(value)
        if connection.connection not in self._prepared_on:
            with connection.cursor() as cursor:  # PREPARE outlasts a rollback
                cursor.execute(f"PREPARE {self._name} AS {sql}", filled_with(AsIs("$1")))
            self._prepared_on.add(connection.connection)
        return f"EXECUTE {self._name}(%s)", [value]
