from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any

from sensitivity import datasets
from sensitivity.errors import FlipwiseError
from sensitivity.importing.options import FORMATS, ReadOptions
from sensitivity.importing.results import Reading
from sensitivity.importing.sentences import MAX_FILE_BYTES
from sensitivity.management.base import FlipwiseCommand, by_name, mapping, read_file
from sensitivity.models import Task

_PREVIEW_ROWS = 5


class Command(FlipwiseCommand):
    help = "Import a file of texts into a data set. Whatever is not said about it is guessed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file")
        add("--name", required=True, metavar="DATASET")
        add("--task", required=True, help="such as sentiment, entailment or nli")
        add("--dry-run", action="store_true", help="show how the file is read, and store nothing")
        add("--skip-bad-rows", action="store_true", help="import the rest if some rows are bad")
        add("--format", choices=FORMATS)
        add("--encoding")
        add("--delimiter", help="a character, or tab, comma, semicolon or pipe")
        add("--quoting", action=BooleanOptionalAction, help="whether quotes enclose cells")
        add("--header", action=BooleanOptionalAction)
        add("--sheet", type=_name_or_number)
        for column in ("text", "pair", "label", "id", "split"):
            add(f"--{column}-column", type=_name_or_number, metavar="NAME_OR_NUMBER")
        add("--label-map", type=mapping, metavar="VALUE=LABEL,...")
        add("--segmented", action=BooleanOptionalAction, help="whether spaces mark CJK words")

    def handle(self, *, file: str, name: str, task: str, **options: Any) -> None:
        dataset = datasets.dataset_for(name, by_name(Task, task))
        given = ReadOptions(**{field.name: options[field.name] for field in fields(ReadOptions)})
        data = read_file(file, MAX_FILE_BYTES)
        reading = datasets.read_for(dataset.task, data, Path(file).name, given)
        if options["dry_run"]:
            self._preview(reading)
            plan = datasets.plan_import(dataset, reading)
        else:
            plan = datasets.import_sentences(dataset, reading, skip_bad=options["skip_bad_rows"])

        for remark in (*reading.notices, *plan.problems):
            self.say(str(remark))
        if plan.problems and not options["skip_bad_rows"]:
            raise FlipwiseError(
                f"Nothing was imported, because of the bad rows above ({len(plan.problems)}). "
                "Correct them, or add --skip-bad-rows."
            )
        if plan.present:
            self.say(f"{len(plan.present)} sentences are in “{name}” already.")
        verb = "Would import" if options["dry_run"] else "Imported"
        self.say(f"{verb} {len(plan.new)} sentences into “{name}”.")

    def _preview(self, reading: Reading) -> None:
        for name, value in vars(reading.options).items():
            if value not in (None, "") and name != "label_map":
                self.stdout.write(f"{name.replace('_', ' ')}: {value!r}")
        for value, label in reading.label_mapping.items():
            self.stdout.write(f"label {value!r}: {label}")
        for record in reading.records[:_PREVIEW_ROWS]:
            strings = " ".join(map(repr, record.text.strings))
            self.stdout.write(f"line {record.line}: {record.label or 'no label'} {strings}")


def _name_or_number(value: str) -> str | int:
    return int(value) if value.isdecimal() else value
