from argparse import ArgumentParser
from typing import Any

from annotate.links import absolute_url
from annotate.models import Study
from annotate.studies import create_study
from sensitivity.management.base import FlipwiseCommand, by_name, run_by_id, whole_number
from sensitivity.models import Dataset


class Command(FlipwiseCommand):
    help = "Create a study on a data set, and print the link for its participants."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("name", metavar="study")
        add("--dataset", required=True)
        add("--kind", choices=Study.Kind.values)
        add("--title", help="what participants see")
        add("--per-item", type=whole_number(1), metavar="N", help="annotators for each item")
        add("--per-participant", type=whole_number(1), metavar="N", help="items for each person")
        add("--run", type=whole_number(1), metavar="ID", help="use this run and its sentences")
        add("--limit", type=whole_number(1), metavar="N", help="only the first N sentences")
        add("--seed", type=whole_number(0), metavar="N")
        add("--draft", action="store_true", help="do not open it yet")

    def handle(self, *, dataset: str, run: int | None, draft: bool, **options: Any) -> None:
        fields = ("name", "kind", "title", "per_item", "per_participant", "seed")
        study = Study(
            dataset=by_name(Dataset, dataset),
            run=run_by_id(run) if run else None,
            state=Study.State.DRAFT if draft else Study.State.OPEN,
            **{field: options[field] for field in fields if options[field] is not None},
        )
        for remark in create_study(study, limit=options["limit"]):
            self.say(remark)
        self.stdout.write(absolute_url(study.get_absolute_url()))
