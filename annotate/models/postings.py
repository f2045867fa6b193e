from django.db import models

from annotate.models.studies import Study


class Posting(models.Model):
    """What we know of a study's counterpart on Prolific."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="posting")
    read_at = models.DateTimeField(null=True, help_text="When reading its submissions last began.")
    submissions = models.JSONField(
        default=list, help_text="The id, status and study of those that belong to nobody here."
    )
    remote = models.JSONField(default=dict, help_text="Its status, places, reward, link and codes.")
    wishes = models.JSONField(default=dict, help_text="What its draft was made from, if made here.")
    ticket = models.CharField(
        max_length=50,
        blank=True,
        help_text="Marks the draft that was asked for, until it is found.",
    )
    asked_at = models.DateTimeField(null=True, help_text="When that was.")
    followed = models.CharField(
        max_length=10, blank=True, help_text="The study's state that Prolific last followed."
    )

    def __str__(self) -> str:
        return f"{self.study} on Prolific"
