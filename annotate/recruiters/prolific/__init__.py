"""Prolific. Its parameters, statuses and requests are named here and nowhere else."""

from annotate.recruiters.prolific import studies
from annotate.recruiters.prolific.api import (
    ProlificError,
    ProlificRefusal,
    Submission,
    approve,
    can_be_asked_about,
    is_configured,
    pay_bonuses,
    prepare_bonuses,
    submission,
    submissions,
)
from annotate.recruiters.prolific.statuses import Standing, holds_a_place, standing, statuses_of

__all__ = [
    "ProlificError",
    "ProlificRefusal",
    "Standing",
    "Submission",
    "approve",
    "can_be_asked_about",
    "holds_a_place",
    "is_configured",
    "pay_bonuses",
    "prepare_bonuses",
    "standing",
    "statuses_of",
    "studies",
    "submission",
    "submissions",
]
