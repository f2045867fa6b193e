"""Data sets of the Hugging Face Hub, and folders laid out like them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sensitivity.errors import FlipwiseError, reason
from sensitivity.importing.limits import MAX_FILE_BYTES, MAX_ROWS
from sensitivity.importing.parquet import class_names, class_notices, with_class_names
from sensitivity.importing.results import File, ReadError, listing

PREFIX = "hf:"


def download(name: str, config: str | None, split: str | None) -> tuple[File, list[str]]:
    """Its rows as JSON Lines, and notices. It is streamed, so one too large is soon refused."""
    lines, size = list[bytes](), 0
    notices: dict[str, None] = {}
    try:
        for record in _records(_splits(name, config, split), notices):
            lines.append(json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n")
            size += len(lines[-1])
            if len(lines) > MAX_ROWS or size > MAX_FILE_BYTES:
                raise ReadError(
                    f"{name} has more than {MAX_ROWS:,} rows or {MAX_FILE_BYTES:,} bytes. "
                    "Choose one split, or save a part of it as a file."
                )
    except FlipwiseError:
        raise
    except Exception as error:  # the library raises whatever the network or a parser does
        raise ReadError(f"The data set {name} cannot be loaded. {reason(error)}") from error
    return File(f"{Path(name).name}.jsonl", b"".join(lines)), list(notices)


def _splits(name: str, config: str | None, split: str | None) -> dict[str, Any]:
    import datasets  # slow to import, and it imports torch

    if any(Path(name, saved).is_file() for saved in ("state.json", "dataset_dict.json")):
        found = datasets.load_from_disk(name)
    else:
        found = datasets.load_dataset(name, config, streaming=True)
    splits = dict(found) if isinstance(found, dict) else {"": found}
    if split and split not in splits:
        raise ReadError(f"{name} has no split “{split}”. It has: {listing(splits) or 'none'}.")
    return {split: splits[split]} if split else splits


def _records(splits: dict[str, Any], notices: dict[str, None]) -> Iterator[dict[str, Any]]:
    for split, rows in splits.items():
        classes = class_names(rows.features.to_dict()) if rows.features else {}
        notices |= dict.fromkeys(class_notices(classes))
        for row in rows:
            yield ({"split": str(split)} if split else {}) | with_class_names(row, classes)
