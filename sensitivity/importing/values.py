"""Whether a value from a file or a request, however it is nested, can be stored."""

import math
from collections.abc import Iterator
from itertools import chain, islice

from sensitivity.importing.limits import MAX_NESTING, UNSTORABLE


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
