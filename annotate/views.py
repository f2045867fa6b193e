"""The participant's pages."""

import re
import secrets

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotate import arrival
from annotate.api.state import participant_state
from annotate.errors import Refusal
from annotate.models import Participant, Pool, Study

VISITOR_COOKIE = "flipwise_visitor"


@never_cache
@csrf_exempt  # the form carries its own secret, and has to work where cookies are refused
@require_http_methods(["GET", "HEAD", "POST"])
def arrive(request: HttpRequest, key: str) -> HttpResponse:
    """Only the POST takes a place, so a link preview or a crawler never does."""
    study = get_object_or_404(Study, key=key)
    visitor = _visitor(request)
    response: HttpResponse
    try:
        pool = arrival.pool_for(study, request.GET.get("simulate"))
        if request.method == "POST":
            response = redirect(arrival.admit(study, pool, visitor))
        elif participant := arrival.returning(study, pool, visitor):
            response = redirect(participant)
        else:
            arrival.require_open(study, pool)
            response = render(
                request, "annotate/welcome.html", {"study": study, "visitor": visitor}
            )
    except Refusal as refusal:
        context = {"study": study, "message": str(refusal)}
        response = render(request, "annotate/turned_away.html", context)
        response["Flipwise-Exit"] = refusal.code
    response.set_cookie(
        VISITOR_COOKIE,
        visitor,
        max_age=365 * 86400,
        httponly=True,
        samesite="Lax",
        secure=settings.SESSION_COOKIE_SECURE,
    )
    return response


def _visitor(request: HttpRequest) -> str:
    """A secret that stands for this browser. The form repeats it, so a double click admits once."""
    for given in (request.COOKIES.get(VISITOR_COOKIE), request.POST.get("visitor")):
        if given and re.fullmatch(r"[0-9a-f]{32}", given):
            return given
    return secrets.token_hex(16)


@never_cache
@require_safe
def participate(request: HttpRequest, token: str) -> HttpResponse:
    participant = get_object_or_404(
        Participant.objects.select_related("study__dataset__task"), token=token
    )
    context: dict[str, object] = {
        "study": participant.study,
        "banner": _("Simulated participant") if participant.pool == Pool.SIMULATED else "",
    }
    state = participant_state(participant)
    if state["assignment"] is None:
        return render(request, "annotate/finished.html", context)
    api = reverse("api-state").removesuffix("state/")
    context["boot"] = {"api": api, "token": token, "state": state}
    return render(request, "annotate/flip.html", context)
