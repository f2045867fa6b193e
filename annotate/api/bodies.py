"""Reading a request's body, and saying what is wrong with it."""

from collections.abc import Iterator
from typing import Any

from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.settings import api_settings


def messages_in(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            path = (field,) if key == api_settings.NON_FIELD_ERRORS_KEY else (field, str(key))
            yield from messages_in(value, ".".join(filter(None, path)))
    elif isinstance(detail, list):
        for value in detail:
            yield from messages_in(value, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)


def validated(shape: type[Serializer[Any]], request: Request) -> Any:
    body = shape(data=request.data)
    body.is_valid(raise_exception=True)
    return body.validated_data
