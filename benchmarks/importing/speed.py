"""CPU time and memory of `flipwise import_dataset`, from its start to the database's commit.

    python -m benchmarks.importing.speed [--sentences N] [--database URL]

It also times the refusal of a file beyond each limit. A database that is given must be empty.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from openpyxl import Workbook

from sensitivity.importing import limits

COLUMNS = ("id", "text", "label", "split", "source")


def rows(number: int) -> Iterator[tuple[str, ...]]:
    """Made-up words, 20 to a sentence on average, as in SST-2."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlué", k=rng.randint(2, 8))) for _ in range(20_000)]
    for index in range(number):
        text = " ".join(rng.choices(words, k=rng.randint(5, 35)))
        yield f"s{index}", text, rng.choice(("negative", "positive")), "train", rng.choice(words)


def write_sentences(folder: Path, number: int) -> list[Path]:
    paths = [folder / f"sentences.{kind}" for kind in ("csv", "jsonl", "xlsx")]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    with paths[0].open("w", newline="", encoding="utf-8") as table, paths[1].open("w") as lines:
        writer = csv.writer(table)
        writer.writerow(COLUMNS)
        sheet.append(COLUMNS)
        for row in rows(number):
            writer.writerow(row)
            sheet.append(row)
            print(json.dumps(dict(zip(COLUMNS, row, strict=True))), file=lines)
    book.save(paths[2])
    return paths


def write_oversized(folder: Path) -> list[Path]:
    contents = {
        "bytes.txt": b"a" * (limits.MAX_FILE_BYTES + 1),
        "rows.csv": b"text,label\n" + b"a b,1\n" * (limits.MAX_ROWS + 1),
        "nesting.json": b"[" * 1_000_000,
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    with (
        zipfile.ZipFile(folder / "unpacked.xlsx", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(limits.MAX_UNPACKED_BYTES // 10**6 + 1):
            member.write(b" " * 10**6)
    return [folder / name for name in (*contents, "unpacked.xlsx")]


def flipwise(*arguments: object) -> str:
    """Run a command, and say what it cost and what it said last."""
    command = [sys.executable, "-m", "annotate.site", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
        usage = os.wait4(process.pid, 0)[2]
        output.seek(0)
        said = output.readlines()[-1].strip()
    return f"{usage.ru_utime + usage.ru_stime:5.1f} CPU-s {usage.ru_maxrss / 1000:4.0f} MB  {said}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--database", default="", metavar="URL", help="default: SQLite")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(FLIPWISE_DATA_DIR=scratch, DATABASE_URL=given.database)
        flipwise("migrate")
        files = write_sentences(Path(scratch), given.sentences)
        for path in (*files, files[0], *write_oversized(Path(scratch))):
            cost = flipwise("import_dataset", path, "--name", path.name, "--task", "sentiment")
            print(f"{path.name:16} {cost}", flush=True)


if __name__ == "__main__":
    main()
