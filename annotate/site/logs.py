"""Log lines that carry no token, no recruiter's id and nothing that a participant wrote."""

import logging
import re
import traceback
from collections.abc import Iterator
from copy import copy

from django.db import InterfaceError, OperationalError
from kombu.exceptions import KombuError

_SECRETS = (
    (re.compile(r"(/[ps]/)[^\s/?'\"]+"), r"\1***"),  # a participant's token, a study's key
    (re.compile(r"\?[^\s'\"]+"), "?***"),
    (re.compile(r"(Bearer |Token )[^\s'\"]+"), r"\1***"),
    (re.compile(r"(://)[^\s/@]+@"), r"\1***@"),
)
_ABOUT_THE_MACHINE = (OperationalError, InterfaceError, KombuError, OSError, ImportError)


class DiscreetFormatter(logging.Formatter):
    """An exception's message can quote whatever was being saved, so most keep only their type."""

    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        raised = record.exc_info[1] if record.exc_info else None
        if isinstance(record.args, tuple):
            record.args = tuple(
                _describe(one) if isinstance(one, BaseException) else one for one in record.args
            )
        elif raised and record.args and "exc" in record.args:  # Celery's report of a failed job
            record.args = {**record.args, "exc": _describe(raised)}
        record.exc_info = record.exc_text = None
        line = super().format(record)
        for pattern, replacement in _SECRETS:
            line = pattern.sub(replacement, line)
        return "\n".join([line, *_tracebacks(raised)])


def _describe(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, _ABOUT_THE_MACHINE):  # PostgreSQL quotes data on later lines only
        return f"{name}: " + str(error).strip().partition("\n")[0]
    return name


def _tracebacks(error: BaseException | None, depth: int = 5) -> Iterator[str]:
    if error and depth:
        yield from _tracebacks(error.__cause__ or error.__context__, depth - 1)
        frames = "".join(traceback.format_tb(error.__traceback__))
        yield f"Traceback (most recent call last):\n{frames}{_describe(error)}"
