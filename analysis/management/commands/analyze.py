import json
from argparse import ArgumentParser
from dataclasses import asdict, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.exports import TABLES, Scope
from analysis.fitting import fit_studies
from analysis.management.files import check_output, read_frame, write_output
from analysis.reporting.data import Options, ReportData
from analysis.reporting.report import build_report
from analysis.stats.paper import OUTCOMES, PREDICTORS
from analysis.stats.regression import FAMILIES, PAPER_FORMULA, regress
from annotate.models import Study
from sensitivity.management.base import FlipwiseCommand, by_name, require_database


class Command(FlipwiseCommand):
    help = "Fit a regression to studies or a CSV file. The default is the paper's."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--study", nargs="+", action="extend")
        source.add_argument("--csv", metavar="FILE")
        add = parser.add_argument
        add("--outcome", choices=OUTCOMES, default=Options.outcome)
        add("--predictor", choices=PREDICTORS, default=Options.predictor)
        add("--formula", help=f"default: {PAPER_FORMULA}")
        add("--family", choices=FAMILIES, default=Options.family)
        add("--reference", metavar="TASK", help="the task that others are compared with")
        add("--json", action="store_true")
        add("--report", type=Path, metavar="FILE.html", help="also write the whole report")

    def handle(self, *, study: list[str] | None, csv: str, **options: Any) -> None:
        model = Options(**{field.name: options[field.name] for field in fields(Options)})
        if report := options["report"]:
            check_output(report, ".html", ".htm")
        if study:
            require_database()
            studies = [by_name(Study, name) for name in dict.fromkeys(study)]
            fit = fit_studies(studies, **asdict(model))
        else:
            flips = read_frame(csv)
            fit = regress(flips, **asdict(model))
        if options["json"]:
            self.stdout.write(json.dumps(fit.as_json(), indent=2))
            for note in fit.notes:
                self.say(note)
        else:
            self.stdout.write(fit.as_text())
        if report:
            if study:
                rows = (row for one in studies for row in TABLES["flips"].rows(Scope(one)))
                flips = pd.DataFrame(rows, columns=TABLES["flips"].columns, dtype=object)
            about = {
                "Data": ", ".join(study or [Path(csv).name]),
                "Made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            }
            document = build_report(ReportData(flips=flips, options=model, about=about))
            write_output(report, document.as_html().encode())
            self.say(f"Wrote {report}.")
