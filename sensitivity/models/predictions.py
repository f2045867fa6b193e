from django.db import models

from sensitivity.models.tasks import Label
from sensitivity.models.texts import Sentence


class Prediction(models.Model):
    """The label that one model gives a sentence."""

    SHARED_THROUGH = "sentence__dataset"

    sentence = models.ForeignKey(
        Sentence, models.CASCADE, related_name="predictions", db_index=False
    )
    model = models.CharField(max_length=300, help_text="The name that reports give the model.")
    source = models.CharField(
        max_length=100, blank=True, help_text="Identifies the model that made it here, if any did."
    )
    label = models.ForeignKey(Label, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(name="prediction_once_per_model", fields=["sentence", "model"])
        ]

    def __str__(self) -> str:
        return f"{self.model} on sentence {self.sentence_id}"
