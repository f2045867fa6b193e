import sys
from argparse import ArgumentParser
from typing import Any

from analysis.exports import TABLES, Scope
from analysis.exports.archive import archive
from analysis.exports.contrast_set import contrast_set
from annotate.models import Study
from sensitivity.access import by_name
from sensitivity.errors import FlipwiseError
from sensitivity.files.csv_files import csv_lines
from sensitivity.management.base import FlipwiseCommand
from sensitivity.models import Dataset


class Command(FlipwiseCommand):
    help = "Write a table to standard output as CSV, all of them as a zip, or a contrast set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", choices=[*TABLES, "archive", "contrast_set", "contrast_card"])
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--dataset")
        source.add_argument("--study")
        parser.add_argument("--excel", action="store_true", help="add a BOM and defuse formulas")

    def handle(self, *, table: str, dataset: str, study: str | None, excel: bool, **_: Any) -> None:
        source = by_name(Dataset, dataset) if study is None else by_name(Study, study)
        if table == "archive":
            if sys.stdout.isatty():
                raise FlipwiseError("The archive is a zip file. Add: > archive.zip")
            sys.stdout.buffer.writelines(archive(Scope(source), excel=excel))
            return
        if table not in TABLES:
            if not isinstance(source, Study):
                raise FlipwiseError("A contrast set comes from one study. Give --study.")
            found = contrast_set(source)
            self.stdout.write(found.card() if table == "contrast_card" else found.as_json_lines())
            return
        chosen, written = TABLES[table], 0
        for line in csv_lines(chosen.columns, chosen.rows(Scope(source)), excel=excel):
            self.stdout.write(line)
            written += 1
        if written == 1:
            self.say(f"“{source}” has no {table} yet, so only the header was written.")
