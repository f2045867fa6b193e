"""How much a file may hold. docs/reference/formats.md states the same figures."""

import re

from sensitivity.importing.results import ReadError

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_LINES = 2_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000
MAX_NESTING = 100
MAX_TEXT_CHARACTERS = 20_000
MAX_ID_CHARACTERS = 200
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes neither, in text or in jsonb


def check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ReadError(f"The file has more than {limit:,} {unit}. Split it into smaller files.")


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")
