"""All that a participant's browser is told.

No model score and no other person appears here, and an attention item looks like any other.
"""

from typing import Any

from django.utils.translation import gettext as _

from annotate.kinds.flip import tutorial
from annotate.kinds.flip.edit_rules import editable_words
from annotate.kinds.flip.rewriting import standing_rewrites
from annotate.models import Assignment, Item, Participant, Study
from annotate.participation import progress
from annotate.pay.earnings import bonus_of

State = dict[str, Any]


def state_after_save(participant: Participant) -> State:
    """A label study's page has all its items already, so it only needs to know when to leave."""
    return full_state(participant) if participant.study.is_flip else {"stage": participant.stage}


def full_state(participant: Participant) -> State:
    if not participant.study.is_flip:
        return _label_state(participant)
    current, so_far = progress.current(participant), progress.outline(participant)
    return {
        "stage": participant.stage,
        "progress": {"done": so_far.done, "total": so_far.total},
        "bonus": bonus_line(participant.study, so_far),
        "assignment": current and _flip_assignment(participant.study, current, so_far),
    }


def bonus_line(study: Study, so_far: progress.Outline) -> str:
    """As if all their rewrites counted, so that it reveals no decision."""
    if not study.bonus:
        return ""
    certain = study.bonus_for == Study.BonusFor.ALL
    line = _("Bonus: %(amount)s") if certain else _("Bonus: up to %(amount)s")
    return line % {"amount": study.money(bonus_of(study, so_far.extra_rewrites))}


def _segments(study: Study, item: Item) -> list[State]:
    text = item.as_text
    names = study.dataset.task.segment_names if len(text.segments) > 1 else [""]
    return [
        {"name": name, "words": segment.words, "gaps": segment.gaps}
        | (
            {"marked": [n for n, word in enumerate(words) if word in text.marked]}
            if text.marks
            else {}
        )
        for name, segment, words in zip(names, text.segments, text.ranges, strict=True)
    ]


def _flip_assignment(study: Study, assignment: Assignment, so_far: progress.Outline) -> State:
    item = assignment.item
    rewrites = standing_rewrites(assignment) if assignment.pk in so_far.rewritten else []
    label = None if item.prompt else item.label
    state = {
        "id": assignment.pk,
        "statement": label.statement if label else "",
        "request": label.request if label else item.prompt,
        "segments": _segments(study, item),
        "editable": editable_words(item.as_text, study.editable),
        "rewrites": [
            {"id": rewrite.key, "edits": [edit._asdict() for edit in rewrite.as_edits]}
            for rewrite in rewrites
        ],
    }
    if item.is_lesson:
        step = tutorial.next_step(item, rewrites)
        state["lesson"] = {"say": step.say if step else "", "steps": len(item.steps)}
    return state


def _label_state(participant: Participant) -> State:
    """The items still to do, preceded by the last one that is done."""
    study = participant.study
    whole_set = list(
        participant.assignments.select_related("item__sentence", "item__label", "judgement__label")
    )
    done = sum(one.finished_at is not None for one in whole_set)
    lessons = sum(one.item.is_lesson for one in whole_set)
    items = [
        _label_assignment(study, one) | {"number": number}
        for number, one in enumerate(whole_set, 1 - lessons)
        if number + lessons >= done
    ]
    return {
        "stage": participant.stage,
        "total": len(whole_set) - lessons,
        "labels": list(study.labels.values("name", "statement")),
        "items": items if participant.stage == Participant.Stage.ITEMS else [],
    }


def _label_assignment(study: Study, assignment: Assignment) -> State:
    item = assignment.item
    state = {
        "id": assignment.pk,
        "segments": _segments(study, item),
        "done": assignment.finished_at is not None,
    }
    if judgement := getattr(assignment, "judgement", None):
        chosen = judgement.label and judgement.label.name
        state["answer"] = {"label": chosen, "revision": judgement.revision}
    if item.is_lesson:
        state["lesson"] = {"label": str(item.label), "explanation": item.explanation}
    return state
