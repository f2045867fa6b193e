"""Pieces that the admin pages of all apps share."""

from typing import Any

from django import forms
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from sensitivity.access import is_id
from sensitivity.admin.scoping import ScopedAdmin
from sensitivity.jobs import status
from sensitivity.models import Training, Trial
from sensitivity.models.jobs import Job


class RecordAdmin(ScopedAdmin):
    """For rows that imports, workers and participants make. The admin only shows them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class StartedAdmin(ScopedAdmin):
    """For work that a form starts. From then on it is shown, and changed by actions alone."""

    change_form_template = "admin/start_form.html"
    start_form: type[forms.ModelForm[Any]]
    shown: tuple[str, ...]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None and super().has_change_permission(request)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["may_act"] = ScopedAdmin.has_change_permission(self, request, kwargs.get("obj"))
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """A row's own page posts the list's actions, and is returned to."""
        response: HttpResponse = super().changelist_view(request, extra_context)
        if is_id(pk := request.POST.get("back_to", "")):
            return self._page_of(pk)
        return response

    def report_states(self, request: HttpRequest, selected: models.QuerySet[Any]) -> None:
        """After an action, which may have found nothing to do."""
        for row in self.model.objects.filter(pk__in=[row.pk for row in selected]):
            state = status.describe(row) if isinstance(row, Job) else f"It is {row.state}."
            self.message_user(request, f"{row}: {state}")

    def _page_of(self, pk: object) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", pk)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        if obj is None:
            kwargs = {"form": self.start_form, "fields": self.start_form._meta.fields}
        return super().get_form(request, obj, change, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.shown if obj else list(self.start_form.base_fields)

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        self.message_user(request, f"{obj} has started.")
        return self._page_of(obj.pk)


def list_link(model: type[models.Model], text: object, **filters: object) -> SafeString:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(filters), text)  # type: ignore[arg-type]


def progress_bar(name: str, done: int, total: int, caption: object) -> SafeString:
    """`live.js` keeps the elements marked `data-live` up to date."""
    return format_html(
        '<span data-live="{}"><progress value="{}" max="{}"></progress> {}</span>',
        name,
        done,
        total,
        caption,
    )


def job_progress(job: Job) -> SafeString:
    name, said = f"{job._meta.model_name}-{job.pk}", status.describe(job)
    if isinstance(job, Training):
        return progress_bar(name, job.steps_done, max(job.steps, 1), said)
    if isinstance(job, Trial):
        return progress_bar(name, job.done, job.size, said)
    return format_html('<span data-live="{}">{}</span>', name, said)


def figure(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"


def confirms(request: HttpRequest, shown: str) -> bool:
    """Whether this is the press that follows a preview, and of the same choice."""
    return "confirm" in request.POST and request.POST.get("shown") == shown
