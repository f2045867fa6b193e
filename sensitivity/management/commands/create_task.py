from argparse import ArgumentParser
from typing import Any

from sensitivity.files.toml_files import parse
from sensitivity.management.base import FlipwiseCommand, read_file
from sensitivity.tasks.definitions import MAX_TASK_BYTES, create_task


class Command(FlipwiseCommand):
    help = "Create the task that a TOML file describes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file")

    def handle(self, *, file: str, **options: Any) -> None:
        task = create_task(parse(read_file(file, MAX_TASK_BYTES)))
        self.say(f"Created the task “{task}”, with {task.labels.count()} labels.")
