from argparse import ArgumentParser
from typing import Any

from annotate.design.files import as_toml
from annotate.models import Study
from sensitivity.access import by_name
from sensitivity.management.base import FlipwiseCommand


class Command(FlipwiseCommand):
    help = "Write a study's settings as the TOML that `create_study --file` reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")

    def handle(self, *, study: str, **options: Any) -> None:
        self.stdout.write(as_toml(by_name(Study, study)))
