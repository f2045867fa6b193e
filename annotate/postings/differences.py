"""Every difference between a study and its counterpart on Prolific, as that was last read."""

from collections.abc import Iterator

from annotate.costs import budget
from annotate.costs.outlook import Outlook
from annotate.models import Posting, Study
from annotate.pay import differences
from annotate.pay.differences import Difference
from annotate.pay.earnings import Account
from annotate.postings.following import PHASES
from annotate.recruiters import entrance
from annotate.recruiters.prolific.studies import Phase, RemoteStudy

_ABOUT = "The study"


def everything(study: Study, accounts: list[Account], site: str = "") -> list[Difference]:
    stored = Posting.objects.filter(study=study).values_list("remote", flat=True).first()
    remote = RemoteStudy(**stored) if stored else None
    return [
        *(of_set_up(study, remote, site) if remote else ()),
        *(_of_state(study, remote) if remote else ()),
        *(one for account in accounts for one in differences.of_account(account)),
        *differences.of_strangers(study),
    ]


def of_set_up(study: Study, remote: RemoteStudy, site: str) -> Iterator[Difference]:
    again = "Send the draft again." if remote.phase == Phase.DRAFT else ""
    if remote.reward != study.reward:
        ours, theirs = study.money(study.reward), study.money(remote.reward)
        yield Difference(
            _ABOUT,
            f"The reward is {ours} here, and {theirs} there.",
            again or "Pause the study, and send a new draft. Any shortfall is due as a bonus.",
        )
    if study.key not in remote.link or (again and remote.link != entrance(study, site)):
        yield Difference(_ABOUT, "Prolific has another link.", again or "Check the study's id.")
    if unknown := study.exits.exclude(code="").exclude(code__in=remote.codes):
        names = ", ".join(f"“{one.reason}”" for one in unknown)
        remedy = again or "Enter Prolific's codes under Completion codes here."
        yield Difference(_ABOUT, f"Prolific does not know the code for {names}.", remedy)


def _of_state(study: Study, remote: RemoteStudy) -> Iterator[Difference]:
    needed, is_open = Outlook.of(study).people, study.state == Study.State.OPEN
    what = f"It is {study.state} here, and {remote.phase} there."
    if remote.phase == Phase.RECRUITING and PHASES[study.state] != Phase.RECRUITING:
        yield Difference(_ABOUT, what, "People are being turned away. Open it, or pause it there.")
    elif remote.phase == Phase.PAUSED and is_open:
        yield Difference(_ABOUT, what, "Resume it there, or pause it here.")
    elif remote.phase == Phase.ENDED and is_open and needed:
        yield Difference(_ABOUT, f"{what} People still needed: {needed}.", "Top it up.")
    if study.state != Study.State.CLOSED and (too_low := budget.warning(study)):
        yield Difference(_ABOUT, too_low, "Raise the maximum cost on the study's page.")
