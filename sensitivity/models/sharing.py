from typing import ClassVar

from django.contrib.auth.models import User
from django.db import models


class Shared(models.Model):
    """A data set or a study. Other models name in SHARED_THROUGH the one that they belong to."""

    SHARED_THROUGH: ClassVar[str] = "pk"

    owner = models.ForeignKey(
        User,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Superusers can always see and change it.",
    )
    editors = models.ManyToManyField(User, blank=True, related_name="+")
    viewers = models.ManyToManyField(
        User,
        blank=True,
        related_name="+",
        help_text="They change nothing and see no recruiter ids.",
    )

    class Meta:
        abstract = True
