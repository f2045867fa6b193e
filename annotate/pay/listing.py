"""The payment list: the one table that has recruiter ids."""

from collections.abc import Iterator
from typing import Any

from annotate.models import Participant, Study
from annotate.pay.earnings import Account, accounts
from annotate.recruiters.prolific import Standing

COLUMNS = (
    *("recruiter_id", "annotator", "stage", "review", "items_done", "items", "reward", "bonus"),
    *("earned", "paid", "due", "currency", "prolific_status", "attention"),
)


def attention(account: Account) -> str:
    """Why the researcher should look at this person's pay, if they should."""
    person = account.participant
    if person.approval_error:
        return f"Approval failed. {person.approval_error}"
    if person.stage == Participant.Stage.FINISHED and account.standing is Standing.GAVE_UP:
        return "Finished, but Prolific pays the reward only if you approve it there by hand."
    if person.stage != Participant.Stage.FINISHED and account.standing is Standing.SUBMITTED:
        return "Submitted without finishing. Unless you act, Prolific pays the whole reward."
    if account.paid > (account.bonus if account.reward_on_approval else account.earned):
        return "Has received more than is now owed outside the approval."
    return ""


def payment_rows(study: Study) -> Iterator[dict[str, Any]]:
    for account in accounts(study):
        person = account.participant
        cells = (
            *(person.person.external_id, person.person.pseudonym, person.stage, person.review),
            *(account.done, account.total, account.reward, account.bonus, account.earned),
            *(account.paid, account.due, study.currency, person.submission_status),
            attention(account),
        )
        yield dict(zip(COLUMNS, cells, strict=True))
