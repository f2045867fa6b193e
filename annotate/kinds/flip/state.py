"""What the page of a flip study is told."""

from collections.abc import Sequence

from annotate.kinds.flip import tutorial
from annotate.kinds.flip.bonus import bonus_line
from annotate.kinds.flip.edit_rules import editable_words
from annotate.kinds.flip.rewriting import standing_rewrites
from annotate.models import Assignment, Item, Participant, Rewrite
from annotate.participation import progress
from annotate.participation.state import State, segments, sheet


def flip_state(participant: Participant) -> State:
    def details(assignment: Assignment) -> State:
        standing = [one for one in assignment.rewrites.all() if not one.withdrawn_at]
        return _details(participant, assignment.item, standing)

    assignments = participant.assignments.prefetch_related("rewrites")
    return flip_progress(participant) | sheet(participant, assignments, details)


def flip_progress(participant: Participant) -> State:
    """Today's page reads the stage and the bonus. One from release 0.1.0 needs the rest."""
    current, so_far = progress.current(participant), progress.outline(participant)
    assignment = None
    if current:
        standing = standing_rewrites(current) if current.pk in so_far.rewritten else []
        assignment = {"id": current.pk, "segments": segments(participant.study, current.item)}
        assignment |= _details(participant, current.item, standing)
        if current.item.is_lesson:
            step = tutorial.next_step(current.item, standing)
            assignment["lesson"] = {
                "say": step.say if step else "",
                "steps": len(current.item.steps),
            }
    return {
        "stage": participant.stage,
        "bonus": bonus_line(participant.terms, so_far),
        "progress": {"done": so_far.done, "total": so_far.total},
        "assignment": assignment,
    }


def _details(participant: Participant, item: Item, standing: Sequence[Rewrite]) -> State:
    wording = {} if item.prompt else participant.terms.labels.get(str(item.label), {})
    return {
        "statement": wording.get("statement", ""),
        "request": wording.get("request", item.prompt),
        "editable": editable_words(item.as_text, participant.study.editable),
        "rewrites": [
            {"id": rewrite.key, "edits": [edit._asdict() for edit in rewrite.as_edits]}
            for rewrite in standing
        ],
        "steps": [
            {"say": step.say, "start": step.words.start, "end": step.words.stop, "text": step.new}
            for step in (tutorial.steps_of(item) if item.is_lesson else ())
        ],
    }
