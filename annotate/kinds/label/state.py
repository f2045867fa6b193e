"""What the page of a label study is told."""

from annotate.models import Assignment, Participant
from annotate.participation.state import State, sheet


def label_state(participant: Participant) -> State:
    labels = [
        {"name": name, "statement": participant.terms.labels[name]["statement"]}
        for name in participant.study.labels.values_list("name", flat=True)
    ]
    assignments = participant.assignments.select_related("judgement__label")
    return sheet(participant, assignments, _details) | {"labels": labels}


def _details(assignment: Assignment) -> State:
    item, state = assignment.item, State()
    if judgement := getattr(assignment, "judgement", None):
        chosen = judgement.label and judgement.label.name
        state["answer"] = {"label": chosen, "revision": judgement.revision}
    if item.is_lesson:
        state["lesson"] = {"label": str(item.label), "explanation": item.explanation}
    return state
