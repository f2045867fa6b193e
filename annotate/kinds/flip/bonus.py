"""The bonus for further rewrites of a text."""

from decimal import Decimal

from django.utils.translation import gettext as _

from annotate.models import Study
from annotate.participation import progress


def bonus_of(study: Study, extra_rewrites: int) -> Decimal:
    return min(study.bonus * extra_rewrites, study.bonus_cap)


def bonus_line(study: Study, so_far: progress.Outline) -> str:
    """What the participant is shown. It counts every rewrite, so gives away no review decision."""
    if not study.bonus:
        return ""
    certain = study.bonus_for == Study.BonusFor.ALL
    line = _("Bonus: %(amount)s") if certain else _("Bonus: up to %(amount)s")
    return line % {"amount": study.money(bonus_of(study, so_far.extra_rewrites))}
