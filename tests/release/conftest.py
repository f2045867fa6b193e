import os
import zipfile

import httpx
import pytest
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

from testbed.installation import Installation
from tests.release.databases import Database, using
from tests.release.recorded import FACTS, FOLDER


@pytest.fixture(scope="session")
def upgraded_original(django_db_modify_db_settings, django_db_blocker, tmp_path_factory):
    with django_db_blocker.unblock():
        database = Database(tmp_path_factory.mktemp("upgraded"))
        database.load_release()
        with using(database.name):
            call_command("migrate", verbosity=0)
    return database


@pytest.fixture
def data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


@pytest.fixture
def empty(django_db_modify_db_settings, django_db_blocker, data_folder):
    """This process works on a database without tables."""
    with django_db_blocker.unblock(), Database(data_folder) as database, using(database.name):
        yield database


@pytest.fixture
def upgraded(upgraded_original, django_db_blocker, data_folder):
    """This process works on its own copy of the release's installation, after `migrate`."""
    with zipfile.ZipFile(FOLDER / "backup.zip") as backup:
        models = [name for name in backup.namelist() if name.startswith("models/")]
        backup.extractall(data_folder, models)
    with (
        django_db_blocker.unblock(),
        Database(data_folder, upgraded_original) as database,
        using(database.name),
    ):
        yield database


@pytest.fixture
def processes(upgraded, tmp_path):
    """Makes an `Installation` on that same copy, with further variables."""

    def make(**variables):
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(FOLDER)]))
        return Installation(tmp_path, DATABASE_URL=upgraded.url, PYTHONPATH=path, **variables)

    return make


@pytest.fixture
def http():
    """An HTTP client whose requests this process answers."""
    transport = httpx.WSGITransport(get_wsgi_application())
    with httpx.Client(base_url="http://localhost", transport=transport) as client:
        yield client


@pytest.fixture
def prolific(fake_prolific):
    """The stand-in for Prolific, as the release left it."""
    fake_prolific.statuses.update(FACTS["prolific"]["statuses"])
    fake_prolific.cents.update(FACTS["prolific"]["cents"])
    return fake_prolific
