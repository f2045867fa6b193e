"""A file that comes packed, with gzip or alone in a zip archive."""

import gzip
import io
import zipfile
from pathlib import PurePosixPath
from typing import IO

from sensitivity.importing.limits import MAX_FILE_BYTES, check_limit
from sensitivity.importing.results import File, ReadError, listing, quote

ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"


def unpacked(file: File) -> File:
    """What is inside. Any other file, a workbook too, is returned as it is."""
    try:
        if file.data.startswith(_GZIP):
            name = file.name[:-3] if file.name.lower().endswith(".gz") else file.name
            with gzip.open(io.BytesIO(file.data)) as content:
                return File(name, _read(content))
        return _only_member(file) if file.data.startswith(ZIP) else file
    except ReadError:
        raise
    except Exception as error:  # whatever zlib or zipfile meets
        kind = "zip archive or workbook" if file.data.startswith(ZIP) else "gzip archive"
        raise ReadError(f"The {kind} is damaged, or has a password.") from error


def _only_member(file: File) -> File:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        names = archive.namelist()
        if any(name.endswith(".xml") for name in names):
            return file
        # macOS adds a hidden file for each one that it packs.
        names = [one for one in names if one[-1] != "/" and PurePosixPath(one).name[0] != "."]
        if len(names) != 1:
            shown = listing([*map(quote, names)]) or "none"
            raise ReadError(f"The zip archive must hold one file, and has: {shown}. Unpack it.")
        with archive.open(names[0]) as content:
            return File(names[0], _read(content))


def _read(content: IO[bytes] | gzip.GzipFile) -> bytes:
    data = content.read(MAX_FILE_BYTES + 1)
    check_limit(len(data), MAX_FILE_BYTES, "bytes once unpacked")
    return data
