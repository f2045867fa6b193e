"""What the page of a flip study is told: one item at a time."""

from annotate.kinds.flip import tutorial
from annotate.kinds.flip.bonus import bonus_line
from annotate.kinds.flip.edit_rules import editable_words
from annotate.kinds.flip.rewriting import standing_rewrites
from annotate.models import Assignment, Participant
from annotate.participation import progress
from annotate.participation.state import State, segments


def flip_state(participant: Participant) -> State:
    current, so_far = progress.current(participant), progress.outline(participant)
    return {
        "stage": participant.stage,
        "progress": {"done": so_far.done, "total": so_far.total},
        "bonus": bonus_line(participant.terms, so_far),
        "assignment": current and _assignment(participant, current, so_far),
    }


def _assignment(
    participant: Participant, assignment: Assignment, so_far: progress.Outline
) -> State:
    item, study = assignment.item, participant.study
    rewrites = standing_rewrites(assignment) if assignment.pk in so_far.rewritten else []
    wording = {} if item.prompt else participant.terms.labels.get(str(item.label), {})
    state = {
        "id": assignment.pk,
        "statement": wording.get("statement", ""),
        "request": wording.get("request", item.prompt),
        "segments": segments(study, item),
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
