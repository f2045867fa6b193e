"""Where an endpoint's answers are kept, so that none is paid for twice."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, Protocol

from sensitivity.engine.errors import ModelError

LAPSE = timedelta(seconds=60)
"""A claim that has not been renewed for this long is that of a dead process."""


class CapReached(ModelError):
    """A further call would pass the most that the researcher has allowed."""


class AnswerBook(Protocol):
    """A key is a hash of a request. Only the thread that asked for a batch calls these methods."""

    def look_up(self, keys: Collection[str]) -> dict[str, Any]:
        """The answers that are known already."""

    def claim(self, key: str) -> bool:
        """Take on one call, unless it has been answered or somebody else is making it.

        Raises CapReached. A claim lapses without `renew`.
        """

    def renew(self, keys: Collection[str]) -> None: ...

    def keep(self, key: str, answer: Any, tokens_in: int, tokens_out: int) -> None:
        """Store an answer for good, as soon as it has come."""

    def abandon(self, key: str) -> None:
        """No answer came, so the call does not count, and others may make it."""
