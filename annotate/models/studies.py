import secrets

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from sensitivity.models import Dataset, Editable, Run, Sentence
from sensitivity.models.texts import validate_name


def new_study_key() -> str:
    return secrets.token_hex(8)


class Pool(models.TextChoices):
    """Each pool fills a study's quotas separately, so a rehearsal never takes a real place."""

    REAL = "real"
    SIMULATED = "simulated"


class Study(models.Model):
    class Kind(models.TextChoices):
        FLIP = "flip", "flip: people rewrite texts"

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    name = models.CharField(
        max_length=100, unique=True, validators=[validate_name], help_text="For researchers."
    )
    title = models.CharField(max_length=200, default="Flip the text", help_text="For participants.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.FLIP)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    key = models.CharField(max_length=32, unique=True, default=new_study_key, editable=False)
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="studies")
    run = models.ForeignKey(
        Run,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="studies",
        help_text="Supplies the sensitivities. If empty: the run that covers most of the items.",
    )
    editable = models.CharField(
        "people may edit", max_length=10, choices=Editable, default=Editable.ALL
    )
    per_item = models.PositiveIntegerField(
        "annotators per item", default=3, validators=[MinValueValidator(1)]
    )
    per_participant = models.PositiveIntegerField(
        "items per participant",
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(1000)],
    )
    seed = models.PositiveIntegerField(default=0, help_text="Decides who gets which items.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "studies"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("arrive", args=[self.key])

    def clean(self) -> None:
        if self.run and self.dataset_id and self.run.dataset_id != self.dataset_id:
            raise ValidationError({"run": f"{self.run} is about another data set."})

    @property
    def is_locked(self) -> bool:
        """Once a real person has answered, the wording and rules are part of the data."""
        real = self.participants.filter(pool=Pool.REAL)
        return real.filter(assignments__rewrites__isnull=False).exists()


class StudyLabel(models.Model):
    """A study's own copy of a label's wording, which later edits to the task cannot reach."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    target = models.CharField(
        max_length=100, blank=True, help_text="The label to rewrite towards. If empty: any other."
    )
    statement = models.TextField(help_text="Shown under a text with this label.")
    request = models.TextField(help_text="Shown after the statement.")

    class Meta:
        verbose_name = "prompt"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="study_label_once", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    """A sentence as one study shows it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    sentence = models.ForeignKey(Sentence, models.PROTECT, related_name="items")
    label = models.ForeignKey(StudyLabel, models.RESTRICT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="item_once", fields=["study", "sentence"])]

    def __str__(self) -> str:
        return f"Sentence {self.sentence_id}"


class Tally(models.Model):
    """How many people of one pool hold an item.

    It repeats what the assignments say, so that an index finds the emptiest items at any size.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="+", db_index=False)
    pool = models.CharField(max_length=10, choices=Pool)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    held = models.PositiveIntegerField(default=0)
    draw = models.PositiveBigIntegerField(help_text="A random number that breaks ties.")

    class Meta:
        constraints = [models.UniqueConstraint(name="tally_once", fields=["item", "pool"])]
        indexes = [models.Index(name="emptiest_first", fields=["study", "pool", "held", "draw"])]

    def __str__(self) -> str:
        return f"Item {self.item_id} is held by {self.held}"
