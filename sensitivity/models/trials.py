from django.db import models

from sensitivity.models.jobs import Job, Lane
from sensitivity.models.setups import SetUp
from sensitivity.models.texts import Dataset

SHORT_TRIAL = 200
"""The most sentences of a trial that counts as a short job."""


class Trial(SetUp, Job):
    """Asks whether a set-up is fit to measure with, on some or all of a data set's sentences."""

    SHARED_THROUGH = "dataset"
    CELERY_TASK = "sensitivity.try_set_up"

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="trials", verbose_name="data set"
    )
    size = models.PositiveIntegerField("sentences")
    done = models.PositiveIntegerField(default=0)
    neighbours = models.PositiveSmallIntegerField(default=12, help_text="How many to show.")
    keep_as = models.CharField(
        max_length=300, blank=True, help_text="The name under which its predictions are stored."
    )
    results = models.JSONField(default=dict, blank=True, help_text="As `trials.findings` reads it.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Trial {self.pk} ({self.dataset}, {self.task_model})"

    @property
    def lane(self) -> Lane:
        return Lane.SHORT if self.size <= SHORT_TRIAL else Lane.LONG
