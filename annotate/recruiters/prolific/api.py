"""Submissions, approvals and bonuses on Prolific."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any

from annotate.models import Study
from annotate.recruiters.prolific.client import ProlificError as ProlificError
from annotate.recruiters.prolific.client import ProlificRefusal as ProlificRefusal
from annotate.recruiters.prolific.client import answer, money, path_of, request
from annotate.recruiters.prolific.client import is_configured as is_configured


@dataclass(frozen=True)
class Submission:
    id: str
    participant: str
    status: str
    bonus: Decimal
    """Only `submission` is sure to know it."""
    studies: tuple[str, ...] = ()
    """Its own study's id, and that of the study which that is a part of."""


def can_be_asked_about(study: Study) -> bool:
    return study.on_prolific and bool(study.prolific_study_id) and is_configured()


def _bonus(body: Any) -> Decimal:
    return sum(map(money, body.get("bonus_payments") or []), Decimal("0.00"))


def submissions(study_id: str) -> Iterator[Submission]:
    for page in count(1):
        query = {"study": study_id, "page": page, "page_size": 100, "ordering": "started_at"}
        with answer("GET", "/submissions/", params=query) as body:
            found = [
                Submission(
                    one["id"], one["participant_id"], one["status"], _bonus(one), (study_id,)
                )
                for one in body["results"]
            ]
            is_last = not found or not body["_links"]["next"]["href"]
        yield from found
        if is_last:
            return


def submission(submission_id: str, **patience: Any) -> Submission:
    with answer("GET", path_of("submissions", submission_id), **patience) as body:
        studies = tuple(filter(None, (body["study_id"], body.get("parent_study_id"))))
        return Submission(body["id"], body["participant"], body["status"], _bonus(body), studies)


def approve(submission_id: str) -> None:
    request("POST", path_of("submissions", submission_id, "transition"), json={"action": "APPROVE"})


def prepare_bonuses(study_id: str, lines: str, total: Decimal) -> str:
    """Returns the id of a bulk payment for exactly `total`. This pays nothing yet."""
    content = {"study_id": study_id, "csv_bonuses": lines}
    with answer("POST", "/submissions/bonus-payments/", json=content) as body:
        # We send pounds or dollars and are answered in cents. A slip would pay a hundredfold.
        if body.get("amount") != total * 100 or not body.get("id"):
            raise ProlificError(
                f"Prolific would pay {body.get('amount')} cents, not {total * 100:.0f}."
            )
        return str(body["id"])


def pay_bonuses(bulk_id: str) -> None:
    """Not idempotent: Prolific pays again each time it is asked."""
    request("POST", path_of("bulk-bonus-payments", bulk_id, "pay"), patient=False)
