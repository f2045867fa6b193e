"""Telling an outage, which waiting will mend, from a lasting failure, which needs a person."""

import socket
from collections.abc import Iterator

from sensitivity.errors import PassingError

_BUSY = (408, 429, 500, 502, 503, 504)


def is_outage(error: BaseException, *others: type[Exception]) -> bool:
    """Libraries wrap a broken connection in errors of their own, so the causes count too."""
    import httpx  # slow to import, and only needed once something has failed

    passing = (
        *(PassingError, ConnectionError, TimeoutError, socket.gaierror),
        *(httpx.TimeoutException, httpx.NetworkError, httpx.RemoteProtocolError),
        *others,
    )
    return any(
        isinstance(one, passing)
        or getattr(getattr(one, "response", None), "status_code", None) in _BUSY
        for one in with_causes(error)
    )


def with_causes(error: BaseException | None, depth: int = 10) -> Iterator[BaseException]:
    if error and depth:
        yield error
        cause = error.__cause__ if error.__suppress_context__ else error.__context__
        yield from with_causes(cause, depth - 1)
