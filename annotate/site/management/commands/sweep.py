from typing import Any

from annotate.site import sweeping
from annotate.site.supervisor import supervise
from sensitivity.management.base import FlipwiseCommand


class Command(FlipwiseCommand):
    help = "Keep requeuing stuck jobs. `serve` does this by itself."

    def handle(self, **options: Any) -> None:
        supervise([], sweeping.sweep)
