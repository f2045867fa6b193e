"""The options that say who may take part, by earlier studies."""

from argparse import ArgumentParser


def add_audience(parser: ArgumentParser) -> None:
    for flag, meaning in {
        "--keep-out": "turn away the people of that study",
        "--admit-only": "admit only people who finished that study",
    }.items():
        parser.add_argument(flag, action="append", metavar="STUDY", help=meaning)
