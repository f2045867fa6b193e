"""Reading a file that the caller names by its path."""

from pathlib import Path

from sensitivity.errors import FlipwiseError


def read_file(path: str, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise FlipwiseError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise FlipwiseError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data
