"""Limits on how often one address may arrive or log in.

The counts are in each web process's memory, so they need neither the database nor the broker.
"""

import time
from collections.abc import Callable
from ipaddress import ip_network
from typing import Any

from axes.backends import AxesStandaloneBackend
from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.utils.deprecation import MiddlewareMixin

from annotate.languages import gettext as _
from annotate.models import Pool, Study
from annotate.recruiters import rehearsal_entrance
from annotate.site.guards.problems import problem

WINDOW_SECONDS = 600
LOGINS = 200
LOOKS_PER_ARRIVAL = 5


class ThrottleMiddleware(MiddlewareMixin):
    """Someone who has been admitted is never throttled: their own page and saves do not count."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        route = request.resolver_match and request.resolver_match.view_name
        posts = request.method == "POST"
        if route == "admin:login" and posts:
            return _count(request, "logins", LOGINS)
        if route == "arrive" and not _is_simulated(request, kwargs["key"]):
            if posts:
                return _count(request, "arrivals", settings.ARRIVALS)
            return _count(request, "looks", settings.ARRIVALS * LOOKS_PER_ARRIVAL)
        return None


def _is_simulated(request: HttpRequest, key: str) -> bool:
    return Pool.SIMULATED in request.GET and constant_time_compare(
        request.get_full_path(), rehearsal_entrance(Study(key=key), Pool.SIMULATED)
    )


def _count(request: HttpRequest, what: str, limit: int) -> HttpResponse | None:
    window, elapsed = divmod(int(time.time()), WINDOW_SECONDS)
    address = request.META.get("REMOTE_ADDR", "")
    if ":" in address and "." not in address:  # one IPv6 subscriber has a whole /64
        address = str(ip_network(f"{address}/64", strict=False))
    key = f"{what}:{window}:{address}"
    cache.add(key, 0, 2 * WINDOW_SECONDS)
    if cache.incr(key) <= limit:
        return None
    detail = _("Too many requests have come from your network. Please try again in ten minutes.")
    return problem(request, 429, "throttled", detail, retry_after=WINDOW_SECONDS - elapsed)


class LockoutBackend(AxesStandaloneBackend):
    """django-axes, which counts wrong passwords for each pair of account and address."""

    def authenticate(self, request: HttpRequest | None, *args: Any, **credentials: Any) -> None:
        if request is not None:  # a script on the server has no address to lock out
            super().authenticate(request, *args, **credentials)


def locked_out(request: HttpRequest, *_details: object) -> HttpResponse:
    wait = int(settings.AXES_COOLOFF_TIME.total_seconds())
    detail = f"Too many wrong passwords for this account. Try again in {wait // 60} minutes."
    return problem(request, 429, "locked_out", detail, retry_after=wait)
