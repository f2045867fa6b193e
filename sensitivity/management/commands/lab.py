from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from sensitivity.boolean.experiments import EXPERIMENTS
from sensitivity.boolean.experiments.base import Size
from sensitivity.boolean.experiments.running import run_experiment
from sensitivity.management.base import FlipwiseCommand, whole_number

Item = TypeVar("Item", int, str)


def several(parse: Callable[[str], Item]) -> Callable[[str], tuple[Item, ...]]:
    """An argparse type for `a,b,c`."""
    return lambda value: tuple(sorted({parse(part.strip()) for part in value.split(",")}))


class Command(FlipwiseCommand):
    help = "Run an experiment on Boolean functions, and write a CSV file and a figure."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("experiment", choices=EXPERIMENTS)
        add("--size", choices=("quick", "paper"), default="quick", help="default: quick")
        add("--seed", type=whole_number(0), default=0, metavar="N")
        add("--out", type=Path, default=Path(), metavar="FOLDER", help="default: the current one")
        add = parser.add_argument_group("changes to the size").add_argument
        add("--bits", type=several(whole_number(1)), metavar="N,...", help="lengths of input")
        add("--repeats", type=whole_number(1, 100_000), metavar="N", help="draws of each case")
        add("--steps", type=whole_number(1), metavar="N", help="of training, or of each search")
        add("--networks", type=several(str), metavar="NAME,...", help="such as lstm,transformer")

    def handle(self, *, experiment: str, size: str, seed: int, out: Path, **options: Any) -> None:
        changes = {field.name: options[field.name] for field in fields(Size) if options[field.name]}
        outcome = run_experiment(EXPERIMENTS[experiment], out, size=size, seed=seed, **changes)
        self.say(outcome.summary)
        self.stdout.write(f"{outcome.table}\n{outcome.figure}")
