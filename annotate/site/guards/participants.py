"""What every answer on the participant's routes has, even one that no view gives."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from annotate.languages import Language, speaking
from annotate.languages.catalogues import shipped
from annotate.views import LANGUAGE_COOKIE
from sensitivity.engine.languages import is_english

_API = "/api/participant/"
_ROUTES = ("/s/", "/p/", _API)


class ParticipantMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith(_ROUTES):
            return self.get_response(request)
        with speaking(_likely_language(request)):
            response = self.get_response(request)
        if request.path.startswith(_API):
            # The outbox repeats a request until an answer has this, which a proxy's page lacks.
            response["Flipwise-Reply"] = "yes"
        return response


def _likely_language(request: HttpRequest) -> Language:
    """For a wrong address or an outage, when the study cannot be asked."""
    preferred = request.headers.get("Accept-Language", "").split(",")[0].split(";")[0]
    for code in (request.COOKIES.get(LANGUAGE_COOKIE, ""), preferred):
        if code and (is_english(code) or shipped(code)):
            return Language(code.partition("-")[0])
    return Language()
