"""What the readers return, and what they raise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sensitivity.engine.text import Text
from sensitivity.errors import FlipwiseError
from sensitivity.importing.options import ReadOptions


class ReadError(FlipwiseError):
    """The file cannot be read at all, or could be read in more than one way."""


class Problem(NamedTuple):
    """A row that was left out, and why."""

    line: int
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}"


class Row(NamedTuple):
    line: int
    """Where the row starts, from 1."""
    cells: tuple[str, ...]
    """One for each column, as the file spells it."""
    values: Mapping[str, Any] | None = None
    """The cells that are more than text, such as a JSON list or null, by column."""


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Sequence[Row]
    problems: Sequence[Problem]
    notices: Sequence[str]
    options: ReadOptions
    """The options given, with what was detected filled in."""


@dataclass(frozen=True, slots=True)
class Record:
    """One sentence or pair."""

    line: int
    text: Text
    label: str | None
    source_id: str
    split: str
    extra: dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """Each row of the file is either among the records or among the problems."""

    records: Sequence[Record]
    problems: Sequence[Problem]
    notices: Sequence[str]
    options: ReadOptions
    """The options given, with every guess filled in. They read the file in the same way again."""
    columns: tuple[str, ...]
    label_mapping: Mapping[str, str]
    """From each value in the file to the label it became."""
