"""Backups that work while serving, in either database, and in every later release.

A backup is a zip file: a manifest, one JSON Lines file for each table, and the data folder's
models. The manifest names the migrations that had been applied. Both directions use the models as
those migrations define them, never today's classes, so they cover each new model by themselves.
An old backup is loaded into the schema that it came from, and then migrated like any database.
That is why a migration, once released, is never edited, squashed or removed.
"""

from annotate.site.backups.reading import restore
from annotate.site.backups.writing import back_up

__all__ = ["back_up", "restore"]
