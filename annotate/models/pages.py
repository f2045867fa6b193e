"""What a study says to its participants."""

import secrets

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.db import models

from annotate.models.studies import Study


def new_code() -> str:
    return secrets.token_hex(4).upper()


class StudyLabel(models.Model):
    """A study's own copy of a label's wording, which later edits to the task cannot reach."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    target = models.CharField(
        max_length=100, blank=True, help_text="The label to rewrite towards. If empty: any other."
    )
    statement = models.TextField(help_text="Says that a text has this label.")
    request = models.TextField(blank=True, help_text="In a flip study, follows the statement.")

    class Meta:
        verbose_name = "prompt"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="study_label_once", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name

    def is_flipped_by(self, label: str) -> bool:
        """Whether a rewrite that has `label` did what was asked."""
        return label == self.target if self.target else label != self.name


class Consent(models.Model):
    """A consent text exactly as someone agreed to it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents", db_index=False)
    version = models.CharField(max_length=12, help_text="The start of the text's SHA-256.")
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(name="consent_once", fields=["study", "version"])]

    def __str__(self) -> str:
        return self.version


class Question(models.Model):
    """Part of the questionnaire after the items or, if some answers qualify, of screening."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    name = models.SlugField(db_index=False, help_text="For exports.")
    prompt = models.CharField(max_length=500)
    choices = models.TextField(blank=True, help_text="One on each line. If empty: free text.")
    required = models.BooleanField(default=False)
    qualify = models.TextField(
        "answers that qualify",
        blank=True,
        help_text="One on each line. With these it is a screening question, before the items.",
    )

    CONTENT = ("name", "prompt", "choices", "required", "qualify")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="question_once", fields=["study", "name"])]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if stray := [answer for answer in self.qualifying if answer not in self.options]:
            raise ValidationError(f"“{stray[0]}” is to qualify, but is not among the choices.")

    @property
    def options(self) -> list[str]:
        return _lines(self.choices)

    @property
    def qualifying(self) -> list[str]:
        return _lines(self.qualify)

    @property
    def screens(self) -> bool:
        return bool(self.qualifying)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


class Exit(models.Model):
    """One way of leaving a study, with the code and address that tell the recruiter about it."""

    class Reason(models.TextChoices):
        FINISHED = "finished"
        SCREENED_OUT = "screened_out"
        NO_CONSENT = "no_consent"
        FULL = "full"
        CLOSED = "closed"
        INELIGIBLE = "ineligible"
        UNQUALIFIED = "unqualified", "Did not qualify"

    study = models.ForeignKey(Study, models.CASCADE, related_name="exits", db_index=False)
    reason = models.CharField(max_length=20, choices=Reason)
    code = models.CharField(
        max_length=100,
        blank=True,
        default=new_code,
        validators=[RegexValidator(r"\A\S*\Z", "A code has no spaces.")],
        help_text="If empty, people are sent straight to the return address.",
    )
    url = models.CharField(
        "return address",
        max_length=1000,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text="{id} and {code} are filled in. Prolific needs none.",
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="exit_once", fields=["study", "reason"])]

    def __str__(self) -> str:
        return self.get_reason_display()
