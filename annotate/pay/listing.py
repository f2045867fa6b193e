"""The payment list: the one table that has recruiter ids."""

from collections.abc import Iterator
from typing import Any

from annotate.models import Study
from annotate.pay import differences
from annotate.pay.earnings import Account, accounts, debts

COLUMNS = (
    *("recruiter_id", "annotator", "stage", "review", "items_done", "items", "reward", "bonus"),
    *("earned", "paid", "due", "currency", "prolific_status", "attention"),
    *("paid_on_approval", "paid_in_all", "version", "statement"),
)


def attention(account: Account) -> str:
    """Why the researcher should look at this person's pay, if they should."""
    return " ".join(f"{one.what} {one.remedy}".strip() for one in differences.of_account(account))


def payment_rows(study: Study) -> Iterator[dict[str, Any]]:
    for account in accounts(study):
        person = account.participant
        cells = (
            *(person.person.external_id, person.person.pseudonym, person.stage, person.review),
            *(account.done, account.total, account.reward, account.bonus, account.earned),
            *(account.paid, account.due, study.currency, person.submission_status),
            *(attention(account), account.paid_on_approval, account.paid_in_all),
            person.version and person.version.number,
            "; ".join(f"{line.what}: {line.amount:.2f}" for line in account.lines()),
        )
        yield dict(zip(COLUMNS, cells, strict=True))
    for erased, due in debts(study).items():
        known = {"recruiter_id": erased.external_id, "stage": "erased", "earned": erased.earned}
        amounts = {"paid": erased.owed - due, "due": due, "currency": study.currency}
        yield dict.fromkeys(COLUMNS) | known | amounts
