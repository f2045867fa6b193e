"""What each person has earned, has been paid, and is due."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from functools import cache, partial
from statistics import median

from django.db.models import Count, Q, QuerySet, Sum

from annotate.kinds.flip.bonus import bonus_of
from annotate.models import Assignment, Participant, Payment, Payout, Pool, Review, Rewrite, Study
from annotate.models.items import LESSONS
from annotate.quality.verdicts import Verdict, verdicts
from annotate.recruiters.prolific import Standing, standing
from sensitivity.errors import FlipwiseError

ZERO = Decimal("0.00")
_EXTRA = Count("pk") - Count("assignment", distinct=True)
_PAID_FOR = (Review.ACCEPTED, Review.EXCLUDED)


@dataclass(frozen=True)
class Account:
    participant: Participant
    done: int
    total: int
    reward: Decimal
    bonus: Decimal
    paid: Decimal
    """Apart from the reward that Prolific pays on approval."""

    @property
    def earned(self) -> Decimal:
        return self.reward + self.bonus

    @property
    def standing(self) -> Standing:
        return standing(self.participant.submission_status)

    @property
    def reward_on_approval(self) -> bool:
        """Whether Prolific has paid the reward, or still may. Then we must not pay it as well."""
        person = self.participant
        return person.study.on_prolific and (
            person.stage == Participant.Stage.FINISHED
            or self.standing not in (Standing.UNREPORTED, Standing.GAVE_UP)
        )

    @property
    def is_working(self) -> bool:
        return not (self.participant.ended_at or self.participant.released)

    @property
    def due(self) -> Decimal:
        owed = self.bonus if self.reward_on_approval else self.earned
        return ZERO if self.is_working else max(owed - self.paid, ZERO)


def parse_amount(text: str) -> Decimal:
    if not (match := re.fullmatch(r"\s*[$£€]?(\d{1,9}(?:\.\d{1,2})?)\s*", text)):
        raise FlipwiseError("Type the total as digits with a decimal point, such as 12.50.")
    return Decimal(match[1])


def _extra_rewrites(study: Study, bonus_for: str) -> Counter[int]:
    """By participant: the rewrites that count, less the first of each item.

    Attention items count like any other, or the bonus would give them away.
    """
    rewrites = Rewrite.objects.filter(assignment__participant__study=study, withdrawn_at=None)
    rewrites = rewrites.exclude(assignment__item__role__in=LESSONS)
    if bonus_for != Study.BonusFor.ALL:
        rewrites = rewrites.exclude(review=Review.REJECTED)
    if bonus_for == Study.BonusFor.ACCEPTED:
        rewrites = rewrites.filter(
            Q(review__in=_PAID_FOR) | Q(assignment__participant__review__in=_PAID_FOR)
        )
    if bonus_for != Study.BonusFor.CONFIRMED:
        return Counter(dict(rewrites.values_list("assignment__participant").annotate(n=_EXTRA)))
    judged = verdicts(study)
    confirmed: defaultdict[int, list[int]] = defaultdict(list)
    rows = rewrites.values_list("pk", "assignment__participant", "assignment")
    for pk, participant, assignment in rows.iterator():
        if judged.get(pk) == Verdict.CONFIRMED:
            confirmed[participant].append(assignment)
    return Counter({who: len(theirs) - len(set(theirs)) for who, theirs in confirmed.items()})


def ledger(study: Study) -> QuerySet[Payment]:
    """All money that has left, or may have."""
    return Payment.objects.filter(payout__study=study).exclude(payout__state=Payout.State.FAILED)


def accounts(study: Study) -> list[Account]:
    """One for each real participant. Simulated people and previews earn nothing."""
    if study.imported:
        return []
    work = Assignment.objects.filter(participant__study=study).exclude(item__role__in=LESSONS)
    sizes = work.values_list("participant").annotate(Count("finished_at"), Count("pk"))
    progress = {participant: (done, total) for participant, done, total in sizes}
    sent = ledger(study).exclude(payout__method=Payout.Method.APPROVAL)
    paid = dict(sent.values_list("participant").annotate(Sum("amount")))
    extra = cache(partial(_extra_rewrites, study))
    found = []
    for person in (
        study.participants.filter(pool=Pool.REAL)
        .select_related("person")
        .prefetch_related("version")
    ):
        terms = person.terms
        done, total = progress.get(person.pk, (0, 0))
        reward = (terms.reward * done / max(total, 1)).quantize(ZERO, ROUND_UP)
        bonus = bonus_of(terms, extra(terms.bonus_for)[person.pk]) if terms.bonus else ZERO
        if person.review == Review.REJECTED:
            reward = bonus = ZERO
        # Prolific may know of more, if someone pasted a list there without recording it here.
        received = max(paid.get(person.pk, ZERO).quantize(ZERO), person.bonus_received)
        found.append(Account(person, done, total, reward, bonus, received))
    return found


@dataclass(frozen=True)
class Totals:
    earned: Decimal
    paid: Decimal
    due: Decimal
    median_minutes: float | None
    hourly: Decimal | None
    """The median earnings of those who finished, over their median time."""


def totals(study: Study, found: list[Account]) -> Totals:
    finished = [one for one in found if one.participant.stage == Participant.Stage.FINISHED]
    times = [
        (one.participant.ended_at - one.participant.arrived_at).total_seconds() / 60
        for one in finished
        if one.participant.ended_at
    ]
    minutes = median(times) if times else None
    hourly = median(one.earned for one in finished) * 60 / Decimal(minutes) if minutes else None
    return Totals(
        earned=sum((one.earned for one in found), ZERO),
        paid=ledger(study).aggregate(total=Sum("amount", default=ZERO))["total"],
        due=sum((one.due for one in found), ZERO),
        median_minutes=minutes,
        hourly=hourly,
    )
