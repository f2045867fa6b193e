"""Restoring a backup."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction

from annotate.site.backups import rows, schema
from annotate.site.backups.emptiness import USERS, find_seeds, require_no_data
from annotate.site.backups.manifest import FOLDERS, Manifest, from_the_future, member
from sensitivity.errors import FlipwiseError
from sensitivity.management.base import is_migrated

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, ValidationError)


def restore(path: Path) -> Manifest:
    """Fill an installation that has no data. If anything is wrong, its database is unchanged."""
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.read(archive)
            with _one_transaction():
                _replace_tables(archive, manifest)
                _extract_files(archive, manifest)
    except OSError as error:
        raise FlipwiseError(f"Cannot restore {path}: {error.strerror}.") from error
    except (*_DAMAGE, DataError, IntegrityError) as error:
        raise FlipwiseError(
            f"{path} is damaged, or is not a backup, so nothing was restored: {error}"
        ) from error
    ContentType.objects.clear_cache()
    call_command("migrate", verbosity=0)
    return manifest


@contextmanager
def _one_transaction() -> Iterator[None]:
    # SQLite changes its schema only with foreign keys off, which a transaction cannot arrange.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def _replace_tables(archive: ZipFile, manifest: Manifest) -> None:
    migrations = {(app, name) for app, name in manifest.migrations}
    present = schema.applied()
    if not schema.known() >= migrations:
        raise from_the_future(manifest.release)
    if not schema.known().issuperset(present):
        raise FlipwiseError("A newer Flipwise has used this database. Restore into a new one.")
    old, new = schema.tables_at(present), schema.tables_at(migrations)
    expected = {name: set(rows.columns(model)) for name, model in new.items()}
    if expected != {name: set(columns) for name, columns in manifest.columns.items()}:
        raise FlipwiseError("The backup's tables are not those that its migrations make here.")
    if old:
        seeds = find_seeds()
        if connection.vendor == "postgresql":  # SQLite's transaction has locked them all
            _execute([f"LOCK TABLE {', '.join(map(connection.ops.quote_name, old))}"])
        require_no_data(old, seeds)
    # A pilot run from the command line has no account, and nobody must be left outside.
    accounts = list(old[USERS]._base_manager.values()) if USERS in old else []

    # Tables that are not up to date may be narrower than the same migrations make them now.
    if set(present) != migrations or not is_migrated():
        schema.rebuild(old, migrations)
    _execute(connection.ops.sql_flush(no_style(), list(new)))
    if connection.vendor == "postgresql":  # making a foreign key leaves it checked at once
        _execute(["SET CONSTRAINTS ALL DEFERRED"])
    for name, model in new.items():
        with archive.open(member(name)) as lines:
            if rows.load(model, manifest.columns[name], lines) != manifest.rows[name]:
                raise BadZipFile(f"rows of {name} are missing")
    if accounts and not manifest.rows[USERS]:
        new[USERS]._base_manager.create(**accounts[0])
    _execute(connection.ops.sequence_reset_sql(no_style(), list(new.values())))


def _extract_files(archive: ZipFile, manifest: Manifest) -> None:
    for name in manifest.files:
        parts = PurePosixPath(name).parts
        if len(parts) < 2 or parts[0] not in FOLDERS or ".." in parts:
            raise BadZipFile(f"{name} does not belong in the data folder")
        archive.extract(name, settings.DATA_DIR)


def _execute(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
