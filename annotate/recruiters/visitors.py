"""Who a link says that its visitor is, and where people return to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from django.core import signing
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from annotate.errors import Refusal
from annotate.models import Exit, Pool, Study
from annotate.recruiters.addresses import absolute_url

_PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"
_ID = re.compile(r"[A-Za-z0-9][\w.@+-]{0,199}", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{.*\}\}|%\w+%")
_UNGUESSABLE = re.compile(r"(?:[0-9a-f]-?){24,}", re.IGNORECASE)


@dataclass(frozen=True)
class Visitor:
    pool: Pool
    recruiter: str
    id: str
    browser: str
    """A secret that stands for the browser they are using."""
    submission_id: str = ""

    @property
    def is_guessable(self) -> bool:
        return not _UNGUESSABLE.fullmatch(self.id)


def entrance(study: Study, site: str = "") -> str:
    """The link to give to the recruiter."""
    link = absolute_url(study.get_absolute_url(), site)
    if study.on_prolific:
        return f"{link}?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PROLIFIC_PARAMETERS)
    return f"{link}?{study.id_parameter}=" if study.recruiter else link


def rehearsal_entrance(study: Study, pool: Pool) -> str:
    """A signed path, by which only this installation's simulator and researchers can come."""
    return f"{study.get_absolute_url()}?{pool}={_pass(study, pool)}"


def _pass(study: Study, pool: Pool) -> str:
    return signing.Signer(salt=f"annotate.{pool}").signature(study.key)


def identify(study: Study, query: Mapping[str, str], browser: str) -> Visitor:
    for pool in (Pool.SIMULATED, Pool.PREVIEW):
        if pool in query:
            if not constant_time_compare(query[pool], _pass(study, pool)):
                raise Refusal("bad_link", _("This link is not valid."))
            return Visitor(pool, pool, browser, browser)
    if not study.recruiter:
        return Visitor(Pool.REAL, "browser", browser, browser)

    given = query.get("PROLIFIC_PID" if study.on_prolific else study.id_parameter, "").strip()
    if _PLACEHOLDER.fullmatch(given):  # a recruiter's own preview
        return Visitor(Pool.PREVIEW, Pool.PREVIEW, browser, browser)
    if not _ID.fullmatch(given):
        raise Refusal("bad_link", _("This link does not say who you are."))
    if not study.on_prolific:
        return Visitor(Pool.REAL, study.recruiter, given, browser)
    if query.get("STUDY_ID", "") != study.prolific_study_id:
        raise Refusal("bad_link", _("This link belongs to another study."))
    submission = query.get("SESSION_ID", "")
    return Visitor(
        Pool.REAL, study.recruiter, given, browser, submission if _ID.fullmatch(submission) else ""
    )


def return_url(exit: Exit, person_id: str) -> str:
    url = exit.url or (_PROLIFIC_RETURN if exit.study.on_prolific and exit.code else "")
    return url.replace("{code}", quote(exit.code, safe="")).replace("{id}", quote(person_id))
