import secrets

from django.db import models
from django.urls import reverse

from annotate.models.studies import Pool, Study


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Person(models.Model):
    """One identity across studies. Only the pseudonym appears in exports."""

    recruiter = models.CharField(max_length=100)
    external_id = models.CharField(max_length=200)
    pseudonym = models.CharField(max_length=30, unique=True)

    class Meta:
        verbose_name_plural = "people"
        constraints = [
            models.UniqueConstraint(name="person_once", fields=["recruiter", "external_id"])
        ]

    def __str__(self) -> str:
        return self.pseudonym


class Participant(models.Model):
    """A person in one study. The token in their address is their only credential."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="participants")
    person = models.ForeignKey(Person, models.PROTECT, related_name="participations")
    pool = models.CharField(max_length=10, choices=Pool)
    token = models.CharField(max_length=50, unique=True, default=new_token, editable=False)
    arrived_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    excluded = models.BooleanField(default=False, help_text="Left out of every analysis.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(name="takes_part_once", fields=["study", "person"])]

    def __str__(self) -> str:
        return str(self.person)

    def get_absolute_url(self) -> str:
        return reverse("participate", args=[self.token])
