"""How fast a study's answers come in."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate

from django.db.models import Count, QuerySet
from django.db.models.functions import TruncMinute
from django.utils import timezone

from annotate.models import Assignment, Pool, Study
from annotate.models.people import counted
from annotate.participation.assignment import answers
from annotate.participation.funnel import Fill

_RECENT, _FEWEST = 100, 10
_LONGEST = timedelta(days=36_500)


@dataclass(frozen=True)
class Forecast:
    left: timedelta
    answers: int
    """The latest ones, whose pace it assumes."""


def _real_answers(study: Study) -> QuerySet[Assignment]:
    return answers(study).filter(counted("participant__"), participant__pool=Pool.REAL)


def answers_over_time(study: Study) -> list[tuple[datetime, int]]:
    """Each minute in which some came, with the number until its end."""
    minutes = _real_answers(study).values_list(TruncMinute("finished_at")).annotate(Count("pk"))
    rows = sorted(minutes.order_by())
    return list(zip((at for at, _ in rows), accumulate(n for _, n in rows), strict=True))


def time_left(study: Study, places: Fill) -> Forecast | None:
    """The silence since the last answer counts too, so a study that has stalled shows it."""
    latest = _real_answers(study).order_by("-finished_at").values_list("finished_at", flat=True)
    times = [at for at in latest[:_RECENT] if at]
    if len(times) < _FEWEST or places.filled >= places.places:
        return None
    each = (timezone.now() - times[-1]) / (len(times) - 1)
    seconds = each.total_seconds() * (places.places - places.filled)
    return Forecast(timedelta(seconds=min(seconds, _LONGEST.total_seconds())), len(times))
