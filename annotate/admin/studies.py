from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html, format_html_join

from annotate import studies
from annotate.links import absolute_url
from annotate.models import Assignment, Participant, Pool, Rewrite, Study, StudyLabel
from sensitivity.admin.base import list_link, progress_bar
from sensitivity.admin.runs import run_progress
from sensitivity.errors import FlipwiseError


class StudyForm(forms.ModelForm[Study]):
    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if not self.errors and not self.instance.pk:
            try:
                studies.choose_sentences(self.instance)
            except FlipwiseError as error:
                self.add_error(None, str(error))


class PromptInline(admin.TabularInline[StudyLabel, Study]):
    model = StudyLabel
    fields = ["name", "target", "statement", "request"]
    readonly_fields = ["name", "target"]
    can_delete = False
    max_num = 0

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request, obj) and not (obj and obj.is_locked)


@admin.register(Study)
class StudyAdmin(admin.ModelAdmin[Study]):
    form = StudyForm
    view_on_site = False
    list_display = ["name", "state", "dataset", "progress", "created_at"]
    list_filter = ["state", "dataset"]
    search_fields = ["name", "title"]
    _DESIGN = ["dataset", "kind", "per_item", "per_participant", "seed"]
    _OVERVIEW = ["progress", "answers", "design", "estimates"]

    def get_fieldsets(self, request: HttpRequest, obj: Study | None = None) -> Any:
        settings = [
            (None, {"fields": ["name", "title", "state", "run"]}),
            ("Design", {"fields": self._DESIGN}),
        ]
        return [("Overview", {"fields": self._OVERVIEW}), *settings] if obj else settings

    def get_readonly_fields(self, request: HttpRequest, obj: Study | None = None) -> list[str]:
        return [*self._OVERVIEW, *self._DESIGN] if obj else []

    def get_inlines(self, request: HttpRequest, obj: Study | None) -> Any:
        return [PromptInline] if obj else []

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if study := kwargs.get("obj"):
            here = request.build_absolute_uri("/")
            context["link"] = absolute_url(study.get_absolute_url(), here)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Study, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            for remark in studies.create_study(obj):
                self.message_user(request, remark)

    def response_add(
        self, request: HttpRequest, obj: Study, post_url_continue: str | None = None
    ) -> HttpResponse:
        return redirect("admin:annotate_study_change", obj.pk)

    def progress(self, study: Study) -> str:
        finished = Assignment.objects.filter(participant__study=study).exclude(finished_at=None)
        wanted = study.items.count() * study.per_item
        bars = []
        for pool in Pool:
            done = finished.filter(participant__pool=pool).count()
            if done or pool == Pool.REAL:
                caption = f"{done} of {wanted} answers from {pool} participants"
                bars.append((progress_bar(f"{pool}-{study.pk}", done, wanted, caption),))
        return format_html_join("", "<div>{}</div>", bars)

    def answers(self, study: Study) -> str:
        return format_html(
            "{} · {}",
            list_link(Participant, "Participants", study__id__exact=study.pk),
            list_link(Rewrite, "Rewrites", assignment__participant__study__id__exact=study.pk),
        )

    def design(self, study: Study) -> str:
        return studies.describe_design(study)

    def estimates(self, study: Study) -> str:
        run = studies.run_for(study) or study.dataset.runs.first()
        return format_html("{}: {}", run, run_progress(run)) if run else "No run yet."
