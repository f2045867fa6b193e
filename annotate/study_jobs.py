"""What goes on by itself while a study runs. The sweep calls this every few seconds."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from annotate.models import Chore, Pool, Study
from annotate.participation import assignment
from annotate.pay import submissions
from annotate.quality import scoring
from annotate.recruiters.prolific import api
from annotate.simulation import simulate
from sensitivity.errors import FlipwiseError
from sensitivity.jobs.dispatch import hint

CHORE_JOB = "annotate.do_chore"
SCORE, SYNC, REHEARSE = "score", "sync", "rehearse"
REHEARSAL_SIZE = 30
_AGAIN = timedelta(minutes=2)
"""The time between two readings from Prolific, and after which a message counts as lost."""
_AFTER_AN_ERROR = timedelta(minutes=10)


def sweep() -> None:
    holding = Study.objects.filter(participants__released=False, participants__ended_at=None)
    for study in holding.distinct():
        assignment.expire_leases(study)
    resting = Chore.objects.filter(due_at__gt=timezone.now())
    for study in Study.objects.exclude(chores__in=resting.filter(job=SCORE)):
        if study.is_flip and scoring.unscored(study).exists():
            _queue(study, SCORE)
    for study in Study.objects.filter(state__in=(Study.State.OPEN, Study.State.PAUSED)):
        if study.on_prolific and study.prolific_study_id and api.is_configured():
            _queue(study, SYNC)
    for study in Study.objects.filter(chores__job=REHEARSE):
        _queue(study, REHEARSE)


def start_rehearsal(study: Study) -> None:
    _queue(study, REHEARSE)


def _rehearse(study: Study) -> None:
    """The one chore that ends."""
    simulate(study, REHEARSAL_SIZE - study.participants.filter(pool=Pool.SIMULATED).count())
    study.chores.filter(job=REHEARSE).delete()


_WORK: dict[str, Callable[[Study], None]] = {
    SCORE: scoring.score_rewrites,
    SYNC: submissions.sync,
    REHEARSE: _rehearse,
}


def _queue(study: Study, job: str) -> None:
    chore, _new = study.chores.get_or_create(job=job)
    now = timezone.now()
    if Chore.objects.filter(pk=chore.pk, due_at__lte=now).update(due_at=now + _AGAIN):
        hint(CHORE_JOB, chore.pk)


def do(chore: Chore) -> None:
    row = Chore.objects.filter(pk=chore.pk)
    try:
        _WORK[chore.job](chore.study)
    except FlipwiseError as error:
        row.update(error=str(error), due_at=timezone.now() + _AFTER_AN_ERROR)
    else:
        row.update(error="", **({"due_at": timezone.now()} if chore.job == SCORE else {}))
