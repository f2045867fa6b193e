from argparse import ArgumentParser
from typing import Any

from sensitivity import datasets
from sensitivity.access import by_name
from sensitivity.importing.options import ReadOptions
from sensitivity.importing.outcomes import ImportOutcome, Mode
from sensitivity.management.importing import LANGUAGE_HELP, ImportCommand, load
from sensitivity.models import Task


class Command(ImportCommand):
    help = "Import a file of texts into a data set. Whatever is not said about it is guessed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file")
        add("--name", required=True, metavar="DATASET")
        add("--task", required=True, help="such as sentiment, entailment or nli")
        add("--language", default="", metavar="CODE", help=LANGUAGE_HELP)
        add(
            "--extra-only",
            action="store_true",
            help="add no sentences, but the file's other columns to those with the same text",
        )
        add(
            "--correct-labels",
            action="store_true",
            help="replace the labels of stored sentences; missing ones are always filled in",
        )
        super().add_arguments(parser)

    def run(self, options: ReadOptions, mode: Mode, **given: Any) -> ImportOutcome:
        task = by_name(Task, given["task"])
        dataset = datasets.dataset_for(given["name"], task, language=given["language"])
        file, correct = load(given["file"]), given.get("correct_labels", False)
        if given["extra_only"]:
            return datasets.import_extra(dataset, file, options, mode)
        return datasets.import_file(dataset, file, options, mode, correct=correct)
