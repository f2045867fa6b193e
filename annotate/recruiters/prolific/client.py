"""Requests to Prolific. Nothing here repeats one that may have taken effect."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx
from django.conf import settings

from sensitivity.errors import FlipwiseError

_TIMEOUT_SECONDS = 20
_BACK_OFF_SECONDS = (1, 3)
_REFUSALS = (400, 401, 402, 403, 404, 422, 429)


class ProlificError(FlipwiseError):
    """There was no clear answer, so the request may or may not have taken effect."""


class ProlificRefusal(ProlificError):
    """Prolific said no, and did nothing."""

    status = 0


def is_configured() -> bool:
    return bool(settings.PROLIFIC_API_TOKEN)


def path_of(*parts: str) -> str:
    return "".join(f"/{quote(part, safe='')}" for part in parts) + "/"


def money(cents: Any) -> Decimal:
    return (Decimal(str(cents)) / 100).quantize(Decimal("0.01"))


def request(
    method: str,
    path: str,
    *,
    patient: bool = True,
    timeout: float = _TIMEOUT_SECONDS,
    **content: Any,
) -> httpx.Response:
    if not is_configured():
        raise ProlificRefusal("Set PROLIFIC_API_TOKEN to use Prolific's API.")
    url = urlsplit(settings.PROLIFIC_API_URL)
    # Only the variables name a proxy: asking macOS for its own can crash a forked web worker.
    proxies = {} if proxy_bypass_environment(url.netloc) else getproxies_environment()
    for wait in (*(_BACK_OFF_SECONDS if patient else ()), None):
        try:
            response = httpx.request(
                method,
                settings.PROLIFIC_API_URL + path,
                headers={"Authorization": f"Token {settings.PROLIFIC_API_TOKEN}"},
                timeout=timeout,
                trust_env=False,
                proxy=proxies.get(url.scheme) or proxies.get("all"),
                verify=url.scheme == "https" and httpx.create_ssl_context(),
                **content,
            )
        except httpx.HTTPError as error:
            raise ProlificError("Prolific did not answer.") from error
        if response.status_code != 429 or wait is None:
            break
        time.sleep(wait)
    if response.is_success:
        return response
    if response.status_code not in _REFUSALS:
        raise ProlificError(f"Prolific is out of order just now ({response.status_code}).")
    refusal = ProlificRefusal(f"Prolific refused ({response.status_code}): {_reason(response)}")
    refusal.status = response.status_code
    raise refusal


def _reason(response: httpx.Response) -> str:
    try:
        detail = response.json()["error"]["detail"]
    except (ValueError, LookupError, TypeError):
        detail = response.text
    return f"“{str(detail)[:300]}”."


@contextmanager
def answer(method: str, path: str, **content: Any) -> Iterator[Any]:
    """Yields the body, to be read inside."""
    response = request(method, path, **content)
    try:
        yield response.json()
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ProlificError("Prolific's answer is not what its API promises.") from error
