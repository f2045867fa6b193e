"""A researcher's decisions about people and single rewrites. Each can be taken back."""

from django.db import transaction

from annotate.kinds.flip.counting import recount_flips
from annotate.models import Assignment, Participant, Review, Rewrite
from annotate.models.people import LEFT_OUT
from annotate.participation import assignment
from sensitivity.errors import FlipwiseError


@transaction.atomic
def decide(subject: Participant | Rewrite, review: str, reason: str = "") -> None:
    """Leaving a person out reopens their places, and taking them back fills these again."""
    if review not in Review.values:
        raise FlipwiseError(f"Choose from: {', '.join(Review.values)}.")
    if review in LEFT_OUT and not reason.strip():
        raise FlipwiseError("Give a reason for rejecting or excluding.")
    subject.review, subject.reason = review, reason.strip()
    row = type(subject)._default_manager.filter(pk=subject.pk)
    if isinstance(subject, Rewrite):  # their author first, as in a save and in an erasure
        author = Participant.objects.filter(pk=subject.assignment.participant_id)
        author.select_for_update(no_key=True).first()
    if not row.update(review=review, reason=subject.reason):
        raise FlipwiseError("That person has just been erased.")
    if isinstance(subject, Participant):
        assignment.recount_for(subject)
    else:
        recount_flips(Assignment.objects.filter(pk=subject.assignment_id))
        assignment.update_validations(subject.assignment.participant.study)
