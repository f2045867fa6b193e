from django.db import models

from annotate.models.people import Participant
from annotate.models.studies import Item
from sensitivity.engine.text import Edit, edited_words
from sensitivity.models import TextOrPair


class Assignment(models.Model):
    """One item in one participant's set. Ids follow the order in which they are shown."""

    participant = models.ForeignKey(
        Participant, models.PROTECT, related_name="assignments", db_index=False
    )
    item = models.ForeignKey(Item, models.PROTECT, related_name="assignments")
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                name="nobody_gets_an_item_twice", fields=["participant", "item"]
            )
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


class Rewrite(TextOrPair):
    """A person's change to a sentence. `text` and `text_pair` hold the result."""

    assignment = models.ForeignKey(
        Assignment, models.PROTECT, related_name="rewrites", db_index=False
    )
    key = models.UUIDField(help_text="Made by the browser, so that a repeated request is known.")
    edits = models.JSONField(help_text="[first word, one past the last word, new text] each.")
    pasted = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="rewrite_once", fields=["assignment", "key"])]

    @property
    def as_edits(self) -> list[Edit]:
        return [Edit(*edit) for edit in self.edits]

    @property
    def words(self) -> list[int]:
        return edited_words(self.as_edits)


class LockedWord(models.Model):
    """A word that a standing rewrite uses. These rows make disjointness a database constraint."""

    pk = models.CompositePrimaryKey("assignment_id", "word")
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+", db_index=False)
    word = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Word {self.word} of assignment {self.assignment_id}"
