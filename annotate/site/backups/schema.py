"""The database's tables at a given set of migrations."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

Migration = tuple[str, str]
Tables = dict[str, type[Model]]

_TRANSIENT_APPS = ("sessions", "axes")
"""Logins and failed logins. They are neither backed up nor replaced."""


def known() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def applied() -> list[Migration]:
    recorded = MigrationRecorder(connection).applied_migrations()
    return sorted(key for key in recorded if key[0] not in _TRANSIENT_APPS)


def tables_at(migrations: Collection[Migration]) -> Tables:
    """By name, with the tables behind many-to-many fields."""
    if not migrations:
        return {}
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def rebuild(old: Tables, migrations: Collection[Migration]) -> None:
    """Replace the `old` tables with those of exactly these migrations."""
    with connection.schema_editor() as editor:
        for model in old.values():
            if not model._meta.auto_created:
                editor.delete_model(model)
    recorder = MigrationRecorder(connection)
    for key in applied():
        recorder.record_unapplied(*key)
    executor = MigrationExecutor(connection)
    order = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in order if (step[0].app_label, step[0].name) in migrations]
    executor.migrate(None, plan=plan)
