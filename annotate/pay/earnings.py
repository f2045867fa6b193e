"""What each person has earned, has been paid, and is due."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import median

from django.db.models import Count, Q, QuerySet, Sum

from annotate.costs import budget
from annotate.costs.statement import ZERO as ZERO
from annotate.costs.statement import Claim, Line, Statement, Work, statement
from annotate.models import (
    Assignment,
    Erasure,
    Item,
    Participant,
    Payment,
    Payout,
    Pool,
    Posting,
    Review,
    Rewrite,
    Study,
)
from annotate.models.items import LESSONS
from annotate.quality.verdicts import Verdict, verdicts
from annotate.recruiters.prolific import Standing, standing
from sensitivity.errors import FlipwiseError


@dataclass(frozen=True)
class Account:
    participant: Participant
    done: int
    total: int
    reward: Decimal
    bonus: Decimal
    paid: Decimal
    """Apart from the reward that Prolific pays on approval."""
    paid_on_approval: Decimal = ZERO
    statement: Statement | None = field(default=None, compare=False)
    is_unknown_there: bool = False
    """Prolific was asked after they came, and has no submission of theirs."""
    beyond_ledger: Decimal = ZERO
    """The part of `paid` that only Prolific shows."""

    @property
    def earned(self) -> Decimal:
        return self.reward + self.bonus

    @property
    def paid_in_all(self) -> Decimal:
        return self.paid + self.paid_on_approval

    @property
    def standing(self) -> Standing:
        return standing(self.participant.submission_status)

    @property
    def reward_on_approval(self) -> bool:
        """Whether Prolific has paid the reward, or still may. Then we must not pay it as well."""
        person = self.participant
        if not person.study.on_prolific:
            return False
        if person.stage != Participant.Stage.FINISHED:
            return self.standing not in (Standing.UNREPORTED, Standing.GAVE_UP, Standing.RETURNED)
        has_nothing_to_approve = self.is_unknown_there or self.standing is Standing.RETURNED
        return not (has_nothing_to_approve and person.review in (Review.ACCEPTED, Review.EXCLUDED))

    @property
    def awaits_approval(self) -> bool:
        """Whether the reward is unpaid, and approving their submission is the way to pay it."""
        undecided = (Standing.UNREPORTED, Standing.OPEN, Standing.SUBMITTED, Standing.GAVE_UP)
        return self.reward_on_approval and self.standing in undecided and not self.is_unknown_there

    @property
    def left_to_prolific(self) -> Decimal:
        """Less than their reward, if that was raised here and not there."""
        return min(self.reward, self.participant.approval_pay) if self.reward_on_approval else ZERO

    @property
    def owed(self) -> Decimal:
        """All that is ours to pay, whether or not we have."""
        return self.earned - self.left_to_prolific

    @property
    def is_working(self) -> bool:
        return not (self.participant.ended_at or self.participant.released)

    @property
    def hold(self) -> str:
        """Why they are paid nothing just now, if so."""
        if self.is_working:
            return "still working"
        if self.participant.review == Review.PENDING:
            if self.is_unknown_there:
                return "unknown to Prolific"
            if self.standing is Standing.REJECTED:
                return "rejected on Prolific"
        return ""

    @property
    def unpaid(self) -> Decimal:
        return max(self.owed - self.paid, ZERO)

    @property
    def due(self) -> Decimal:
        return ZERO if self.hold else self.unpaid

    def lines(self) -> list[Line]:
        """They add up to what is due."""
        how = (
            "Paid by Prolific on approval"
            if self.paid_on_approval
            else "Left to Prolific's approval"
        )
        rest = [
            Line(how, -self.left_to_prolific),
            Line("Paid", -self.paid),
            Line("Paid too much, which is not taken back", max(self.paid - self.owed, ZERO)),
            Line(f"Held back: {self.hold}", self.due - self.unpaid),
        ]
        earned = self.statement.lines() if self.statement else []
        return [*earned, *(line for line in rest if line.amount)]


def parse_amount(text: str) -> Decimal:
    if not (match := re.fullmatch(r"\s*[$£€]?(\d{1,9}(?:\.\d{1,2})?)\s*", text)):
        raise FlipwiseError("Type the total as digits with a decimal point, such as 12.50.")
    return Decimal(match[1])


def _claims(study: Study) -> dict[int, list[list[Claim]]]:
    """By participant, the rewrites of each item. An item's only one earns nothing."""
    if not (study.bonus or study.versions.filter(bonus__gt=0).exists()):
        return {}
    standing_ones = Rewrite.objects.filter(assignment__participant__study=study, withdrawn_at=None)
    several = standing_ones.values("assignment").annotate(n=Count("pk")).filter(n__gt=1)
    rows = (
        standing_ones.filter(assignment__in=several.values("assignment"))
        .exclude(assignment__item__role__in=LESSONS)
        .annotate(
            judgeable=Q(
                assignment__item__role=Item.Role.MAIN, assignment__finished_at__isnull=False
            )
        )
        .values_list("pk", "assignment__participant", "assignment", "review", "judgeable")
    )
    judged = verdicts(study)
    found: defaultdict[int, defaultdict[int, list[Claim]]] = defaultdict(lambda: defaultdict(list))
    for pk, person, item, review, judgeable in rows.iterator():
        confirmed = judged.get(pk) == Verdict.CONFIRMED
        found[person][item].append(Claim(1, review, confirmed, judgeable, pk))
    return {person: list(items.values()) for person, items in found.items()}


def ledger(study: Study) -> QuerySet[Payment]:
    """All money that has left, or may have."""
    return Payment.objects.filter(payout__study=study).exclude(payout__state=Payout.State.FAILED)


def _sums(study: Study, payee: str, *, on_approval: bool) -> defaultdict[int, Decimal]:
    approval = Q(payout__method=Payout.Method.APPROVAL)
    rows = ledger(study).filter(approval if on_approval else ~approval).values_list(payee)
    sums = {pk: total.quantize(ZERO) for pk, total in rows.annotate(Sum("amount"))}
    return defaultdict(lambda: ZERO, sums)


def accounts(study: Study) -> list[Account]:
    """One for each real participant. Simulated people and previews earn nothing."""
    if study.imported:
        return []
    work = Assignment.objects.filter(participant__study=study).exclude(item__role__in=LESSONS)
    sizes = work.values_list("participant").annotate(Count("finished_at"), Count("pk"))
    progress = {participant: (done, total) for participant, done, total in sizes}
    paid, approved = (_sums(study, "participant", on_approval=way) for way in (False, True))
    read_at = Posting.objects.filter(study=study).values_list("read_at", flat=True).first()
    claims, found = _claims(study), []
    people = study.participants.filter(pool=Pool.REAL).select_related("person")
    for person in people.prefetch_related("version"):
        done, total = progress.get(person.pk, (0, 0))
        theirs = statement(
            person.terms, Work(done, total, claims.get(person.pk, ()), person.review)
        )
        # Prolific may know of more, if someone pasted a list there without recording it here.
        received = max(paid[person.pk], person.bonus_received)
        unknown = bool(read_at and read_at > person.arrived_at and not person.submission_status)
        beyond = received - paid[person.pk]
        amounts = theirs.reward, theirs.bonus, received, approved[person.pk]
        found.append(Account(person, done, total, *amounts, theirs, unknown, beyond))
    return found


def debts(study: Study) -> dict[Erasure, Decimal]:
    """What is still due to people who were erased."""
    paid = _sums(study, "erasure", on_approval=False)
    due = {one: one.owed - paid[one.pk] for one in study.erasures.all()}
    return {one: amount for one, amount in due.items() if amount > 0}


@dataclass(frozen=True)
class Totals:
    earned: Decimal
    paid: Decimal
    due: Decimal
    median_minutes: float | None
    hourly: Decimal | None
    """The median earnings of those who finished, over their median time."""
    committed: Decimal = ZERO
    """The most that those admitted can come to cost. This and the next are with fees."""
    maximum: Decimal = ZERO
    beyond_ledger: Decimal = ZERO


def totals(study: Study, found: list[Account]) -> Totals:
    finished = [one for one in found if one.participant.stage == Participant.Stage.FINISHED]
    times = [
        (one.participant.ended_at - one.participant.arrived_at).total_seconds() / 60
        for one in finished
        if one.participant.ended_at
    ]
    erased = study.erasures.values_list("earned", flat=True)
    minutes = median(times) if times else None
    hourly = median(one.earned for one in finished) * 60 / Decimal(minutes) if minutes else None
    return Totals(
        earned=sum([*(one.earned for one in found), *erased], ZERO),
        paid=ledger(study).aggregate(total=Sum("amount", default=ZERO))["total"],
        due=sum([*(one.due for one in found), *debts(study).values()], ZERO),
        median_minutes=minutes,
        hourly=hourly,
        committed=budget.with_fees(study, budget.committed(study)),
        maximum=budget.maximum(study),
        beyond_ledger=sum((one.beyond_ledger for one in found), ZERO),
    )
