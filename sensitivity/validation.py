"""Model validation for callers that are not forms."""

import math
from collections.abc import Collection, Iterator
from itertools import chain, islice

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models

from sensitivity.errors import FlipwiseError
from sensitivity.importing.limits import MAX_NESTING, UNSTORABLE

_NOT_STORABLE = "It contains a NUL character, invalid Unicode, or a number that is not finite."


def layers(value: object) -> Iterator[list[object]]:
    """The value, then its entries and keys, then theirs. No depth exhausts the stack."""
    layer = [value]
    while layer:
        yield layer
        tables = [one for one in layer if isinstance(one, dict)]
        lists = [one for one in layer if isinstance(one, list)]
        layer = list(chain(*lists, *tables, *(table.values() for table in tables)))


def is_too_deep(value: object) -> bool:
    return any(islice(layers(value), MAX_NESTING + 1, None))


def is_storable(value: object) -> bool:
    """Whether both databases keep it as it is, however deep in a list or a table.

    PostgreSQL takes no NUL and no lone surrogate. SQLite makes NaN null, and JSON has no infinity.
    """
    parts = list(chain.from_iterable(layers(value)))
    return all(math.isfinite(one) for one in parts if isinstance(one, float)) and not any(
        UNSTORABLE.search(one) for one in parts if isinstance(one, str)
    )


def validate_storable(value: object) -> None:
    if not is_storable(value):
        raise ValidationError(_NOT_STORABLE)


def validate(instance: models.Model, exclude: Collection[str] = ()) -> None:
    found = {field: [_NOT_STORABLE] for field in _unstorable_fields(instance)}
    try:
        instance.full_clean([*exclude, *found])
    except ValidationError as error:
        found |= error.message_dict
    if found:
        problems = [
            message if field == NON_FIELD_ERRORS else f"{field}: {message}"
            for field, messages in found.items()
            for message in messages
        ]
        name = instance._meta.verbose_name
        raise FlipwiseError(f"The {name} cannot be saved. {' '.join(problems)}")


def _unstorable_fields(instance: models.Model) -> list[str]:
    """Of a new row only, since one that is already stored must stay usable."""
    fields = instance._meta.concrete_fields if instance._state.adding else ()
    return [field.name for field in fields if not is_storable(field.value_from_object(instance))]
