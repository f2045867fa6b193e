"""The files that the analysis commands read and write."""

from pathlib import Path

import pandas as pd

from sensitivity.errors import FlipwiseError
from sensitivity.importing.sentences import MAX_FILE_BYTES
from sensitivity.importing.tables import read_table
from sensitivity.management.base import read_file


def read_frame(path: str) -> pd.DataFrame:
    table = read_table(read_file(path, MAX_FILE_BYTES), Path(path).name)
    if table.problems:
        raise FlipwiseError(f"{path} cannot be read whole. {table.problems[0]}")
    return pd.DataFrame([row.cells for row in table.rows], columns=table.columns)


def check_output(path: Path, *suffixes: str) -> None:
    """Before the work, so that a slip neither wastes it nor overwrites the data."""
    if path.suffix.lower() not in suffixes:
        raise FlipwiseError(f"The name {path} must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise FlipwiseError(f"Cannot write {path}: there is no folder {path.parent}.")


def write_output(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise FlipwiseError(f"Cannot write {path}: {error.strerror}.") from error
