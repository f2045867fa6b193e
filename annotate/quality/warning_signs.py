"""Signs of careless work, each with its evidence. They guide a review and decide nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from annotate.kinds.flip.edit_rules import letters
from annotate.models import Assignment, Item, Participant, Rewrite, Study
from annotate.models.items import LESSONS

_ENOUGH = 4
"""Answers needed before a share means anything."""


@dataclass(frozen=True)
class Signal:
    name: str
    evidence: str
    suspicious: bool


def signals(study: Study, participants: Sequence[Participant]) -> dict[int, list[Signal]]:
    """By participant id, in a fixed number of queries."""
    finished: defaultdict[int, list[Assignment]] = defaultdict(list)
    rewrites: defaultdict[int, list[Rewrite]] = defaultdict(list)
    for assignment in (
        Assignment.objects.filter(participant__in=participants, finished_at__isnull=False)
        .exclude(item__role__in=LESSONS)
        .select_related("item", "judgement__label")
    ):
        finished[assignment.participant_id].append(assignment)
    for rewrite in Rewrite.objects.filter(
        assignment__participant__in=participants,
        assignment__item__role=Item.Role.MAIN,
        withdrawn_at=None,
    ).select_related("assignment__item__sentence"):
        rewrites[rewrite.assignment.participant_id].append(rewrite)
    return {
        one.pk: [*_of_items(study, finished[one.pk]), *_of_rewrites(rewrites[one.pk])]
        for one in participants
    }


def _share(name: str, part: int, whole: int, limit: float, detail: str = "") -> Signal:
    return Signal(name, f"{part} of {whole}{detail}", whole >= _ENOUGH and part / whole >= limit)


def _commonest(name: str, values: Sequence[str], limit: float) -> Signal:
    ((value, times),) = Counter(values).most_common(1)
    return _share(name, times, len(values), limit, f": “{value}”")


def _of_items(study: Study, finished: Sequence[Assignment]) -> Iterator[Signal]:
    if times := [one.seconds for one in finished if one.seconds is not None]:
        typical = median(times)
        yield Signal(
            "Time per item", f"median {typical:.1f} s", typical < study.rules.hasty_seconds
        )
    if checks := [one.failed for one in finished if one.item.role == Item.Role.ATTENTION]:
        yield Signal("Attention items failed", f"{sum(checks)} of {len(checks)}", any(checks))
    if reported := sum(bool(one.problem) for one in finished):
        yield _share("Items reported", reported, len(finished), 0.25)
    if labels := [str(one.judgement) for one in finished if hasattr(one, "judgement")]:
        yield _commonest("Same answer", labels, 0.95)


def replacement(rewrite: Rewrite) -> str:
    return " … ".join(edit.text for edit in rewrite.as_edits).casefold() or "(deleted)"


def same_replacement(rewrites: Sequence[Rewrite]) -> Signal:
    return _commonest("Same replacement", list(map(replacement, rewrites)), 0.5)


def _of_rewrites(rewrites: Sequence[Rewrite]) -> Iterator[Signal]:
    if not rewrites:
        return
    yield same_replacement(rewrites)
    for name, applies in MARKS.items():
        if marked := sum(map(applies, rewrites)):
            yield _share(name, marked, len(rewrites), 0.25)
    if scored := [one.flips_model for one in rewrites if one.flips_model is not None]:
        rarely = len(scored) >= _ENOUGH and sum(scored) / len(scored) < 0.3
        yield Signal("Flips the model", f"{sum(scored)} of {len(scored)}", rarely)


def _changes_no_letter(rewrite: Rewrite) -> bool:
    return letters(rewrite.assignment.item.as_text.strings) == letters(rewrite.strings)


MARKS: dict[str, Callable[[Rewrite], bool]] = {
    "Pasted": lambda rewrite: rewrite.pasted,
    "Punctuation or case only": _changes_no_letter,
}
