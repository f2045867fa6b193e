import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.fitting import fit_studies
from analysis.stats.regression import FAMILIES, PAPER_FORMULA, regress
from annotate.models import Study
from sensitivity.errors import FlipwiseError
from sensitivity.importing.sentences import MAX_FILE_BYTES
from sensitivity.importing.tables import read_table
from sensitivity.management.base import FlipwiseCommand, by_name, read_file, require_database


class Command(FlipwiseCommand):
    help = "Fit a regression to studies or a CSV file. The default is the paper's."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--study", nargs="+", action="extend")
        source.add_argument("--csv", metavar="FILE")
        add = parser.add_argument
        add("--formula", help=f"default: {PAPER_FORMULA}")
        add("--family", choices=FAMILIES, default="poisson")
        add("--reference", metavar="TASK", help="the task that others are compared with")
        add("--json", action="store_true")

    def handle(self, *, study: list[str] | None, csv: str, **options: Any) -> None:
        model = {name: options[name] for name in ("formula", "family", "reference")}
        if study:
            require_database()
            fit = fit_studies([by_name(Study, name) for name in study], **model)
        else:
            fit = regress(_read_frame(csv), **model)
        if options["json"]:
            self.stdout.write(json.dumps(fit.as_json(), indent=2))
            for note in fit.notes:
                self.say(note)
        else:
            self.stdout.write(fit.as_text())


def _read_frame(path: str) -> pd.DataFrame:
    table = read_table(read_file(path, MAX_FILE_BYTES), Path(path).name)
    if table.problems:
        raise FlipwiseError(f"{path} cannot be read whole. {table.problems[0]}")
    return pd.DataFrame(
        [row.cells for row in table.rows],
        columns=table.columns,
    )
