"""What the import commands share."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from sensitivity.datasets.matching import MATCHES
from sensitivity.errors import FlipwiseError
from sensitivity.importing.layouts import LAYOUTS, NO_LAYOUT
from sensitivity.importing.limits import MAX_FILE_BYTES
from sensitivity.importing.options import FORMATS, ReadOptions
from sensitivity.importing.outcomes import ImportOutcome, Mode
from sensitivity.importing.results import File
from sensitivity.management.base import ENCODING_HELP, FlipwiseCommand, mapping, read_file

LANGUAGE_HELP = "the data set's, such as de or zh; it chooses the default sampler"


def load(path: str) -> File:
    return File(path, read_file(path, MAX_FILE_BYTES))


def _name_or_number(value: str) -> str | int:
    return int(value) if value.isdecimal() else value


class ImportCommand(FlipwiseCommand):
    """Has an option for each field of `options_class`, and reports what `run` did."""

    options_class: type[ReadOptions] = ReadOptions

    def run(self, options: Any, mode: Mode, **given: Any) -> ImportOutcome:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--dry-run", action="store_true", help="show how the file is read, and store nothing")
        add("--skip-bad-rows", action="store_true", help="import the rest if some rows are bad")
        column = {"type": _name_or_number, "metavar": "NAME_OR_NUMBER"}
        others: dict[str, dict[str, Any]] = {
            "format": {"choices": FORMATS},
            "encoding": {"help": ENCODING_HELP},
            "delimiter": {"help": "a character, or tab, comma, semicolon or pipe"},
            "quoting": {"action": BooleanOptionalAction, "help": "whether quotes enclose cells"},
            "layout": {"choices": [*LAYOUTS, NO_LAYOUT], "help": "the tool that wrote the file"},
            "header": {"action": BooleanOptionalAction},
            "match": {"choices": list(MATCHES), "help": "what tells a row's sentence"},
            "label_map": {"type": mapping, "metavar": "VALUE=LABEL,..."},
            "segmented": {"action": BooleanOptionalAction, "help": "whether spaces mark CJK words"},
        }
        for name in self.options_class.names():
            add(f"--{name.replace('_', '-')}", **others.get(name, column))

    def handle(self, *, dry_run: bool, skip_bad_rows: bool, **given: Any) -> None:
        options = self.options_class(
            **{name: given.pop(name) for name in self.options_class.names()}
        )
        outcome = self.run(options, Mode(dry_run, skip_bad_rows), **given)
        if dry_run:
            self._preview(outcome)
        for remark in (*outcome.read_as(), *outcome.notices, *outcome.problems):
            self.say(str(remark))
        if outcome.problems and not skip_bad_rows:
            raise FlipwiseError(
                f"Nothing was imported, because of the bad rows above ({len(outcome.problems)}). "
                "Correct them, or add --skip-bad-rows."
            )
        self.say(outcome.summary(stored=not dry_run))

    def _preview(self, outcome: ImportOutcome) -> None:
        for name, value in outcome.settled.items():
            if value not in (None, "") and name not in ("label_map", "label_file"):
                self.stdout.write(f"{name.replace('_', ' ')}: {value!r}")
        self.stdout.write(f"columns: {outcome.columns}")
        for value, label in outcome.label_mapping.items():
            self.stdout.write(f"label {value!r}: {label or 'no label'}")
        for row in outcome.first_rows:
            self.stdout.write(", ".join(f"{name}: {value!r}" for name, value in row.items()))
