"""Querysets whose SQL is written once. Writing it costs Django more than running it costs.

Only the queries behind every save need this. They stay ordinary querysets, so they follow the
models, and give the same rows as they would without it.
"""

from collections.abc import Callable
from copy import copy
from functools import cache, wraps
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

Row = TypeVar("Row")


class _Slot(Expression):
    """Stands where the value will go."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (_Slot,)


def compiled(build: Callable[[Any], QuerySet[Any, Row]]) -> Callable[[int | str], list[Row]]:
    """Decorates a function from one value to a queryset, which it may only use in filters."""

    @cache
    def template() -> tuple[Any, Any, str, tuple[Any, ...]]:
        queryset = build(_Slot(Field()))
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, *compiler.as_sql()

    @wraps(build)
    def rows(value: int | str) -> list[Row]:
        model_queryset, model_compiler, sql, parameters = template()
        # Copies, since threads share the template and each has a connection of its own.
        queryset, compiler = model_queryset.all(), copy(model_compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, [value if one is _Slot else one for one in parameters])
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return rows
