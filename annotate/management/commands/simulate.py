from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from annotate.models import Study
from annotate.simulation import require_admission, simulate
from sensitivity.access import by_name
from sensitivity.management.base import FlipwiseCommand, whole_number

_OUTCOMES = {
    "finished": "finished",
    "dropped_out": "dropped out",
    "screened_out": "were screened out",
    "full": "were turned away because the study is full",
}


def share(value: str) -> float:
    if not 0 <= float(value) <= 1:
        raise ArgumentTypeError("must be from 0 to 1, such as 0.2")
    return float(value)


class Command(FlipwiseCommand):
    help = "Rehearse a study with simulated participants, who take no real places."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--participants", type=whole_number(1, 100_000), required=True, metavar="N")
        add("--concurrency", type=whole_number(1, 1000), default=1, metavar="N")
        add("--url", default="", help="a running server of this installation; default: in process")
        add("--dropouts", type=share, default=0, metavar="SHARE", help="who leave midway")
        add("--careless", type=share, default=0, metavar="SHARE", help="who answer without reading")
        add("--seed", type=whole_number(0), default=0, metavar="N")

    def handle(self, *, study: str, participants: int, **options: Any) -> None:
        names = ("concurrency", "url", "seed", "dropouts", "careless")
        chosen = {name: options[name] for name in names}
        outcomes = simulate(by_name(Study, study), participants, **chosen)
        for outcome, number in outcomes.most_common():
            require_admission(outcome)
            self.say(f"{number} simulated participants {_OUTCOMES[outcome]}.")
