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
        add("experiment", choices=EXPERIMENTS, help="the experiment to run")
        add(
            "--size",
            choices=("quick", "paper"),
            default="quick",
            help="quick takes minutes, and paper can take days",
        )
        add("--seed", type=whole_number(0), default=0, metavar="N", help="the random seed")
        add("--out", type=Path, default=Path(), metavar="FOLDER", help="the folder to write to")
        add = parser.add_argument_group("changes to the size").add_argument
        add(
            "--bits",
            type=several(whole_number(1)),
            metavar="N,...",
            help="the lengths of the inputs",
        )
        add(
            "--repeats",
            type=whole_number(1, 100_000),
            metavar="N",
            help="how often each case is drawn",
        )
        add(
            "--steps",
            type=whole_number(1),
            metavar="N",
            help="the steps of training, or of each search",
        )
        add(
            "--networks",
            type=several(str),
            metavar="NAME,...",
            help="the networks, such as lstm,transformer",
        )

    def handle(self, *, experiment: str, size: str, seed: int, out: Path, **options: Any) -> None:
        changes = {field.name: options[field.name] for field in fields(Size) if options[field.name]}
        outcome = run_experiment(EXPERIMENTS[experiment], out, size=size, seed=seed, **changes)
        self.say(outcome.summary)
        self.stdout.write(f"{outcome.table}\n{outcome.figure}")
