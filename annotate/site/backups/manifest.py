"""What a backup says about itself."""

import json
from dataclasses import asdict, dataclass
from typing import Self
from zipfile import ZipFile

from sensitivity.errors import FlipwiseError
from sensitivity.tasks.folders import TRAINED

FORMAT = 1
MANIFEST = "flipwise-backup.json"
FOLDERS = (TRAINED,)
"""Those of the data folder that rows point into. The secret key is deliberately left out."""


@dataclass(frozen=True)
class Manifest:
    release: str
    made_at: str
    migrations: list[list[str]]
    columns: dict[str, list[str]]
    rows: dict[str, int]
    files: list[str]

    @property
    def summary(self) -> str:
        return f"{sum(self.rows.values()):,} rows and {len(self.files):,} model files"

    def write(self, archive: ZipFile) -> None:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, **asdict(self)}, indent=1))

    @classmethod
    def read(cls, archive: ZipFile) -> Self:
        if MANIFEST not in archive.namelist():
            raise FlipwiseError(f"{archive.filename} is not a Flipwise backup.")
        fields = dict(json.loads(archive.read(MANIFEST)))
        if fields.pop("format") != FORMAT:
            raise from_the_future(fields["release"])
        return cls(**fields)


def member(table: str) -> str:
    return f"tables/{table}.jsonl"


def from_the_future(release: str) -> FlipwiseError:
    return FlipwiseError(f"This backup was made by Flipwise {release}. Upgrade to restore it.")
