"""Which texts a trained model has seen, kept in its folder so that it never judges them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import regex

from sensitivity.engine.errors import ModelError
from sensitivity.engine.text import Text
from sensitivity.importing.spelling import text_key

_FILE = "training.json"


def fingerprint(text: Text) -> str:
    """The same whatever the case, spacing, punctuation, marks or a pair's order."""
    letters = (regex.sub(r"\p{P}", "", key) for key in text_key(text.strings))
    return hashlib.sha256(json.dumps(sorted(letters)).encode()).hexdigest()[:16]


def fold_of(key: str, seed: int, folds: int) -> int:
    """By the text alone, so its repeats share its fold in this data set and in any other."""
    return int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()) % folds


def fold_folder(folder: Path, fold: int) -> Path:
    return folder / f"fold-{fold}"


@dataclass(frozen=True)
class Record:
    """What a training leaves beside its model."""

    name: str
    """What reports call this kind of model."""
    seed: int
    folds: list[str]
    """After cross-validation, the revision of the model that left out each fold."""
    trained_on: list[str]
    """Otherwise, the keys of the texts that the one model saw."""
    results: dict[str, float]

    @cached_property
    def _seen(self) -> frozenset[str]:
        return frozenset(self.trained_on)

    def fold_for(self, text: Text) -> int | None:
        """Which of the models has not seen the text, if any."""
        key = fingerprint(text)
        if self.folds:
            return fold_of(key, self.seed, len(self.folds))
        return None if key in self._seen else 0

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self)))


def record_of(model: str) -> Record | None:
    """None for a model that was trained elsewhere: nobody can tell what that has seen."""
    if not model:
        return None
    try:
        path = Path(model, _FILE).expanduser()
        changed = path.stat().st_mtime_ns
    except (OSError, ValueError, RuntimeError):
        return None
    return _read(path, changed)


@lru_cache(maxsize=8)
def _read(path: Path, _changed: int) -> Record:
    try:
        return Record(**json.loads(path.read_text()))
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"{path} is not the record of a training, or it is damaged.") from error
