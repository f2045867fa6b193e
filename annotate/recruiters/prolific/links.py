"""The link by which Prolific sends people, and the address to which they return."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from annotate.errors import Refusal
from annotate.models import Study

RETURN_URL = "https://app.prolific.com/submissions/complete?cc={code}"
_PERSON, _STUDY, _SUBMISSION = "PROLIFIC_PID", "STUDY_ID", "SESSION_ID"


def entrance_query(study: Study) -> str:
    return "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in (_PERSON, _STUDY, _SUBMISSION))


def person_id(study: Study, query: Mapping[str, str]) -> str:
    return query.get(_PERSON, "")


def submission_id(study: Study, query: Mapping[str, str]) -> str:
    """Raises a Refusal if the link was made for another study."""
    if query.get(_STUDY, "") != study.prolific_study_id:
        raise Refusal("bad_link", _("This link belongs to another study."))
    return query.get(_SUBMISSION, "")
