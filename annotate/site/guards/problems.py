"""The answer to a request that no view deals with: JSON for programs, a page for people."""

import logging

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from annotate.languages import gettext as _

logger = logging.getLogger(__name__)


def problem(
    request: HttpRequest, status: int, code: str, detail: str, retry_after: int = 0
) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    if retry_after:
        headers["Retry-After"] = str(retry_after)
    if request.path.startswith("/api/"):
        return JsonResponse({"code": code, "detail": detail}, status=status, headers=headers)
    # Without the request, since its context processors may need the database.
    page = render_to_string("site/problem.html", {"detail": detail})
    return HttpResponse(page, status=status, headers=headers)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = _("There is nothing at this address. Please check that the link is complete.")
    return problem(request, 404, "not_found", detail)


def server_error(request: HttpRequest) -> HttpResponse:
    return problem(request, 500, "error", _("Something went wrong here. Please try again."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = (
        "This form has expired, or did not come from this site. Allow cookies, open the page "
        "again and repeat what you did."
    )
    return problem(request, 403, "csrf", detail)


class OutageMiddleware(MiddlewareMixin):
    """A database that is down, busy or full is a reason to try again, which browsers do."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        logger.error("The database cannot be used: %s", error)
        detail = _("The server cannot use its database just now. Please try again in a moment.")
        return problem(request, 503, "unavailable", detail, retry_after=5)
