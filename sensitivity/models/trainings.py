from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from sensitivity.models.jobs import Job
from sensitivity.models.texts import Dataset, Sentence


class Training(Job):
    """The making of one model from a data set."""

    SHARED_THROUGH = "dataset"

    class Kind(models.TextChoices):
        SAMPLER = "sampler", "a sampler, fine-tuned on the texts"

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.SAMPLER)
    dataset = models.ForeignKey(
        Dataset, models.PROTECT, related_name="trainings", verbose_name="data set"
    )
    split = models.TextField(blank=True, help_text="Only the sentences of this split, if given.")
    base_model = models.CharField(
        max_length=300,
        blank=True,
        help_text="A Hugging Face name or a folder to start from. If empty: the task's.",
    )
    base_revision = models.CharField(max_length=100, blank=True)
    epochs = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(1000)]
    )
    seed = models.PositiveIntegerField(default=0)

    on_workers = models.BooleanField(default=False)
    steps_done = models.PositiveIntegerField(default=0)
    steps = models.PositiveIntegerField(default=0)
    output = models.CharField(max_length=100, blank=True, help_text="Within the data folder.")
    results = models.JSONField(default=dict, blank=True, help_text="Figures, by name.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                name="training_has_an_output_when_done",
                condition=(models.Q(state="done") & ~models.Q(output=""))
                | (~models.Q(state="done") & models.Q(output="")),
            )
        ]

    def __str__(self) -> str:
        return f"Training {self.pk} ({self.dataset}, {self.kind})"

    @property
    def sentences(self) -> models.QuerySet[Sentence]:
        sentences = self.dataset.sentences.all()
        return sentences.filter(split=self.split) if self.split else sentences

    @property
    def folder(self) -> Path | None:
        """Where the finished model is."""
        return Path(settings.DATA_DIR, self.output) if self.output else None

    @property
    def summary(self) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')}: {round(value, 3)}"
            for name, value in sorted(self.results.items())
        )
