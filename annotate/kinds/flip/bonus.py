"""The bonus for further rewrites of a text."""

from django.utils.translation import gettext as _

from annotate.costs.statement import at_best
from annotate.models.terms import Terms
from annotate.participation import progress


def bonus_line(study: Terms, so_far: progress.Outline) -> str:
    """What the participant is shown. It counts every rewrite, so gives away no review decision."""
    if not study.bonus:
        return ""
    certain = study.bonus_for == Terms.BonusFor.ALL
    line = _("Bonus: %(amount)s") if certain else _("Bonus: up to %(amount)s")
    return line % {"amount": study.money(at_best(study, so_far.extra_rewrites).bonus)}
