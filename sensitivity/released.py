"""Functions that a release offered and that Flipwise itself no longer calls. See `moves.toml`."""

from django.db.models import QuerySet

from sensitivity.jobs import claims
from sensitivity.models import Estimate, Training


def release(estimates: QuerySet[Estimate]) -> None:
    claims.release(estimates)


def stop_trainings(trainings: QuerySet[Training]) -> None:
    claims.stop(trainings)
