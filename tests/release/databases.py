"""Databases beside the suite's own, which this process can be pointed at for a while."""

import secrets
import shutil
import sqlite3
from contextlib import closing, contextmanager

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connections

from tests.release.recorded import unpacked


def load_sqlite(folder):
    """Make `folder` the data folder of an embedded installation of the release."""
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "flipwise.sqlite3")) as database:
        database.executescript(unpacked("sqlite.sql.gz"))


@contextmanager
def using(name):
    """Until the end, this is the default database, also for new threads."""
    own, own_settings = connections["default"], connections.settings["default"]
    connections.settings["default"] = own_settings | {"NAME": name, "CONN_MAX_AGE": None}
    other = connections["default"] = connections.create_connection("default")
    ContentType.objects.clear_cache()
    try:
        yield other
    finally:
        other.close()
        connections["default"], connections.settings["default"] = own, own_settings
        ContentType.objects.clear_cache()


class Database:
    """A new database of the kind that the suite runs on, which is empty or a copy."""

    def __init__(self, folder, original=None):
        self.folder, port = folder, settings.POSTGRES_PORT
        folder.mkdir(exist_ok=True)
        if port:
            self.name = f"release_{secrets.token_hex(6)}"
            self.url = f"postgres://flipwise@127.0.0.1:{port}/{self.name}"
            template = original.name if original else "template0"
            with using("postgres") as server, server.cursor() as cursor:
                cursor.execute(f"CREATE DATABASE {self.name} TEMPLATE {template}")
        else:
            self.name, self.url = str(folder / "flipwise.sqlite3"), ""
            if original:
                shutil.copy(original.name, self.name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.url:
            with using("postgres") as server, server.cursor() as cursor:
                cursor.execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def load_release(self):
        if not self.url:
            load_sqlite(self.folder)
            return
        with using(self.name) as database, database.cursor() as cursor:
            cursor.execute(unpacked("postgres.sql.gz"))
