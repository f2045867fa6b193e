"""Uploaded files, kept between their preview and their import."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core import signing
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage
from django.utils import timezone

from sensitivity.importing.results import File

KEPT_SECONDS = 24 * 3600
Files = Mapping[str, Sequence[File]]
"""By the name of the form's field."""


def _storage() -> Storage:
    return FileSystemStorage(
        Path(settings.DATA_DIR, "uploads"),
        file_permissions_mode=0o600,
        directory_permissions_mode=0o700,
    )


def keep(files: Files, owner: str) -> str:
    """Returns the ticket that gives them back to the same owner."""
    _forget_old()
    folder = secrets.token_hex(16)
    for field, group in files.items():
        for number, file in enumerate(group):
            _storage().save(f"{folder}/{field}-{number}", ContentFile(file.data))
    names = {field: [file.name for file in group] for field, group in files.items()}
    return signing.dumps([folder, names], salt=f"uploads {owner}")


def fetch(ticket: str, owner: str) -> Files:
    """Nothing, if the ticket is someone else's or the files are gone."""
    try:
        folder, names = signing.loads(ticket, salt=f"uploads {owner}")
        return {
            field: [
                File(name, _read(f"{folder}/{field}-{number}")) for number, name in enumerate(group)
            ]
            for field, group in names.items()
        }
    except (signing.BadSignature, FileNotFoundError):
        return {}


def forget(ticket: str, owner: str) -> None:
    # The import has succeeded by now. What cannot be deleted is tried again when it is old.
    with suppress(signing.BadSignature, OSError):
        folder, _ = signing.loads(ticket, salt=f"uploads {owner}")
        _delete(folder)


def _read(name: str) -> bytes:
    with _storage().open(name) as file:
        data: bytes = file.read()
    return data


def _delete(folder: str) -> None:
    storage = _storage()
    for name in storage.listdir(folder)[1]:
        storage.delete(f"{folder}/{name}")
    storage.delete(folder)


def _forget_old() -> None:
    storage, oldest = _storage(), timezone.now() - timedelta(seconds=KEPT_SECONDS)
    for folder in storage.listdir("")[0] if storage.exists("") else ():
        with suppress(FileNotFoundError):  # another request was quicker
            if storage.get_modified_time(folder) < oldest:
                _delete(folder)
