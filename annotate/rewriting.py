"""What a participant does in a flip study. Every action can be repeated without harm."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.edit_rules import check_rewrite, editable_words, tidy
from annotate.errors import Conflict, Refusal
from annotate.models import Assignment, LockedWord, Participant, Rewrite
from sensitivity.engine.text import Edit


def standing_rewrites(assignment: Assignment) -> QuerySet[Rewrite]:
    return assignment.rewrites.filter(withdrawn_at=None)


@transaction.atomic
def save_rewrite(
    participant: Participant,
    assignment_id: int,
    key: UUID,
    edits: Iterable[Edit],
    *,
    finish: bool = False,
    pasted: bool = False,
) -> None:
    assignment = _lock(participant, assignment_id)
    edits = tidy(edits)
    saved = list(assignment.rewrites.all())
    if repeat := next((rewrite for rewrite in saved if rewrite.key == key), None):
        if repeat.as_edits != edits:
            raise Conflict("key_reused", _("Another rewrite was already saved in this place."))
    else:
        _require_unfinished(assignment)
        text = assignment.item.sentence.as_text
        strings = check_rewrite(
            text,
            edits,
            editable=set(editable_words(text, participant.study.editable)),
            earlier=[rewrite.as_edits for rewrite in saved if rewrite.withdrawn_at is None],
        )
        rewrite = Rewrite.of(strings, assignment=assignment, key=key, edits=edits, pasted=pasted)
        rewrite.save()
        LockedWord.objects.bulk_create(
            LockedWord(assignment=assignment, word=word) for word in rewrite.words
        )
    if finish:
        _finish(participant, assignment)


@transaction.atomic
def withdraw_rewrite(participant: Participant, assignment_id: int, key: UUID) -> None:
    assignment = _lock(participant, assignment_id)
    if rewrite := standing_rewrites(assignment).filter(key=key).first():
        _require_unfinished(assignment)
        rewrite.withdrawn_at = timezone.now()
        rewrite.save(update_fields=["withdrawn_at"])
        LockedWord.objects.filter(assignment=assignment, word__in=rewrite.words).delete()


@transaction.atomic
def finish_item(participant: Participant, assignment_id: int) -> None:
    _finish(participant, _lock(participant, assignment_id))


def _lock(participant: Participant, assignment_id: int) -> Assignment:
    # One person's requests take turns, whichever tab or retry they come from.
    Participant.objects.select_for_update(no_key=True).values("pk").get(pk=participant.pk)
    return participant.assignments.select_related("item__sentence").get(pk=assignment_id)


def _require_unfinished(assignment: Assignment) -> None:
    if assignment.finished_at:
        raise Conflict("finished", _("You have already finished this sentence."))


def _finish(participant: Participant, assignment: Assignment) -> None:
    if assignment.finished_at:
        return
    if not standing_rewrites(assignment).exists():
        raise Refusal("no_rewrite", _("Save at least one rewrite before you go on."))
    assignment.finished_at = timezone.now()
    assignment.save(update_fields=["finished_at"])
    if not participant.assignments.filter(finished_at=None).exists():
        participant.finished_at = assignment.finished_at
        participant.save(update_fields=["finished_at"])
