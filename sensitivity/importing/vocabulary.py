"""The names that data sets give their columns, and how they are compared."""

import re
import unicodedata
from dataclasses import dataclass

from sensitivity.engine.label_names import is_number
from sensitivity.engine.label_names import label_key as label_key

# Within a role, an earlier group wins over a later one, and two names of one group are ambiguous.
TEXT_NAMES = (
    ("text", "sentence"),
    ("review", "reviewtext", "content", "body", "tweet", "comment", "phrase", "utterance"),
    ("description", "document", "question"),
)
LABEL_NAMES = (
    ("label", "labels", "goldlabel"),
    ("class", "sentiment", "polarity", "quality", "isduplicate"),
)
SCORE_NAMES = ("score", "label", "similarity", "similarityscore", "relatednessscore", "rating")
PAIR_NAMES = (
    ("premise", "hypothesis"),
    ("text", "textpair"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("text1", "text2"),
    ("texta", "textb"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("1string", "2string"),
)
ID_NAMES = ("sourceid", "id", "idx", "sentid", "sentenceid", "textid", "pairid", "item", "index")
SPLIT_NAMES = ("split", "partition")
_MTURK = ("hitid", "assignmentstatus")
COLUMN_NAMES = frozenset(
    name
    for group in (*TEXT_NAMES, *LABEL_NAMES, *PAIR_NAMES, ID_NAMES, SPLIT_NAMES, _MTURK)
    for name in group
)


def name_key(name: str) -> str:
    """The same for "Gold Label", "gold_label" and a repeated "gold_label (column 4)"."""
    name = re.sub(r" \(column \d+\)$", "", name)
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Vocabulary:
    """What the caller expects to find. It tells a header from a title, and from data."""

    names: frozenset[str] = COLUMN_NAMES
    labels: frozenset[str] = frozenset()
    expects_header: bool = True
    """Whether a first row that could be either a header or data is a header."""

    def is_value(self, cell: str) -> bool:
        """Whether the cell is a number or a label, and so no column's name."""
        return is_number(cell) or label_key(cell) in self.labels

    def count_names(self, cells: tuple[str, ...]) -> int:
        """How many known column names a row holds; none if it is plainly data."""
        count = sum(name_key(cell) in self.names for cell in cells)
        return 0 if count == 1 and any(map(self.is_value, cells)) else count
