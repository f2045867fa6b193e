"""Paying what is due, at most once.

A payout is in the ledger, committed, before any request leaves. From then on nobody is due that
money, whatever happens next. Only a clear refusal or a person's decision makes it due again.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction

from annotate.models import Participant, Payment, Payout, Study
from annotate.participation.assignment import lock_places
from annotate.pay import submissions
from annotate.pay.earnings import ZERO, Account, accounts
from annotate.recruiters import prolific
from sensitivity.errors import FlipwiseError

MAX_PEOPLE = 200
"""In one request to Prolific, whose own limit may be this. Any others wait for the next."""

Method, State = Payout.Method, Payout.State


@dataclass(frozen=True)
class Plan:
    amounts: list[tuple[Participant, Decimal]]

    @property
    def total(self) -> Decimal:
        return sum((amount for _, amount in self.amounts), ZERO)


def dry_run(study: Study, found: Iterable[Account], method: str) -> Plan:
    if method == Method.APPROVAL:
        people = submissions.approvable(study).select_related("person")
        return Plan([(person, person.terms.reward) for person in people])
    due = [(account.participant, account.due) for account in found if account.due]
    # Prolific refuses the whole list if it does not know one of the ids.
    if method == Method.PROLIFIC:
        due = [(person, amount) for person, amount in due if person.submission_status][:MAX_PEOPLE]
    return Plan(due)


def bulk_list_of(payout: Payout) -> str:
    """In the form of Prolific's bulk bonus box. An id begins with a letter or digit."""
    payments = payout.payments.exclude(participant=None)
    lines = payments.values_list("participant__person__external_id", "amount")
    return "".join(f"{person},{amount:.2f}\n" for person, amount in lines)


def pay(study: Study, method: str, confirmed_total: Decimal) -> Payout:
    """Pay by the API, or record a list that the researcher pays by hand."""
    if method == Method.PROLIFIC or (study.on_prolific and prolific.is_configured()):
        submissions.sync(study)
    payout = _record(study, method, confirmed_total)
    if method == Method.PROLIFIC:
        _send(payout, confirmed_total)
    return payout


@transaction.atomic(durable=True)
def _record(study: Study, method: str, confirmed_total: Decimal) -> Payout:
    study = lock_places(study)
    if unsettled := study.payouts.filter(state__in=(State.SENDING, State.UNKNOWN)).first():
        raise FlipwiseError(f"Nothing more was paid: the outcome of {unsettled} is not known yet.")
    plan = dry_run(study, accounts(study), method)
    if not plan.amounts:
        raise FlipwiseError("Nothing is due.")
    if confirmed_total != plan.total:
        raise FlipwiseError(
            f"Nothing was paid: {study.money(plan.total)} is due, and you confirmed "
            f"{confirmed_total}."
        )
    state = State.SENDING if method == Method.PROLIFIC else State.PAID
    payout = study.payouts.create(method=method, state=state)
    Payment.objects.bulk_create(
        Payment(payout=payout, participant=person, amount=amount) for person, amount in plan.amounts
    )
    return payout


def _send(payout: Payout, total: Decimal) -> None:
    sending = Payout.objects.filter(pk=payout.pk, state=State.SENDING)
    study_id = payout.study.prolific_study_id
    try:
        remote_id = prolific.prepare_bonuses(study_id, bulk_list_of(payout), total)
    except prolific.ProlificError as error:
        sending.update(state=State.FAILED, note=str(error))
    else:
        try:
            if sending.update(remote_id=remote_id):  # unless a person has settled it meanwhile
                prolific.pay_bonuses(remote_id)
                sending.update(state=State.PAID)
        except prolific.ProlificRefusal as refusal:
            sending.update(state=State.FAILED, note=str(refusal))
        except prolific.ProlificError as error:
            sending.update(state=State.UNKNOWN, note=str(error))
    payout.refresh_from_db()


def can_be_settled(payout: Payout) -> bool:
    return payout.needs_a_person or (payout.method, payout.state) == (Method.BY_HAND, State.PAID)


@transaction.atomic
def settle(payout: Payout, *, paid: bool, by: str) -> None:
    """Record what a person found out about a payout."""
    payout = Payout.objects.select_for_update(no_key=True).get(pk=payout.pk)
    if not can_be_settled(payout):
        raise FlipwiseError(f"{payout} cannot be changed: it is {payout.get_state_display()}.")
    payout.state = State.PAID if paid else State.FAILED
    payout.note = f"{payout.note} Marked as {payout.get_state_display()} by {by}.".strip()
    payout.save(update_fields=["state", "note"])


def total_of(payout: Payout) -> Decimal:
    return sum((payment.amount for payment in payout.payments.all()), ZERO)


def describe(payout: Payout) -> str:
    total = payout.study.money(total_of(payout))
    if payout.state == State.FAILED:
        return f"Nothing was paid. {payout.note}"
    if payout.state != State.PAID:
        return f"{total} may or may not have been paid. Check on Prolific. {payout.note}"
    if payout.method == Method.BY_HAND:
        return f"{total} is recorded as paid. Now pay the list of {payout}, once."
    return f"Prolific is paying {total}."
