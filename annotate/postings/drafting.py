"""Creating a study's draft on Prolific, at most once."""

import secrets
from collections.abc import Iterable
from dataclasses import asdict
from decimal import ROUND_UP, Decimal

from django.db import transaction
from django.utils import timezone

from annotate import recruiters
from annotate.costs import budget
from annotate.models import Pool, Posting, Study
from annotate.models.payments import IN_FLIGHT
from annotate.participation.assignment import lock_places
from annotate.participation.eligibility import clones_of
from annotate.recruiters.prolific import ProlificError, ProlificRefusal, drafts, studies
from annotate.recruiters.prolific.drafts import Wishes
from annotate.recruiters.prolific.studies import Phase, RemoteStudy
from sensitivity.errors import FlipwiseError


def posting_of(study: Study) -> Posting:
    return Posting.objects.get_or_create(study=study)[0]


def read(study: Study) -> RemoteStudy | None:
    """Ask Prolific about the study, and remember it. This also finds a draft that we lost."""
    posting = posting_of(study)
    if posting.ticket and (found := studies.find(posting.wishes["project"], posting.ticket)):
        _adopt(study, found)
    study.refresh_from_db()
    if not study.prolific_study_id:
        return None
    remote = studies.fetch(study.prolific_study_id)
    if remote.phase == Phase.DRAFT and posting.wishes:
        _learn_fee(study, remote)
    Posting.objects.filter(study=study).update(remote=asdict(remote))
    return remote


def takes_a_draft(study: Study, remote: RemoteStudy | None) -> bool:
    """Prolific cannot change a published reward, so an amended one needs a further study there."""
    if not remote or remote.phase == Phase.DRAFT:
        return True
    return remote.reward != study.reward and remote.phase in (Phase.PAUSED, Phase.ENDED)


def send_draft(study: Study, wishes: Wishes, site: str = "") -> None:
    """Create the draft, or bring the one that is there up to date."""
    if not study.on_prolific:
        raise FlipwiseError(f"The recruiter of “{study}” is not “prolific”.")
    if not takes_a_draft(study, remote := read(study)):
        raise FlipwiseError(f"It is {remote and remote.phase} on Prolific, and no longer a draft.")
    earlier = study.prolific_ids[bool(remote and remote.phase == Phase.DRAFT) :]
    if not (places := budget.affordable(study)) or not study.reward:
        raise FlipwiseError("A draft needs a reward, free places, and room under the maximum cost.")
    if (currency := studies.balance(wishes.workspace)[0]) != study.currency:
        raise FlipwiseError(
            f"That workspace pays in {currency}, and the study in {study.currency}. "
            "Change the study's currency under Recruiting and pay."
        )
    block = [*earlier, *_ids([*study.keep_out.all(), *clones_of(study)])]
    link = recruiters.entrance(study, site)
    body = drafts.draft(
        study, wishes, link, places, block=block, allow=_ids(study.admit_only.all())
    )
    if remote and remote.phase == Phase.DRAFT:
        studies.revise(remote.id, body)
        Posting.objects.filter(study=study).update(wishes=asdict(wishes))
    else:
        _create(study, wishes, body, remote.id if remote else "")
    read(study)


def _ids(others: Iterable[Study]) -> list[str]:
    """Of those that anyone has come to. Prolific has no people for the others."""
    attended = [one for one in others if one.participants.filter(pool=Pool.REAL).exists()]
    return [remote for one in attended if one.on_prolific for remote in one.prolific_ids]


def _create(study: Study, wishes: Wishes, body: dict[str, object], replacing: str) -> None:
    ticket = _take_ticket(study, wishes, replacing)
    try:
        _adopt(study, studies.create(drafts.with_ticket(body, ticket)))
    except ProlificRefusal:
        Posting.objects.filter(study=study).update(ticket="")
        raise
    except ProlificError as error:
        raise FlipwiseError(
            f"{error} The draft may have been made. Try again: it is looked for first."
        ) from error


@transaction.atomic(durable=True)
def _take_ticket(study: Study, wishes: Wishes, replacing: str) -> str:
    """Committed before the request leaves, and sent with it, so that the draft can be found."""
    if lock_places(study).prolific_study_id != replacing:
        raise FlipwiseError("A draft has just been made.")
    posting = posting_of(study)
    if posting.ticket and posting.asked_at and timezone.now() - posting.asked_at < IN_FLIGHT:
        raise FlipwiseError(
            "A draft was asked for a moment ago, and Prolific does not show it yet. So that there "
            "is never a second, try again in five minutes."
        )
    posting.ticket = posting.ticket or f"flipwise-{secrets.token_hex(12)}"
    posting.wishes, posting.asked_at = asdict(wishes), timezone.now()
    posting.save(update_fields=["ticket", "wishes", "asked_at"])
    return posting.ticket


@transaction.atomic
def _adopt(study: Study, remote: RemoteStudy) -> None:
    study = lock_places(study)
    earlier = [one for one in study.prolific_ids if one != remote.id]
    study.prolific_study_id, study.prolific_other_ids = remote.id, " ".join(earlier)
    study.save(update_fields=["prolific_study_id", "prolific_other_ids"])
    Posting.objects.filter(study=study).update(ticket="", followed="", remote=asdict(remote))


def _learn_fee(study: Study, remote: RemoteStudy) -> None:
    """In place of the cautious guess, while no money is committed."""
    if study.fee is not None or not (rewards := remote.reward * remote.places):
        return
    share = studies.quote(remote.reward, remote.places) / rewards - 1
    fee = (100 * max(share, Decimal(0))).quantize(Decimal("0.01"), ROUND_UP)
    Study.objects.filter(pk=study.pk, fee=None, planned_pay=None).update(fee=fee)
    study.refresh_from_db(fields=["fee"])
