"""How many more people, and how much more money, a study's free places will take."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from django.db.models import Count

from annotate.costs.statement import at_best
from annotate.models import Pool, Study
from sensitivity.engine.wording import count


@dataclass(frozen=True)
class Outlook:
    """For real people, if nobody drops out or reports an item."""

    places: int
    people: int
    size: int
    """Of the largest set."""
    cost: Decimal
    """At most, and without fees."""

    @property
    def spare(self) -> int:
        """The room in their sets beyond the free places."""
        return self.people * self.size - self.places

    @classmethod
    def of(cls, study: Study) -> "Outlook":
        tallies = study.tallies.filter(pool=Pool.REAL)
        rows = tallies.filter(held__lt=study.per_item).values_list("held").annotate(Count("pk"))
        free = {study.per_item - held: items for held, items in rows}
        places = sum(each * items for each, items in free.items())
        offered = tallies.count() if study.full_sets else sum(free.values())
        size = min(study.per_participant, offered)
        # Nobody gets an item twice, so the emptiest item alone takes a person for each place.
        people = max(math.ceil(Fraction(places, size)), max(free)) if places else 0
        return cls(places, people, size, people * at_best(study).earned)


def describe_outlook(study: Study) -> str:
    outlook = Outlook.of(study)
    if not outlook.places:
        return "No place is free, so it takes no more participants."
    spare = outlook.spare
    said = (
        f"Its {count(outlook.places, 'free place')} will take "
        f"{count(outlook.people, 'more participant')} with "
        f"{'up to ' * bool(spare and not study.full_sets)}{count(outlook.size, 'item')} each."
    )
    if spare and study.full_sets:
        said += f" {describe_surplus(spare)}"
    elif spare and study.reward:
        said += " A shorter set earns the whole reward too."
    if outlook.cost:
        said += f" Without dropouts and fees, they cost at most {study.money(outlook.cost)}."
    return said


def describe_surplus(answers: int) -> str:
    return f"The numbers do not divide: {count(answers, 'answer')} will be surplus."
