"""What a server's error means: wait, ask differently, leave out the text, or fetch a person."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Self

from sensitivity.backends.endpoints.completions import FILTERED, OUT_OF_TOKENS
from sensitivity.backends.endpoints.config import VARIABLE, Endpoint
from sensitivity.backends.endpoints.keys import Key
from sensitivity.engine.errors import ModelError, TextError
from sensitivity.errors import FlipwiseError, PassingError

_QUOTED_CHARACTERS = 300
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|billing_hard_limit", re.I)
_TOO_LONG = re.compile(r"context.(?:length|size|window)|maximum model length|is too long", re.I)
_FILTER = re.compile(r"content_filter|content_policy|invalid_prompt", re.I)
_OUTPUT_LIMIT = re.compile(r"output limit was reached", re.I)


@dataclass(frozen=True)
class Rejection:
    """It holds nothing of the key."""

    status: int
    """0 if no response came."""
    message: str
    codes: str = ""
    field: str = ""
    wait_seconds: float = 0

    @classmethod
    def of(cls, status: int, body: Any, headers: Mapping[str, str], key: Key) -> Self:
        error = body.get("error", body) if isinstance(body, dict) else body
        if not isinstance(error, dict):
            error = {"message": error}
        message = error.get("message") or json.dumps(error.get("detail", ""), ensure_ascii=False)
        parts = (message, f"{error.get('code')} {error.get('type')}", error.get("param") or "")
        message, codes, field = (key.hidden_in(str(part)) for part in parts)
        return cls(status, message.strip('"'), codes, field, _asked_wait(headers))

    @property
    def is_about_credit(self) -> bool:
        return self.status == 402 or bool(_NO_CREDIT.search(f"{self.codes} {self.message}"))

    @property
    def is_about_length(self) -> bool:
        """llama.cpp has given this a status of 500, which it also gives a full shared cache."""
        in_words = self.status in (400, 422) and _TOO_LONG.search(self.message)
        return bool(self.status == 413 or in_words or _TOO_LONG.search(self.codes))

    @property
    def is_busy(self) -> bool:
        passing = self.status in (0, 408, 409, 429) or self.status >= 500
        return passing and not (self.is_about_credit or self.is_about_length)

    @property
    def complaint(self) -> str:
        """What may name a field of the request that the server does not take."""
        if self.status in (400, 403, 422) and not (self.is_about_credit or self.is_about_length):
            return f"{self.field} {self.message}"
        return ""

    @property
    def in_place_of_reply(self) -> str:
        """Some servers give an error where others give a reply that cannot be read."""
        if self.status != 400:
            return ""
        if _FILTER.search(self.codes):
            return FILTERED
        return OUT_OF_TOKENS if _OUTPUT_LIMIT.search(self.message) else ""

    def error(self, endpoint: Endpoint) -> FlipwiseError:
        it = f"The endpoint “{endpoint.name}”"
        words = "".join(filter(str.isprintable, " ".join(self.message.split())))
        words = words[:_QUOTED_CHARACTERS].rstrip(".")
        said = f"It answered {self.status}" + (f": “{words}”." if words else ".")
        if not self.status:
            return PassingError(f"{it} cannot be reached: {words}.")
        if self.is_about_credit:
            return PassingError(f"{it} has no credit left. {said}", wait_seconds=self.wait_seconds)
        if self.is_about_length:
            return TextError(f"The text is too long for the endpoint “{endpoint.name}”. {said}")
        if self.is_busy:
            state = "limits the rate of calls" if self.status == 429 else "is overloaded or down"
            wait = f", and asks for {self.wait_seconds:,.0f} s of rest" * (self.wait_seconds >= 1)
            return PassingError(f"{it} {state}{wait}. {said}", wait_seconds=self.wait_seconds)
        if self.status in (401, 403) and endpoint.key_variable:
            return ModelError(f"{it} refused the key in {endpoint.key_variable}. {said}")
        if self.status in (401, 403):
            return ModelError(f"{it} wants a key. Give it a “key_variable” in {VARIABLE}. {said}")
        if self.status in (404, 405) or self.status < 400:
            return ModelError(
                f"{it} gave no chat completion. Check its “model”, and its “url”, which usually "
                f"ends in /v1. {said}"
            )
        return ModelError(f"{it} rejected the request. {said}")


def _asked_wait(headers: Mapping[str, str]) -> float:
    """`Retry-After` is a number of seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(ValueError):
        return max(
            parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0
        )
    return 0
