"""Prolific's API. Nothing here retries a request that moves money."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any
from urllib.parse import quote

import httpx
from django.conf import settings

from annotate.models import Study
from sensitivity.errors import FlipwiseError

_TIMEOUT_SECONDS = 20
_BACK_OFF_SECONDS = (1, 3)
_REFUSALS = (400, 401, 402, 403, 404, 422, 429)


class ProlificError(FlipwiseError):
    """There was no clear answer, so the request may or may not have taken effect."""


class ProlificRefusal(ProlificError):
    """Prolific said no, and did nothing."""


@dataclass(frozen=True)
class Submission:
    id: str
    participant: str
    status: str
    bonus: Decimal


def is_configured() -> bool:
    return bool(settings.PROLIFIC_API_TOKEN)


def can_be_asked_about(study: Study) -> bool:
    return study.on_prolific and bool(study.prolific_study_id) and is_configured()


def submissions(study_id: str) -> Iterator[Submission]:
    for page in count(1):
        query = {"study": study_id, "page": page, "page_size": 100}
        body = _json(_request("GET", "/submissions/", params=query))
        try:
            for one in body["results"]:
                cents = sum(Decimal(str(amount)) for amount in one.get("bonus_payments") or [])
                yield Submission(
                    one["id"], one["participant_id"], one["status"], cents / Decimal(100)
                )
            if not body["results"] or not body["_links"]["next"]["href"]:
                return
        except (KeyError, TypeError, ArithmeticError) as error:
            raise ProlificError("Prolific's list of submissions has an unknown form.") from error


def approve(submission_id: str) -> None:
    path = f"/submissions/{quote(submission_id, safe='')}/transition/"
    _request("POST", path, json={"action": "APPROVE"})


def prepare_bonuses(study_id: str, lines: str, total: Decimal) -> str:
    """Returns the id of a bulk payment for exactly `total`. This pays nothing yet."""
    content = {"study_id": study_id, "csv_bonuses": lines}
    body = _json(_request("POST", "/submissions/bonus-payments/", json=content))
    # We send pounds or dollars and are answered in cents. A slip of units would pay a hundredfold.
    if body.get("amount") != total * 100 or not body.get("id"):
        raise ProlificError(
            f"Prolific would pay {body.get('amount')} cents, not {total * 100:.0f}."
        )
    return str(body["id"])


def pay_bonuses(bulk_id: str) -> None:
    """Not idempotent: Prolific pays again each time it is asked."""
    _request("POST", f"/bulk-bonus-payments/{quote(bulk_id, safe='')}/pay/", patient=False)


def _request(method: str, path: str, *, patient: bool = True, **content: Any) -> httpx.Response:
    if not is_configured():
        raise ProlificRefusal("Set PROLIFIC_API_TOKEN to use Prolific's API.")
    for wait in (*(_BACK_OFF_SECONDS if patient else ()), None):
        try:
            response = httpx.request(
                method,
                settings.PROLIFIC_API_URL + path,
                headers={"Authorization": f"Token {settings.PROLIFIC_API_TOKEN}"},
                timeout=_TIMEOUT_SECONDS,
                **content,
            )
        except httpx.HTTPError as error:
            raise ProlificError(f"Prolific did not answer ({type(error).__name__}).") from error
        if response.status_code != 429 or wait is None:
            break
        time.sleep(wait)
    try:
        return response.raise_for_status()
    except httpx.HTTPStatusError as error:
        kind = ProlificRefusal if response.status_code in _REFUSALS else ProlificError
        raise kind(f"Prolific answered {response.status_code}: {response.text[:300]!r}") from error


def _json(response: httpx.Response) -> dict[str, Any]:
    try:
        return dict(response.json())
    except (ValueError, TypeError) as error:
        raise ProlificError("Prolific's answer is not what its API promises.") from error
