"""Deleting a study. Rehearsals go with it, and real people's work never does."""

from django.db import transaction

from annotate.models import Pool, Study
from annotate.participation.assignment import lock_places
from annotate.pay.earnings import debts
from annotate.privacy import erasure
from sensitivity.engine.wording import count
from sensitivity.errors import FlipwiseError


def obstacles(study: Study) -> list[str]:
    real = study.participants.filter(pool=Pool.REAL).count()
    return [
        *[f"“{study}” holds the work of {count(real, 'real participant')}."] * bool(real),
        *[f"“{study}” still owes money to someone who was erased."] * bool(debts(study)),
        *[f"“{study}” has payments in its ledger."] * study.payouts.exists(),
        *(f"“{other}” labels the rewrites of “{study}”." for other in study.validations.all()),
        *(f"“{other}” admits only the people of “{study}”." for other in study.follow_ups.all()),
    ]


@transaction.atomic
def delete_study(study: Study) -> None:
    erasure.discard_rehearsals(study, Pool.SIMULATED, Pool.PREVIEW)
    if found := obstacles(lock_places(study)):
        raise FlipwiseError(" ".join(found))
    study.erasures.all().delete()
    study.delete()
