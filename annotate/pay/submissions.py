"""Keeping participants in step with their submissions on Prolific, and approving these."""

from collections import defaultdict
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet

from annotate.models import Participant, Payment, Payout, Pool, Review, Study
from annotate.participation import assignment
from annotate.pay.earnings import ZERO
from annotate.recruiters import prolific
from annotate.recruiters.prolific import Standing, statuses_of
from sensitivity.errors import FlipwiseError

_APPROVED, _GAVE_UP = statuses_of(Standing.APPROVED), statuses_of(Standing.GAVE_UP)
_NOT_APPROVABLE = statuses_of(Standing.UNREPORTED, Standing.APPROVED, Standing.OTHERWISE_DECIDED)


def sync(study: Study) -> None:
    """Read the statuses. Those who returned the study or timed out free their places."""
    if not (study.on_prolific and study.prolific_study_id):
        raise FlipwiseError(f"“{study}” has no Prolific study id.")
    by_person: defaultdict[str, dict[str, prolific.Submission]] = defaultdict(dict)
    for submission in prolific.submissions(study.prolific_study_id):
        by_person[submission.participant][submission.id] = submission  # pages may overlap
    real = study.participants.filter(pool=Pool.REAL)
    for participant in real.select_related("person"):
        # Matched by person. The submission id in a link is only what the visitor claimed.
        if theirs := by_person.get(participant.person.external_id, {}).values():
            live = min(theirs, key=lambda one: one.status in _GAVE_UP)
            real.filter(pk=participant.pk).update(
                submission_id=live.id,
                submission_status=live.status,
                bonus_received=sum((one.bonus for one in theirs), ZERO),
            )
    real.filter(submission_status__in=_APPROVED).exclude(approval_error="").update(
        approval_error=""
    )
    assignment.release(study, real.filter(submission_status__in=_GAVE_UP))
    _record_rewards(study)


@transaction.atomic
def _record_rewards(study: Study) -> None:
    study = assignment.lock_places(study)
    approved = study.participants.filter(pool=Pool.REAL, submission_status__in=_APPROVED)
    unrecorded = approved.exclude(payments__payout__method=Payout.Method.APPROVAL)
    if new := [person for person in unrecorded.prefetch_related("version") if person.terms.reward]:
        payout = study.payouts.create(method=Payout.Method.APPROVAL, state=Payout.State.PAID)
        Payment.objects.bulk_create(
            Payment(payout=payout, participant=person, amount=person.terms.reward) for person in new
        )


def approvable(study: Study) -> QuerySet[Participant]:
    finished = study.participants.filter(pool=Pool.REAL, stage=Participant.Stage.FINISHED)
    unrejected = finished.exclude(review=Review.REJECTED).prefetch_related("version")
    return unrejected.exclude(submission_status__in=_NOT_APPROVABLE)


def approve(study: Study, confirmed_total: Decimal) -> str:
    """Approve everyone who finished. Only Prolific's own word marks anyone as approved."""
    sync(study)
    people = list(approvable(study))
    if confirmed_total != (total := sum((person.terms.reward for person in people), ZERO)):
        raise FlipwiseError(f"Nobody was approved: the rewards now come to {study.money(total)}.")
    refused = 0
    for person in people:
        try:
            prolific.approve(person.submission_id)
        except prolific.ProlificRefusal as refusal:
            Participant.objects.filter(pk=person.pk).update(approval_error=str(refusal))
            refused += 1
    sync(study)
    return f"Prolific accepted {len(people) - refused} approvals and refused {refused}."
