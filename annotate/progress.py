"""A participant's way through a study of either kind. Every step can be repeated without harm."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate import assignment as places
from annotate.errors import Conflict, Refusal
from annotate.models import Assignment, Item, Participant

Stage = Participant.Stage
_CHANGING = ("stage", "questionnaire", "last_seen_at", "item_shown_at", "ended_at", "released")


@contextmanager
def turn(participant: Participant) -> Iterator[None]:
    """One request's transaction. A person's requests take turns, whichever tab they come from.

    It renews their lease. If that had run out, they take their places back, even over the quota.
    """
    row = Participant.objects.filter(pk=participant.pk)
    with transaction.atomic():
        before = row.select_for_update(no_key=True).values(*_CHANGING).get()
        vars(participant).update(before, last_seen_at=timezone.now(), released=False)
        yield
        row.update(**{name: getattr(participant, name) for name in _CHANGING})
        screened_out = participant.stage == Stage.SCREENED_OUT != before["stage"]
        if before["released"] or screened_out:
            places.recount_for(participant)


def begin(participant: Participant) -> None:
    """They have read the instructions."""
    with turn(participant):
        if participant.stage == Stage.INSTRUCTIONS:
            participant.stage, participant.item_shown_at = Stage.ITEMS, timezone.now()


def current(participant: Participant) -> Assignment | None:
    if participant.stage != Stage.ITEMS:
        return None
    unfinished = participant.assignments.filter(finished_at=None)
    return unfinished.select_related("item__sentence", "item__label").first()


def find(participant: Participant, assignment_id: int) -> tuple[Assignment, bool]:
    """One of their assignments, and whether it is the one to work on now."""
    now = current(participant)
    if now and now.pk == assignment_id:
        return now, True
    return participant.assignments.get(pk=assignment_id), False


def not_current(assignment: Assignment) -> Conflict:
    if assignment.finished_at:
        return Conflict("finished", _("You have already finished this text."))
    return Conflict("out_of_turn", _("This is not the text that comes next."))


def close_item(
    participant: Participant, assignment: Assignment, seconds: float | None = None
) -> None:
    """Mark the current item as done. Call within a turn."""
    now = participant.last_seen_at
    if seconds is None and participant.item_shown_at:
        seconds = (now - participant.item_shown_at).total_seconds()
    assignment.finished_at, assignment.seconds, participant.item_shown_at = now, seconds, now
    assignment.save(
        update_fields=["finished_at", "seconds", "flips", "failed", "problem", "comment"]
    )
    if participant.study.is_flip:
        move_on(participant)
    else:
        _screen(participant, except_for=assignment)  # it may still be corrected


def move_on(participant: Participant) -> None:
    """Leave the items if that is due, with every answer so far taken as final."""
    _screen(participant)
    if participant.stage != Stage.ITEMS:
        return
    if not participant.assignments.filter(finished_at=None).exists():
        if participant.study.questions.exists():
            participant.stage = Stage.QUESTIONNAIRE
        else:
            _end(participant, Stage.FINISHED)


def hand_in(participant: Participant) -> None:
    """In a label study: they do not want to correct their last answer."""
    with turn(participant):
        if current(participant):
            raise Conflict("unfinished", _("Some texts still need an answer."))
        if participant.stage == Stage.ITEMS:
            move_on(participant)


def report(participant: Participant, assignment_id: int, problem: str, comment: str) -> None:
    """Pass over an item that is broken or impossible. It becomes missing data."""
    with turn(participant):
        assignment, is_current = find(participant, assignment_id)
        if assignment.problem:
            return
        if not is_current:
            raise not_current(assignment)
        if assignment.item.is_lesson:
            raise Refusal("lesson", _("This is practice, so it cannot be reported."))
        if assignment.rewrites.filter(withdrawn_at=None).exists():
            raise Refusal("answered", _("Withdraw your rewrites of this text before reporting it."))
        assignment.problem, assignment.comment = problem, comment
        assignment.failed = assignment.item.role == Item.Role.ATTENTION
        close_item(participant, assignment)


def answer_questionnaire(participant: Participant, answers: Mapping[str, str]) -> None:
    with turn(participant):
        if participant.stage == Stage.QUESTIONNAIRE:
            participant.questionnaire = dict(answers)
            _end(participant, Stage.FINISHED)


def _screen(participant: Participant, except_for: Assignment | None = None) -> None:
    study = participant.study
    if study.attention_checks and study.screen_out_after:
        failures = participant.assignments.filter(failed=True)
        if except_for:
            failures = failures.exclude(pk=except_for.pk)
        if failures.count() >= study.screen_out_after:
            _end(participant, Stage.SCREENED_OUT)


def _end(participant: Participant, stage: Participant.Stage) -> None:
    participant.stage, participant.ended_at = stage, participant.last_seen_at
