"""Which format a text file has, from its name and its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from sensitivity.engine.label_names import label_key
from sensitivity.importing.delimited import SAMPLE_LINES, guess_delimiter, split_rows
from sensitivity.importing.json_files import is_json
from sensitivity.importing.results import ReadError, divide, quote
from sensitivity.importing.vocabulary import Vocabulary

_EXTENSIONS = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "conllu": "conllu"}
_JSON_EXTENSIONS = ("json", "jsonl", "ndjson")
_CONLLU_LINE = re.compile(r"#.*|\d+(?:[-.]\d+)?(?:\t[^\t]+){9}")
_TREE = re.compile(r"\(\S* ?\(.*\)\)|\(\d \S+\)")
_SET_OFF = (re.compile(r".+([^\w\s])(\w+)"), re.compile(r"(?=\w+([^\w\s]))(\w+).+"))
"""A sign and the word that it sets off, at the end of a line and at its start."""
_TWO_LEVELS = re.compile(r"[A-Z]+:\w+ ")
LABELS_IN_LINES = (
    "If each line begins with its label and a space, choose the format labelled-lines. "
    "If a sign sets the label off, give that sign as the delimiter."
)


def guess_format(lines: Sequence[str], extension: str, vocabulary: Vocabulary) -> str:
    if extension in _EXTENSIONS:
        return _EXTENSIONS[extension]
    sample = list(islice(filter(None, map(str.strip, lines)), SAMPLE_LINES))

    def most(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(line)) for line in sample) > len(sample)

    if extension in _JSON_EXTENSIONS or sample[0][0] in "[{":
        if is_json("".join(lines)):
            lone_record = len(sample) == 1 and sample[0][0] == "{" and extension != "json"
            return "jsonl" if lone_record else "json"
        if extension in ("jsonl", "ndjson") or is_json(sample[0]):
            return "jsonl"
        if extension == "json" or re.match(r'\[?\s*\{\s*"', "".join(sample[:3])):
            return "json"
    if most(_CONLLU_LINE.fullmatch) and any(line.startswith("1\t") for line in sample):
        # Ten columns that count up from 1 may be a table, but a table has no comments or gaps.
        head = lines[:SAMPLE_LINES]
        if any(line.startswith("#") for line in sample) or not all(map(str.strip, head)):
            return "conllu"
    if most(_TREE.fullmatch):
        return "trees"
    delimiter = guess_delimiter(lines, vocabulary, "\t")
    if delimiter == "\t":
        return "tsv"
    if delimiter and _is_table(lines, delimiter, vocabulary):
        return "csv"
    is_fasttext = any(line.startswith("__label__") for line in sample)
    if is_fasttext or most(lambda line: vocabulary.is_value(line.split()[0])):
        return "labelled-lines"
    advice = "To keep each line whole, choose the format lines."
    if most(_TWO_LEVELS.match):
        raise ReadError(f"The lines seem to begin with labels. {LABELS_IN_LINES} {advice}")
    signs = Counter(
        found[1]
        for line in sample
        for pattern in _SET_OFF
        if (found := pattern.fullmatch(line)) and label_key(found[2]) in vocabulary.labels
    )
    for sign in (sign for sign, count in signs.items() if 2 * count > len(sample)):
        raise ReadError(
            f"The lines seem to have labels, set off by {quote(sign)}. If so, give that sign as "
            f"the delimiter. {advice}"
        )
    return "lines"


def _is_table(lines: Sequence[str], delimiter: str, vocabulary: Vocabulary) -> bool:
    """Prose has commas too, so ask for column names, or for a number or label in each row."""
    rows, _ = divide(split_rows(lines[:SAMPLE_LINES], delimiter, quoting=True))
    cells = [row.cells for row in rows if len(row.cells) > 1]
    with_values = sum(any(map(vocabulary.is_value, row)) for row in cells)
    return 2 * with_values >= len(rows) or any(vocabulary.count_names(c) > 1 for c in cells[:10])
