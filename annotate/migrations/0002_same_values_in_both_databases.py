"""Widen the columns, in every app, that PostgreSQL was given before `annotate.site.postgres`.

That backend makes all new columns wide, so no model changes, and a new database needs nothing.
"""

from typing import Any

from django.db import migrations

_NARROW_COLUMNS = """
    SELECT table_name, string_agg(format('ALTER %%I TYPE %%s', column_name, wide), ', ')
    FROM (
        SELECT table_name, column_name, CASE
            WHEN data_type IN ('smallint', 'integer') THEN 'bigint'
            WHEN character_maximum_length IS NOT NULL THEN 'varchar'
        END AS wide
        FROM information_schema.columns
        WHERE table_schema = current_schema() AND table_name = ANY(%s)
    ) AS columns
    WHERE wide IS NOT NULL
    GROUP BY table_name
"""


def widen(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    with editor.connection.cursor() as cursor:
        cursor.execute(_NARROW_COLUMNS, [tables])
        for table, changes in cursor.fetchall():
            editor.execute(f"ALTER TABLE {editor.quote_name(table)} {changes}")


class Migration(migrations.Migration):
    dependencies = [("annotate", "0001_initial")]
    operations = [migrations.RunPython(widen, migrations.RunPython.noop)]
