from argparse import ArgumentParser
from typing import Any

from annotate.site import workers
from annotate.site.supervisor import supervise
from sensitivity.management.base import FlipwiseCommand, whole_number


class Command(FlipwiseCommand):
    help = "Run Celery workers that divide this machine's cores between them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_mutually_exclusive_group().add_argument
        add("--workers", type=whole_number(1, 256), default=workers.default_workers(), metavar="N")
        add("--threads", type=whole_number(1), metavar="N", help="be one worker with N threads")

    def handle(self, *, threads: int | None, **options: Any) -> None:
        if threads:
            workers.run_worker(threads)
        else:
            supervise(workers.worker_processes(options["workers"]))
