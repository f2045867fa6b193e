"""The bonus for further rewrites of a text."""

from annotate.costs.statement import at_best
from annotate.languages import gettext as _
from annotate.languages import spoken
from annotate.models.terms import Terms
from annotate.participation import progress


def bonus_line(study: Terms, so_far: progress.Outline) -> str:
    """What the participant is shown. It counts every rewrite, so gives away no review decision."""
    if not study.bonus:
        return ""
    amount = spoken().money(at_best(study, so_far.extra_rewrites).bonus, study.currency)
    if study.bonus_for == Terms.BonusFor.ALL:
        return _("Bonus: %(amount)s", amount=amount)
    return _("Bonus: up to %(amount)s", amount=amount)
