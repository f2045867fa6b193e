from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models


def validate_label_map(value: object) -> None:
    if not isinstance(value, dict) or not all(isinstance(name, str) for name in value.values()):
        raise ValidationError('Write it as {"the model\'s label": "the task\'s label", ...}.')


class Editable(models.TextChoices):
    ALL = "all", "the whole text"
    FIRST = "first", "the first text of a pair"
    SECOND = "second", "the second text of a pair"


class Task(models.Model):
    """A question about texts: its labels, the wording shown to people, and default models."""

    name = models.SlugField(unique=True)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    first_segment = models.CharField(
        max_length=50, blank=True, help_text="For pairs: what the first text is called."
    )
    second_segment = models.CharField(
        max_length=50, blank=True, help_text="For pairs: what the second text is called."
    )
    editable = models.CharField(
        "people may edit", max_length=10, choices=Editable, default=Editable.ALL
    )
    open_request = models.TextField(
        blank=True, help_text="With more than two labels: how to ask for any other label."
    )
    sampler = models.CharField(max_length=300, help_text="A Hugging Face name or a folder.")
    sampler_prefix = models.CharField(
        max_length=200,
        blank=True,
        help_text="Tells the sampler what kind of text follows, such as “Movie review:”.",
    )
    task_model = models.CharField(
        max_length=300, blank=True, help_text="A Hugging Face name or a folder."
    )
    label_map = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_label_map],
        help_text="From that model's labels to this task's, where their names differ.",
    )

    class Meta:
        ordering = ["name"]
        constraints = [
            models.CheckConstraint(
                name="task_names_both_segments_or_none",
                condition=models.Q(first_segment="", second_segment="", editable=Editable.ALL)
                | (~models.Q(first_segment="") & ~models.Q(second_segment="")),
                violation_error_message="A task on pairs names both texts; any other names "
                "neither, and its whole text is editable.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_pair(self) -> bool:
        return bool(self.second_segment)

    @property
    def segment_names(self) -> list[str]:
        return [self.first_segment, self.second_segment] if self.is_pair else [""]


class Label(models.Model):
    """One answer to a task. Model scores are stored in the order of the labels' ids."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    aliases = models.CharField(
        max_length=300, blank=True, help_text="How files may spell it, separated by commas."
    )
    statement = models.TextField(help_text="Says that a text has this label.")
    request = models.TextField(help_text="Asks for a rewrite that has this label.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="label_name_once", fields=["task", "name"])]

    def __str__(self) -> str:
        return self.name

    @property
    def spellings(self) -> list[str]:
        return [alias.strip() for alias in self.aliases.split(",") if alias.strip()]


def likeliest(labels: Sequence[Label], scores: Sequence[float]) -> Label:
    return labels[scores.index(max(scores))]
