"""Reading a request's body, and saying what is wrong with it."""

from collections.abc import Iterator
from typing import Any

from rest_framework.request import Request
from rest_framework.serializers import Serializer


def messages_in(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            yield from messages_in(value, f"{field}.{key}" if field else str(key))
    elif isinstance(detail, list):
        for value in detail:
            yield from messages_in(value, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)


def validated(shape: type[Serializer[Any]], request: Request) -> Any:
    body = shape(data=request.data)
    body.is_valid(raise_exception=True)
    return body.validated_data
