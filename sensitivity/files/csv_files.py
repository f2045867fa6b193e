"""Writing a table as CSV, exactly or for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from sensitivity.importing.writers import FORMULA_STARTS, needs_apostrophe


def csv_lines(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], *, excel: bool = False
) -> Iterator[str]:
    """The header and each row as a line. For Excel: with a BOM, and formulas made inert."""
    buffer = io.StringIO()
    # The writer quotes a lone CR only if its line ending has one, so that is changed afterwards.
    writer = csv.writer(buffer, lineterminator="\r\n")
    start, ending = ("\ufeff", "\r\n") if excel else ("", "\n")
    for cells in chain([columns], ([row[column] for column in columns] for row in rows)):
        writer.writerow(_cell(cell, excel) for cell in cells)
        yield start + buffer.getvalue().removesuffix("\r\n") + ending
        start = ""
        buffer.seek(0)
        buffer.truncate()


def looks_like_a_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(FORMULA_STARTS)


def _cell(value: object, excel: bool) -> object:
    if isinstance(value, bool):
        return int(value)
    if excel and isinstance(value, str) and needs_apostrophe(value):
        return "'" + value
    return value
