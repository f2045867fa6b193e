from django.db import models


class Job(models.Model):
    """A row that one worker at a time fills in. `sensitivity.jobs.claims` has the rules."""

    class State(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    claim = models.UUIDField(null=True, blank=True, help_text="Only the holder may store a result.")
    touched_at = models.DateTimeField(
        null=True, blank=True, help_text="Queued, or last seen being worked on."
    )
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True


class Worker(models.Model):
    name = models.CharField(max_length=300, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
