from annotate.models.answers import Assignment, LockedWord, Rewrite
from annotate.models.people import Participant, Person
from annotate.models.studies import Item, Pool, Study, StudyLabel, Tally

__all__ = [
    "Assignment",
    "Item",
    "LockedWord",
    "Participant",
    "Person",
    "Pool",
    "Rewrite",
    "Study",
    "StudyLabel",
    "Tally",
]
