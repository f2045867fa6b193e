from pathlib import Path

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from sensitivity.models.jobs import Job
from sensitivity.models.texts import Dataset, Sentence


class Training(Job):
    """The making of one model from a data set."""

    SHARED_THROUGH = "dataset"
    CELERY_TASK = "sensitivity.train"

    #: What a researcher chooses, in the admin and on the command line.
    OPTIONS = (
        *("dataset", "kind", "split", "test_dataset", "folds", "limit", "base_model"),
        *("epochs", "learning_rate", "seed"),
    )

    class Kind(models.TextChoices):
        ENCODER = "encoder", "a task model: a fine-tuned encoder"
        SAMPLER = "sampler", "a sampler, fine-tuned on the texts"
        MAJORITY = "majority", "a baseline: the majority class"
        BOE = "boe", "a baseline: a bag of embeddings"
        BILSTM = "bilstm", "a baseline: a BiLSTM without pretraining"
        HYPOTHESIS_ONLY = "hypothesis_only", "a baseline for pairs: the second text alone"

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.ENCODER)
    dataset = models.ForeignKey(
        Dataset, models.PROTECT, related_name="trainings", verbose_name="data set"
    )
    split = models.TextField(
        blank=True, help_text="Train only on this split, and hold out the others."
    )
    test_dataset = models.ForeignKey(
        Dataset,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="test data set",
        help_text="Hold out and predict this data set instead.",
    )
    folds = models.PositiveSmallIntegerField(
        default=5,
        validators=[MinValueValidator(2), MaxValueValidator(20)],
        help_text="For cross-validation, which is used when nothing is held out.",
    )
    limit = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Train on no more sentences than this, chosen at random.",
    )
    base_model = models.CharField(
        max_length=300,
        blank=True,
        help_text="A Hugging Face name or a folder to start from. If empty: the default.",
    )
    base_revision = models.CharField(max_length=100, blank=True)
    epochs = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
        help_text="If empty: the default for this kind.",
    )
    learning_rate = models.FloatField(
        null=True, blank=True, help_text="If empty: the default for this kind."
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
    def test_sentences(self) -> models.QuerySet[Sentence]:
        if self.test_dataset:
            return self.test_dataset.sentences.all()
        sentences = self.dataset.sentences.all()
        return sentences.exclude(split=self.split) if self.split else sentences.none()

    @property
    def cross_validates(self) -> bool:
        return self.kind != self.Kind.SAMPLER and not self.test_sentences.exists()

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
