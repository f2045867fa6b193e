"""When two spellings are the same label, for tasks, models and files alike."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def plain_label(label: str) -> str:
    """The same for "Not entailment" and "not_entailment", but not for "-1" and "1"."""
    return _joined(_folded(label))


def label_key(value: str) -> str:
    """`plain_label` for a file's cell, which may say "1.0" or "__label__1" for "1".

    A model's labels have not been through a spreadsheet, and its "1.1" and "1.10" are two classes.
    """
    key = _folded(value).removeprefix("__label__")
    if is_number(key):
        return str(float(key.replace(",", "."))).removesuffix(".0")
    return _joined(key)


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().casefold().replace("\N{MINUS SIGN}", "-")


def _joined(label: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", label)


def label_names(labels: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The label that each `label_key` stands for."""
    aliases = {label_key(alias): name for name in labels for alias in labels[name]}
    return aliases | {label_key(name): name for name in labels}
