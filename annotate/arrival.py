"""Letting a person into a study."""

import secrets

from django.core import signing
from django.db import transaction
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from annotate import assignment
from annotate.errors import Refusal
from annotate.models import Participant, Person, Pool, Study

_PSEUDONYM_PREFIX: dict[str, str] = {Pool.REAL: "p", Pool.SIMULATED: "simulated"}


def simulation_pass(study: Study) -> str:
    """Proof that an arrival comes from `flipwise simulate` on this installation."""
    return signing.Signer(salt="annotate.simulation").signature(study.key)


def pool_for(study: Study, given_pass: str | None) -> Pool:
    if given_pass is None:
        return Pool.REAL
    if not constant_time_compare(given_pass, simulation_pass(study)):
        raise Refusal("bad_link", _("This link is not valid."))
    return Pool.SIMULATED


def returning(study: Study, pool: Pool, visitor: str) -> Participant | None:
    return study.participants.filter(
        person__recruiter=_recruiter(pool), person__external_id=visitor
    ).first()


@transaction.atomic
def admit(study: Study, pool: Pool, visitor: str) -> Participant:
    """Give a newcomer a set of items. Someone who was admitted before gets their place back."""
    study = assignment.lock_places(study)
    if participant := returning(study, pool, visitor):
        return participant
    require_open(study, pool)
    item_ids = assignment.next_set(study, pool)
    if not item_ids:
        raise Refusal("full", _("This study already has all the participants it needs."))
    person, _created = Person.objects.get_or_create(
        recruiter=_recruiter(pool),
        external_id=visitor,
        defaults={"pseudonym": f"{_PSEUDONYM_PREFIX[pool]}-{secrets.token_hex(6)}"},
    )
    participant = Participant.objects.create(study=study, person=person, pool=pool)
    assignment.assign(participant, item_ids)
    return participant


def require_open(study: Study, pool: Pool) -> None:
    rehearsing = study.state == Study.State.DRAFT and pool != Pool.REAL
    if study.state != Study.State.OPEN and not rehearsing:
        raise Refusal("closed", _("This study is not open."))


def _recruiter(pool: Pool) -> str:
    return "browser" if pool == Pool.REAL else pool
