"""A study that was published from here is paused, resumed and stopped from here."""

from django.db.models import F, QuerySet

from annotate.models import Posting, Study
from annotate.postings import drafting
from annotate.recruiters.prolific import ProlificError, studies
from annotate.recruiters.prolific.studies import Phase

PHASES: dict[str, Phase] = {
    Study.State.OPEN: Phase.RECRUITING,
    Study.State.PAUSED: Phase.PAUSED,
    Study.State.DRAFT: Phase.PAUSED,
    Study.State.CLOSED: Phase.ENDED,
}


def behind() -> QuerySet[Posting]:
    """Only a change here is passed on, so a pause on Prolific's own site is not undone."""
    return Posting.objects.exclude(followed="").exclude(followed=F("study__state"))


def follow(study: Study) -> bool:
    """Returns whether there was anything to pass on. It never publishes, as that takes money."""
    if not behind().filter(study=study).exists() or not (remote := drafting.read(study)):
        return False
    if remote.phase == Phase.OTHER:
        raise ProlificError("Prolific is still publishing the study.")
    state = study.state
    if remote.phase != Phase.DRAFT:
        studies.move(remote, PHASES[state])
    if state == Study.State.CLOSED:  # and those that were paused for a new draft
        for earlier in map(studies.fetch, study.prolific_ids[1:]):
            if earlier.phase == Phase.PAUSED:
                studies.move(earlier, Phase.ENDED)
    Posting.objects.filter(study=study).update(followed=state)
    drafting.read(study)
    return True


def follow_now(study: Study) -> str:
    """After a researcher has changed the state. Returns what to tell them, if anything."""
    try:
        followed = follow(study)
    except ProlificError as error:
        return f"Prolific may not have followed yet. {error} A worker keeps trying."
    return f"On Prolific it is {drafting.posting_of(study).remote['phase']}." if followed else ""
