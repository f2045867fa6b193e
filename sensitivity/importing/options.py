"""What the researcher may say about a file. Whatever is left at `None` is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "lines", "labelled-lines", "conllu", "trees")

Column = str | int
"""A column's name, or its number from 1. The empty name says that there is no such column."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    """One character, or its name: "tab", "comma", "semicolon" or "pipe"."""
    quoting: bool | None = None
    """Whether double quotes enclose cells, or are characters like any other."""
    header: bool | None = None
    sheet: str | int | None = None
    text_column: Column | None = None
    pair_column: Column | None = None
    label_column: Column | None = None
    id_column: Column | None = None
    split_column: Column | None = None
    label_map: Mapping[str, str] | None = None
    """From a value in the file to one of the task's label names, or to "" for no label."""
    segmented: bool | None = None
    """Whether spaces already mark the words of Chinese, Japanese, Thai and the like."""

    @property
    def columns(self) -> tuple[Column | None, ...]:
        """The text, pair, label, id and split columns."""
        texts = (self.text_column, self.pair_column)
        return (*texts, self.label_column, self.id_column, self.split_column)
