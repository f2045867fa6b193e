"""Uploaded files, kept between their preview and their import."""

import secrets
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core import signing

from sensitivity.importing.results import File

KEPT_SECONDS = 24 * 3600
Files = Mapping[str, Sequence[File]]
"""By the name of the form's field."""


def _root() -> Path:
    return Path(settings.DATA_DIR, "uploads")


def keep(files: Files, owner: str) -> str:
    """Returns the ticket that gives them back to the same owner."""
    _forget_old()
    folder = _root() / secrets.token_hex(16)
    folder.mkdir(mode=0o700, parents=True)
    for field, group in files.items():
        for number, file in enumerate(group):
            (folder / f"{field}-{number}").write_bytes(file.data)
    names = {field: [file.name for file in group] for field, group in files.items()}
    return signing.dumps([folder.name, names], salt=f"uploads {owner}")


def fetch(ticket: str, owner: str) -> Files:
    """Nothing, if the ticket is someone else's or the files are gone."""
    try:
        folder, names = signing.loads(ticket, salt=f"uploads {owner}")
        return {
            field: [
                File(name, (_root() / folder / f"{field}-{number}").read_bytes())
                for number, name in enumerate(group)
            ]
            for field, group in names.items()
        }
    except (signing.BadSignature, FileNotFoundError):
        return {}


def forget(ticket: str, owner: str) -> None:
    with suppress(signing.BadSignature):
        folder, _ = signing.loads(ticket, salt=f"uploads {owner}")
        shutil.rmtree(_root() / folder, ignore_errors=True)


def _forget_old() -> None:
    for folder in _root().glob("*"):
        with suppress(FileNotFoundError):  # another request was quicker
            if folder.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(folder)
