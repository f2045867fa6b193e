"""Any recruiter that only adds an id to the study's link, such as SONA, or none at all."""

from collections.abc import Mapping

from annotate.models import Study

RETURN_URL = ""


def entrance_query(study: Study) -> str:
    return f"?{study.id_parameter}=" if study.recruiter else ""


def person_id(study: Study, query: Mapping[str, str]) -> str:
    return query.get(study.id_parameter, "")


def submission_id(study: Study, query: Mapping[str, str]) -> str:
    return ""
