"""Telling a passing failure, which waiting will mend, from a lasting one, which needs a person."""

import socket
from collections.abc import Iterator
from datetime import timedelta

import httpx
from django.db import InterfaceError, OperationalError

from sensitivity.errors import FlipwiseError, PassingError

_PASSING = (
    *(PassingError, ConnectionError, TimeoutError, socket.gaierror),
    *(httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError),
    *(OperationalError, InterfaceError),
)
_BUSY = (408, 429, 500, 502, 503, 504)


def is_passing(error: BaseException) -> bool:
    """Libraries wrap a broken connection in errors of their own, so the causes count too."""
    return any(
        isinstance(one, _PASSING)
        or getattr(getattr(one, "response", None), "status_code", None) in _BUSY
        for one in _with_causes(error)
    )


def least_pause(error: BaseException) -> timedelta:
    """What a server has asked for, up to a day."""
    waits = (one.wait_seconds for one in _with_causes(error) if isinstance(one, PassingError))
    return timedelta(seconds=min(max(waits, default=0), 86_400))


def _with_causes(error: BaseException | None, depth: int = 10) -> Iterator[BaseException]:
    if error and depth:
        yield error
        cause = error.__cause__ if error.__suppress_context__ else error.__context__
        yield from _with_causes(cause, depth - 1)


def reason(error: BaseException) -> str:
    """For the researcher, as one or more sentences."""
    said = str(error).strip().replace("\0", "")
    if not isinstance(error, FlipwiseError):
        said = f"{type(error).__name__}: {said}".removesuffix(": ")
    return said if said.endswith((".", "?", "!")) else f"{said}."
