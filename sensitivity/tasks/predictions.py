"""Storing a model's predictions, so that one name never stands for two models."""

from collections.abc import Mapping

from django.db import transaction

from sensitivity.errors import FlipwiseError
from sensitivity.models import Dataset, Label, Prediction, Sentence

_CHUNK = 2000


def require_free(dataset: Dataset, name: str) -> None:
    """Predictions that were imported cannot be made again here, so nothing replaces them."""
    if Prediction.objects.filter(sentence__dataset=dataset, model=name, source="").exists():
        raise FlipwiseError(
            f"“{dataset}” has predictions named “{name}” from elsewhere. Choose another name."
        )


@transaction.atomic
def store_predictions(
    dataset: Dataset, name: str, source: str, predictions: Mapping[int, Label]
) -> int:
    """By sentence id. `source` identifies the model. Returns how many of another's were dropped."""
    dataset.lock()
    named = Prediction.objects.filter(
        sentence__in=Sentence.objects.filter(dataset=dataset), model=name
    )
    dropped, _ = named.exclude(source=source).delete()
    Prediction.objects.bulk_create(
        (
            Prediction(sentence_id=pk, model=name, source=source, label=label)
            for pk, label in predictions.items()
        ),
        batch_size=_CHUNK,
        update_conflicts=True,
        unique_fields=["sentence", "model"],
        update_fields=["label"],
    )
    return dropped
