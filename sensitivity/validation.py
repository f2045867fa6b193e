"""Model validation for callers that are not forms."""

from collections.abc import Collection

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models

from sensitivity.errors import FlipwiseError
from sensitivity.importing.limits import UNSTORABLE


def is_storable(value: object) -> bool:
    """PostgreSQL takes no NUL and no lone surrogate, however deep in a list or a table."""
    match value:
        case str():
            return not UNSTORABLE.search(value)
        case dict():
            return is_storable([*value, *value.values()])
        case list():
            return all(map(is_storable, value))
    return True


def validate_storable(value: object) -> None:
    if not is_storable(value):
        raise ValidationError("It contains a NUL character, or one that is not valid Unicode.")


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
