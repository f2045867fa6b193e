"""What all simulated participants of a study have in common."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from annotate.design.study_runs import run_for, unestimated
from annotate.models import Item, Study
from annotate.simulation.wording import Wording
from sensitivity.engine.languages import is_english
from sensitivity.engine.text import Edit
from sensitivity.errors import FlipwiseError

Script = Mapping[tuple[str, ...], Sequence[Edit]]
"""By text, disjoint rewrites that were written beforehand."""
_TEXTS_READ = 300
_WIDEST = 3
"""Of the log of the mean flips, between the least and the most sensitive item."""


@dataclass(frozen=True)
class Habits:
    wording: Wording
    script: Script = field(default_factory=dict)
    factors: Mapping[int | None, float] = field(default_factory=dict)
    """By sentence, what a planted effect multiplies the mean flips by. None is below 1."""

    @classmethod
    def of(cls, study: Study, effect: float = 0, script: Script | None = None) -> Self:
        items = study.items.filter(role=Item.Role.MAIN).select_related("sentence")[:_TEXTS_READ]
        english = is_english(study.dataset.language)
        wording = Wording((item.as_text for item in items), english=english)
        return cls(wording, script or {}, _factors(study, effect) if effect else {})


def _factors(study: Study, effect: float) -> dict[int | None, float]:
    if study.kind != Study.Kind.FLIP:
        raise FlipwiseError("Only a flip study has flips to plant an effect in.")
    if not (run := run_for(study)) or unestimated(study):
        raise FlipwiseError("An effect needs an estimate of each of the study's sentences.")
    estimates = run.estimates.filter(sentence__in=study.items.values("sentence"))
    logs = {
        pk: effect * (value or 0) for pk, value in estimates.values_list("sentence", "sensitivity")
    }
    lowest = min(logs.values())
    if not max(logs.values()) - lowest <= _WIDEST:
        raise FlipwiseError(
            f"An effect of {effect:g} is too large: the most sensitive sentence can get at most "
            f"{math.exp(_WIDEST):.0f} times the flips of the least, or the reverse."
        )
    return {pk: math.exp(value - lowest) for pk, value in logs.items()}
