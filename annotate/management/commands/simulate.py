from argparse import ArgumentParser
from typing import Any

from annotate.models import Study
from annotate.simulation import simulate
from sensitivity.errors import FlipwiseError
from sensitivity.management.base import FlipwiseCommand, by_name, whole_number

_OUTCOMES = {"finished": "finished", "full": "were turned away because the study is full"}
_FAILURES = {
    "closed": "The study is closed.",
    "bad_link": "That server has another secret key, so it admits no simulated participants.",
}


class Command(FlipwiseCommand):
    help = "Rehearse a study with simulated participants, who take no real places."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--participants", type=whole_number(1, 100_000), required=True, metavar="N")
        add("--concurrency", type=whole_number(1, 1000), default=1, metavar="N")
        add("--url", default="", help="a running server of this installation; default: in process")
        add("--seed", type=whole_number(0), default=0, metavar="N")

    def handle(self, *, study: str, participants: int, **options: Any) -> None:
        chosen = {name: options[name] for name in ("concurrency", "url", "seed")}
        outcomes = simulate(by_name(Study, study), participants, **chosen)
        for outcome, number in outcomes.most_common():
            if outcome in _FAILURES:
                raise FlipwiseError(_FAILURES[outcome])
            self.say(f"{number} simulated participants {_OUTCOMES[outcome]}.")
