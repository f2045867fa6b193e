"""What the page of a label study is told: the whole set, so that nobody waits between items."""

from annotate.models import Assignment, Item, Participant, Study
from annotate.participation.state import State, segments


def label_state(participant: Participant) -> State:
    """The items still to do, preceded by the last one that is done."""
    study = participant.study
    shown = participant.assignments.exclude(item__role=Item.Role.ERASED)
    whole_set = list(shown.select_related("item__sentence", "item__label", "judgement__label"))
    done = sum(one.finished_at is not None for one in whole_set)
    lessons = sum(one.item.is_lesson for one in whole_set)
    # Lessons come first and are numbered up to 0, so that the first real item is number 1.
    items = [
        _assignment(study, one) | {"number": number}
        for number, one in enumerate(whole_set, 1 - lessons)
        if number >= done - lessons
    ]
    return {
        "stage": participant.stage,
        "total": len(whole_set) - lessons,
        "labels": [
            {"name": name, "statement": participant.terms.labels[name]["statement"]}
            for name in study.labels.values_list("name", flat=True)
        ],
        "items": items if participant.stage == Participant.Stage.ITEMS else [],
    }


def _assignment(study: Study, assignment: Assignment) -> State:
    item = assignment.item
    state = {
        "id": assignment.pk,
        "segments": segments(study, item),
        "done": assignment.finished_at is not None,
    }
    if judgement := getattr(assignment, "judgement", None):
        chosen = judgement.label and judgement.label.name
        state["answer"] = {"label": chosen, "revision": judgement.revision}
    if item.is_lesson:
        state["lesson"] = {"label": str(item.label), "explanation": item.explanation}
    return state
