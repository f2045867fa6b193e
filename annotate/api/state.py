"""All that a participant's browser is told. No model score or other person appears here."""

from typing import Any

from django.db.models import Count

from annotate.edit_rules import editable_words
from annotate.models import Assignment, Participant
from annotate.rewriting import standing_rewrites


def participant_state(participant: Participant) -> dict[str, Any]:
    assignments = participant.assignments
    current = (
        assignments.filter(finished_at=None).select_related("item__sentence", "item__label").first()
    )
    return {
        "progress": assignments.aggregate(done=Count("finished_at"), total=Count("pk")),
        "assignment": current and _assignment(participant, current),
    }


def _assignment(participant: Participant, assignment: Assignment) -> dict[str, Any]:
    study, item = participant.study, assignment.item
    text = item.sentence.as_text
    return {
        "id": assignment.pk,
        "statement": item.label.statement,
        "request": item.label.request,
        "segments": [
            {"name": name, "words": segment.words, "gaps": segment.gaps}
            for name, segment in zip(study.dataset.task.segment_names, text.segments, strict=True)
        ],
        "editable": editable_words(text, study.editable),
        "rewrites": [
            {
                "id": rewrite.key,
                "edits": [edit._asdict() for edit in rewrite.as_edits],
                "strings": rewrite.strings,
            }
            for rewrite in standing_rewrites(assignment)
        ],
    }
