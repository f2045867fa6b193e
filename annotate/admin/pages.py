"""What the study's own admin pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from annotate.models import Study
from sensitivity.errors import FlipwiseError


def page(
    request: HttpRequest, template: str, title: str, study: Study | None, **context: Any
) -> HttpResponse:
    context |= admin.site.each_context(request) | {"title": title, "study": study}
    return TemplateResponse(request, f"admin/annotate/{template}.html", context)


def chosen_ids(request: HttpRequest) -> list[int]:
    return [int(pk) for pk in request.POST.getlist("chosen") if pk.isdecimal() and len(pk) < 19]


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except FlipwiseError as error:
        messages.error(request, str(error))
