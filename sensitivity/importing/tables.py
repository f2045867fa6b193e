"""Any supported file as named columns of strings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from sensitivity.importing import delimited, treebanks
from sensitivity.importing.decoding import decode, split_lines
from sensitivity.importing.detection import guess_format
from sensitivity.importing.headers import build_table
from sensitivity.importing.json_files import read_json, read_json_lines
from sensitivity.importing.limits import MAX_FILE_BYTES, check_limit, check_shape
from sensitivity.importing.options import FORMATS, ReadOptions
from sensitivity.importing.results import Entry, Problem, ReadError, Row, Table, divide, quote
from sensitivity.importing.vocabulary import Vocabulary
from sensitivity.importing.workbooks import read_workbook

__all__ = ["MAX_FILE_BYTES", "Problem", "ReadError", "Row", "Table", "read_table"]

_LABELLED_LINE = re.compile(r"\s*(\S+)\s?(.*)", re.DOTALL)


def read_table(
    data: bytes,
    filename: str,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    vocabulary: Vocabulary = Vocabulary(),  # noqa: B008 (frozen)
) -> Table:
    """Read a file. Each row that is not empty ends up among the rows or the problems."""
    check_limit(len(data), MAX_FILE_BYTES, "bytes")
    if options.format not in (None, *FORMATS):
        raise ReadError(f"Unknown format {quote(str(options.format))}. Use: {', '.join(FORMATS)}.")
    if options.format == "xlsx" or data.startswith(b"PK\x03\x04"):
        if options.format not in (None, "xlsx"):
            raise ReadError(f"This is a workbook or a zip archive, not a {options.format} file.")
        return read_workbook(data, replace(options, format="xlsx"), vocabulary)

    content, encoding, notices = decode(data, options.encoding)
    if not content or content.isspace():
        raise ReadError("The file is empty.")
    lines = split_lines(content)
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):  # Excel's way to name the separator
        options = replace(options, delimiter=options.delimiter or hint[1])
        lines[0] = "\n"
    extension = PurePath(filename).suffix.lower().removeprefix(".")
    kind = options.format or ("csv" if options.delimiter else None)
    kind = kind or guess_format(lines, extension, vocabulary)
    if options.format == "tsv":
        options = replace(options, delimiter=options.delimiter or "\t")
    options = replace(options, format=kind, encoding=encoding)
    match kind:
        case "csv" | "tsv":
            table = _read_delimited(lines, options, vocabulary)
        case "json":
            table = read_json(content, options)
        case "jsonl":
            table = read_json_lines(lines, options)
        case "conllu":
            table = _collect(treebanks.CONLLU_COLUMNS, treebanks.conllu_entries(lines), options)
        case "trees":
            table = _collect(treebanks.TREE_COLUMNS, treebanks.tree_entries(lines), options)
        case _:
            table = _read_lines(lines, options, vocabulary)
    return replace(table, notices=[*notices, *table.notices])


def _read_delimited(lines: Sequence[str], options: ReadOptions, vocabulary: Vocabulary) -> Table:
    likely = "\t" if options.format == "tsv" else ","
    if options.delimiter:
        delimiter = delimited.parse_delimiter(options.delimiter)
    else:
        delimiter = delimited.guess_delimiter(lines, vocabulary, likely) or likely
    quoting, doubtful = options.quoting, False
    if quoting is None:
        quoting, doubtful = delimited.guess_quoting(lines, delimiter)
    kind = "tsv" if delimiter == "\t" else "csv"
    options = replace(options, format=kind, delimiter=delimiter, quoting=quoting)
    entries = delimited.split_rows(lines, delimiter, quoting=quoting)
    table = build_table(entries, options, vocabulary)
    if not doubtful:
        return table
    notice = (
        "Quotes join several lines into one cell. If each line is a row, turn quoting off."
        if quoting
        else "Quotes were kept as part of the text. If they only enclose cells, turn quoting on."
    )
    return replace(table, notices=[*table.notices, notice])


def _read_lines(lines: Sequence[str], options: ReadOptions, vocabulary: Vocabulary) -> Table:
    labelled = options.format == "labelled-lines"

    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if match := _LABELLED_LINE.fullmatch(line.rstrip("\r\n")):
                yield Row(number, match.groups() if labelled else (match[0],))

    table = _collect(("label", "text") if labelled else ("text",), rows(), options)
    header = options.header
    if header is None:
        header = vocabulary.count_names(table.rows[0].cells) == len(table.columns)
    notices = [f"Line {table.rows[0].line} was taken as a header."] if header else []
    options = replace(options, header=header)
    return replace(table, rows=table.rows[int(header) :], notices=notices, options=options)


def _collect(columns: tuple[str, ...], entries: Iterable[Entry], options: ReadOptions) -> Table:
    kept = []
    for entry in entries:
        kept.append(entry)
        check_shape(len(kept), len(columns))
    if not kept:
        raise ReadError("The file has no rows.")
    return Table(columns, *divide(kept), [], options)
