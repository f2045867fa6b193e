"""A researcher's decisions about people and single rewrites. Each can be taken back."""

from collections.abc import Sequence

from django.db import transaction

from annotate.kinds.flip.counting import recount_flips
from annotate.models import Assignment, Participant, Review, Rewrite
from annotate.models.people import LEFT_OUT
from annotate.participation import assignment
from sensitivity.errors import FlipwiseError


def decide(subject: Participant | Rewrite, review: str, reason: str = "") -> None:
    """Leaving a person out reopens their places, and taking them back fills these again."""
    if isinstance(subject, Rewrite):
        decide_rewrites([subject], review, reason)
        return
    with transaction.atomic():
        _store([subject], review, reason)
        assignment.recount_for(subject)


@transaction.atomic
def decide_rewrites(rewrites: Sequence[Rewrite], review: str, reason: str = "") -> None:
    """Of one study. Their authors are locked first, as in a save and in an erasure."""
    answers = Assignment.objects.filter(pk__in=[one.assignment_id for one in rewrites])
    authors = Participant.objects.filter(pk__in=answers.values("participant")).order_by("pk")
    locked = list(authors.select_for_update(no_key=True))
    _store(rewrites, review, reason)
    recount_flips(answers)
    assignment.update_validations(locked[0].study)


def _store(subjects: Sequence[Participant] | Sequence[Rewrite], review: str, reason: str) -> None:
    if review not in Review.values:
        raise FlipwiseError(f"Choose from: {', '.join(Review.values)}.")
    if review in LEFT_OUT and not reason.strip():
        raise FlipwiseError("Give a reason for rejecting or excluding.")
    rows = type(subjects[0])._default_manager.filter(pk__in=[one.pk for one in subjects])
    if rows.update(review=review, reason=reason.strip()) < len(subjects):
        raise FlipwiseError("That person has just been erased.")
    for subject in subjects:
        subject.review, subject.reason = review, reason.strip()
