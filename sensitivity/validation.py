"""Model validation for callers that are not forms."""

from collections.abc import Collection

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models

from sensitivity.errors import FlipwiseError


def validate(instance: models.Model, exclude: Collection[str] = ()) -> None:
    try:
        instance.full_clean(exclude)
    except ValidationError as error:
        problems = [
            message if field == NON_FIELD_ERRORS else f"{field}: {message}"
            for field, messages in error.message_dict.items()
            for message in messages
        ]
        name = instance._meta.verbose_name
        raise FlipwiseError(f"The {name} cannot be saved. {' '.join(problems)}") from error
