"""CSV and its relatives: which separator, whether quotes enclose cells, and the cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sensitivity.importing.limits import check_shape
from sensitivity.importing.results import Entry, Problem, ReadError, Row, divide, quote
from sensitivity.importing.vocabulary import Vocabulary

DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
SAMPLE_LINES = 200
_ENCLOSED = re.compile(r'"(?:[^"]|"")*+"')


def parse_delimiter(option: str) -> str:
    delimiter = {**DELIMITERS, r"\t": "\t"}.get(option.lower(), option)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise ReadError(
            f"{quote(option)} cannot be the delimiter. "
            f"Give one character, or one of: {', '.join(DELIMITERS)}."
        )
    return delimiter


def split_rows(lines: Sequence[str], delimiter: str, *, quoting: bool) -> list[Entry]:
    """Every row that is not empty. A row with broken quotes is a problem, and costs one line."""
    entries: list[Entry] = []
    for entry in (_split_quoted if quoting else _split_plain)(lines, delimiter):
        if isinstance(entry, Problem) or any(map(str.strip, entry.cells)):
            entries.append(entry)
            check_shape(len(entries), len(entry.cells) if isinstance(entry, Row) else 1)
    return entries


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def guess_delimiter(lines: Sequence[str], vocabulary: Vocabulary, likely: str) -> str | None:
    """The separator that yields known column names, or else the most even rows, if any does."""
    sample = lines[:SAMPLE_LINES]
    if vocabulary.count_names((sample[0],)) and not any(d in sample[0] for d in "\t,;|"):
        return None  # the header of a single column
    scores = {}
    for delimiter in dict.fromkeys([likely, *DELIMITERS.values()]):
        try:
            entries = split_rows(sample, delimiter, quoting=guess_quoting(sample, delimiter)[0])
        except ReadError:
            continue
        rows = [row for row in divide(entries)[0] if len(row.cells) > 1]
        width = usual_width(rows)
        evenness = sum(len(row.cells) == width for row in rows) / max(len(entries), 1)
        names = max((vocabulary.count_names(row.cells) for row in rows[:10]), default=0)
        if evenness > 0.5 or names > 1:
            # Texts are full of commas, but a tab on most lines is no accident.
            scores[delimiter] = (names > 1, evenness == 1, delimiter == "\t", evenness)
    return max(scores, key=scores.__getitem__, default=None)


def guess_quoting(lines: Sequence[str], delimiter: str) -> tuple[bool, bool]:
    """Whether quotes enclose cells, and whether the file leaves that in doubt.

    Each reading is charged with what it cannot explain. On a tie, commas go with quoting, as
    in RFC 4180, and tabs without, as in GLUE.
    """
    customary = delimiter != "\t"
    if not any('"' in line for line in lines):
        return customary, False
    plain = [row for row in _split_plain(lines, delimiter) if any(row.cells)]
    opening = [cell.strip() for row in plain for cell in row.cells if cell.lstrip()[:1] == '"']
    if not opening:
        return customary, False
    quoted, broken = divide(split_rows(lines, delimiter, quoting=True))
    against_on = len(broken) + _count_ragged(quoted)
    against_off = _count_ragged(plain)
    enclosed = [cell for cell in opening if _ENCLOSED.fullmatch(cell)]
    if len(enclosed) >= max(2, len(plain) - against_on):  # a writer that quotes every string
        against_off += len(enclosed)
    else:
        against_off += sum('""' in cell[1:-1] for cell in enclosed)
    if against_on != against_off:
        return against_on < against_off, False
    lost_rows = len(quoted) < len(plain)
    return customary, lost_rows or not customary


def _count_ragged(rows: Sequence[Row]) -> int:
    width = usual_width(rows)
    return sum(len(row.cells) != width for row in rows)


def _split_plain(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    padded = delimiter + " " * _is_spaced(lines, delimiter)
    for number, line in enumerate(lines, 1):
        yield Row(number, tuple(line.rstrip("\r\n").replace(padded, delimiter).split(delimiter)))


def _split_quoted(lines: Sequence[str], delimiter: str) -> Iterator[Entry]:
    spaced = _is_spaced(lines, delimiter)
    position = 0
    rereading_left = 10 * len(lines)  # without a bound, unclosed quotes take quadratic time
    while position < len(lines):
        start = position
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=spaced)
        try:
            for cells in reader:
                yield Row(position + 1, tuple(cells))
                position = start + reader.line_num
        except csv.Error:
            rereading_left -= start + reader.line_num - position
            if rereading_left < 0:
                raise ReadError(
                    f"The quotes do not pair up, as on line {position + 1}. Turn quoting off."
                ) from None
            size = sum(map(len, lines[position : start + reader.line_num]))
            position += 1
            cause = "A quoted cell does not end properly. Correct its quotes, or turn quoting off."
            if size > csv.field_size_limit():
                cause = f"A cell is unclosed or longer than {csv.field_size_limit():,} characters."
            yield Problem(position, cause)


def _is_spaced(lines: Sequence[str], delimiter: str) -> bool:
    """Whether a space follows every separator that no quote does, as in a table typed by hand."""
    bare = _ENCLOSED.sub("\n", "".join(lines[:SAMPLE_LINES]))
    following = re.findall(rf"{re.escape(delimiter)}([^\r\n])", bare)
    return len(following) > 1 and set(following) == {" "}
