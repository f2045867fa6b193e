"""The settings with which Flipwise refuses to face the internet."""

from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection

from sensitivity.errors import FlipwiseError

_WEAK_KEY = "security.W009"


def check_production(**_: Any) -> list[checks.CheckMessage]:
    """Part of `flipwise check --deploy`."""
    problems = {
        "flipwise.E001": not settings.HTTPS and "FLIPWISE_URL must be an https:// address.",
        "flipwise.E002": connection.vendor != "postgresql" and "DATABASE_URL is not set.",
        "flipwise.E003": settings.EMBEDDED_BROKER and "CELERY_BROKER_URL is not set.",
    }
    return [checks.Error(text, id=code) for code, text in problems.items() if text]


def require_production() -> None:
    _refuse(check_production())
    require_secure()


def require_secure() -> None:
    """Django's own deployment checks, with its warnings taken as errors."""
    _refuse(checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True))


def _refuse(found: list[checks.CheckMessage]) -> None:
    weak_key = "FLIPWISE_SECRET_KEY needs 50 random characters or more: `openssl rand -hex 32`."
    reasons = [weak_key if one.id == _WEAK_KEY else one.msg for one in found]
    if reasons:
        raise FlipwiseError(" ".join(["These settings are unsafe on the internet.", *reasons]))
