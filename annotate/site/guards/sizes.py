"""How large a request may be. Django itself puts no limit on an uploaded file."""

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from annotate.languages import gettext as _
from annotate.site.guards.problems import problem
from sensitivity.importing.limits import MAX_FILE_BYTES

MAX_REQUEST_BYTES = 1_000_000
"""The largest rewrite that the rules allow fits, even with every character escaped."""
MAX_UPLOAD_BYTES = MAX_FILE_BYTES + 10_000_000
"""With room to spare, so that a file just over its limit gets the form's own message."""


class SizeMiddleware(MiddlewareMixin):
    """Judges by Content-Length, beyond which Django never reads."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if not length.isdecimal() or int(length) <= MAX_REQUEST_BYTES:
            return None
        limit = MAX_UPLOAD_BYTES if _may_upload(request) else MAX_REQUEST_BYTES
        if int(length) <= limit:
            return None
        detail = _("This request is larger than the limit of %(size)s MB.", size=limit // 10**6)
        return problem(request, 413, "too_large", detail)


def _may_upload(request: HttpRequest) -> bool:
    # The researcher's API checks the token before it reads the body.
    if request.path.startswith("/api/"):
        return not request.path.startswith("/api/participant/")
    return request.user.is_authenticated
