"""A study as Prolific's API wants it described."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.html import escape

from annotate.languages import gettext_noop
from annotate.models import Exit, Study
from annotate.recruiters.prolific.client import answer
from sensitivity.errors import FlipwiseError
from sensitivity.importing.results import listing

DEVICES = ("desktop", "tablet", "mobile")
_LANGUAGES, _APPROVAL = "fluent-languages", "approval_rate"
_BLOCKLIST, _ALLOWLIST = "previous_studies_blocklist", "previous_studies_allowlist"
_RETURNS: dict[str, tuple[str, str]] = {
    Exit.Reason.SCREENED_OUT: (
        "FAILED_ATTENTION_CHECK",
        gettext_noop("Failed the attention checks"),
    ),
    Exit.Reason.NO_CONSENT: ("NO_CONSENT", gettext_noop("Did not consent")),
    Exit.Reason.FULL: ("OTHER", gettext_noop("The study was full")),
    Exit.Reason.CLOSED: ("OTHER", gettext_noop("The study was not open")),
    Exit.Reason.INELIGIBLE: ("OTHER", gettext_noop("Not eligible because of an earlier study")),
    Exit.Reason.UNQUALIFIED: ("OTHER", gettext_noop("Did not meet the screening criteria")),
}


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What Prolific needs to know besides the study itself."""

    project: str
    workspace: str
    description: str
    minutes: int
    devices: Sequence[str] = field(default=DEVICES)
    language: str = ""
    """Its English name. People must be fluent in it."""
    approval_rate: int = 0


def draft(
    study: Study, wishes: Wishes, link: str, places: int, *, block: list[str], allow: list[str]
) -> dict[str, Any]:
    """`block` and `allow` are the ids of earlier studies there."""
    paragraphs = filter(str.strip, wishes.description.splitlines())
    minutes = wishes.minutes
    return {
        "name": study.title,
        "internal_name": study.name,
        "description": "".join(f"<p>{escape(one)}</p>" for one in paragraphs),
        "project": wishes.project,
        "external_study_url": link,
        "prolific_id_option": "url_parameters",
        "completion_codes": list(_codes(study)),
        "total_available_places": places,
        "reward": int(study.reward * 100),
        "estimated_completion_time": minutes,
        "maximum_allowed_time": math.ceil(2 + 2 * minutes + 2 * math.sqrt(minutes)),
        "device_compatibility": list(wishes.devices),
        "study_labels": ["annotation"],
        "filters": list(_filters(wishes, block, allow)),
    }


def with_ticket(body: dict[str, Any], ticket: str) -> dict[str, Any]:
    return body | {"metadata": ticket}


def _codes(study: Study) -> Iterator[dict[str, Any]]:
    codes = dict(study.exits.exclude(code="").values_list("reason", "code"))
    if Exit.Reason.FINISHED not in codes or len(set(codes.values())) < len(codes):
        raise FlipwiseError("Prolific needs a code for “finished”, and no two exits with one code.")
    for reason, code in codes.items():
        kind, why = _RETURNS.get(reason, ("COMPLETED", ""))
        action = {"action": "REQUEST_RETURN", "return_reason": study.speech.gettext(why)}
        actions = [action if why else {"action": "MANUALLY_REVIEW"}]
        yield {"code": code, "code_type": kind, "actions": actions}


def _filters(wishes: Wishes, block: list[str], allow: list[str]) -> Iterator[dict[str, Any]]:
    """Some of these ids are not in Prolific's own documents, so each is looked up first."""
    wanted = {_LANGUAGES: wishes.language, _APPROVAL: wishes.approval_rate}
    if not (
        names := [
            name for name, one in (wanted | {_BLOCKLIST: block, _ALLOWLIST: allow}).items() if one
        ]
    ):
        return
    with answer("GET", "/filters/", params={"workspace_id": wishes.workspace}) as body:
        offered = {one["filter_id"]: dict(one.get("choices") or {}) for one in body["results"]}
    if missing := [name for name in names if name not in offered]:
        raise FlipwiseError(f"Prolific offers this workspace no filter “{missing[0]}”.")
    if wishes.language:
        ids = {str(name).casefold(): key for key, name in offered[_LANGUAGES].items()}
        if not (key := ids.get(wishes.language.strip().casefold())):
            known = listing(sorted(offered[_LANGUAGES].values()))
            raise FlipwiseError(f"Prolific has no language “{wishes.language}”. It has: {known}.")
        yield {"filter_id": _LANGUAGES, "selected_values": [key]}
    if wishes.approval_rate:
        limits = {"lower": wishes.approval_rate, "upper": 100}
        yield {"filter_id": _APPROVAL, "selected_range": limits}
    for name, studies in ((_BLOCKLIST, block), (_ALLOWLIST, allow)):
        if studies:
            yield {"filter_id": name, "selected_values": studies}
