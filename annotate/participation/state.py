"""All that a participant's browser is told.

No model score and no other person appears here, and an attention item looks like any other.
"""

from typing import Any

from annotate.models import Item, Participant, Study

State = dict[str, Any]


def full_state(participant: Participant) -> State:
    return participant.study.rules.state(participant)


def state_after_save(participant: Participant) -> State:
    return participant.study.rules.state_after_save(participant)


def segments(study: Study, item: Item) -> list[State]:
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
