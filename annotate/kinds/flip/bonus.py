"""The bonus for further rewrites of a text."""

from decimal import Decimal

from django.utils.translation import gettext as _

from annotate.models.terms import Terms
from annotate.participation import progress


def bonus_of(study: Terms, extra_rewrites: int) -> Decimal:
    """Give it the terms of the person's own version."""
    return min(study.bonus * extra_rewrites, study.bonus_cap)


def bonus_line(study: Terms, so_far: progress.Outline) -> str:
    """What the participant is shown. It counts every rewrite, so gives away no review decision."""
    if not study.bonus:
        return ""
    certain = study.bonus_for == Terms.BonusFor.ALL
    line = _("Bonus: %(amount)s") if certain else _("Bonus: up to %(amount)s")
    return line % {"amount": study.money(bonus_of(study, so_far.extra_rewrites))}
