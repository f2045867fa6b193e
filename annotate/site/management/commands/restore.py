from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.site import backups
from sensitivity.management.base import FlipwiseCommand


class Command(FlipwiseCommand):
    help = "Load a backup from this or any earlier release into an installation with no data."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip file that backup wrote")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest = backups.restore(file)
        self.say(f"Restored {manifest.summary}, as they were at {manifest.made_at}.")
