from django_stubs_ext import StrOrPromise

from sensitivity.errors import FlipwiseError


class Refusal(FlipwiseError):
    """A participant's request breaks a rule. The code is for programs, the message for them."""

    def __init__(self, code: str, message: StrOrPromise) -> None:
        super().__init__(str(message))
        self.code = code


class Conflict(Refusal):
    """The request may have been right for an earlier state, as in a second browser tab."""


class Previewing(Exception):
    """The link comes from a recruiter's own preview."""
