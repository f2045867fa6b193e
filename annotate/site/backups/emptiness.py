"""Whether an installation has data, which a restore must not replace."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.db.utils import ConnectionHandler

from annotate.site.backups import schema
from sensitivity.errors import FlipwiseError

USERS = "auth_user"
_SIGNS_OF_LIFE = ("sensitivity_worker",)

Seeds = dict[str, list[Any] | None]
"""The tables that `migrate` fills, each with the names of its rows if names tell them apart."""


def find_seeds() -> Seeds:
    """Found by migrating a scratch database, so that no list of them has to be kept."""
    return _seeds_after(frozenset(schema.known()))


@cache  # it takes seconds
def _seeds_after(migrations: frozenset[schema.Migration]) -> Seeds:
    with _scratch_database():
        call_command("migrate", verbosity=0)
        tables = schema.tables_at(migrations).items()
        return {table: _names(model) for table, model in tables if model._base_manager.exists()}


def _names(model: type[Model]) -> list[Any] | None:
    if any(field.name == "name" and field.unique for field in model._meta.fields):
        return list(model._base_manager.values_list("name", flat=True))
    return None


@contextmanager
def _scratch_database() -> Iterator[None]:
    """Stands in for the default one in this thread, since that is where the seeds are written."""
    real = connections[DEFAULT_DB_ALIAS]
    # SQLite takes this name for a temporary database, which is gone once it is closed.
    scratch = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": "file:"}}
    connections[DEFAULT_DB_ALIAS] = ConnectionHandler(scratch)[DEFAULT_DB_ALIAS]
    ContentType.objects.clear_cache()
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS].close()
        connections[DEFAULT_DB_ALIAS] = real
        ContentType.objects.clear_cache()


def require_no_data(tables: schema.Tables, seeds: Seeds) -> None:
    """What `migrate` makes is no data, nor are the one account and the workers of `serve`."""
    for table, model in tables.items():
        names = seeds.get(table, [])
        if names is None or table in _SIGNS_OF_LIFE:
            continue
        found = model._base_manager.exclude(name__in=names) if names else model._base_manager.all()
        if found[1 if table == USERS else 0 :].exists():
            raise FlipwiseError(
                f"This installation already has data ({model._meta.verbose_name_plural}), so "
                "nothing was restored. Restore into a new data folder or database."
            )
