from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from annotate import recruiters
from annotate.admin import growth, language, payments, prolific, review, study_actions, study_forms
from annotate.costs.outlook import describe_outlook
from annotate.design import studies
from annotate.design.amending import amending
from annotate.design.study_runs import lacking, run_for
from annotate.models import Chore, Participant, Pool, Study
from annotate.participation import funnel
from annotate.pay import earnings
from annotate.privacy import deleting
from sensitivity.admin.base import job_progress, progress_bar
from sensitivity.admin.runs import run_progress
from sensitivity.admin.scoping import SHARING, ScopedAdmin, sharing_is_fixed
from sensitivity.errors import FlipwiseError
from sensitivity.models import Sample
from sensitivity.models.queries import count_of

_ITEMS = ["kind", "dataset", "run", "source", "validates", "limit", "sampling", "split"]
_ITEMS += ["per_block", "seed"]
_SECTIONS = {
    "Items": _ITEMS,
    "Who does what": ["per_item", "per_participant", "full_sets", "editable", "lease_minutes"],
    "Who may take part": list(Study.AUDIENCE),
    "Wording": ["language", "title", "consent", "instructions", "markdown", "tutorial"],
    "Attention": ["attention_checks", "screen_out_after"],
    "Recruiter": ["recruiter", "prolific_study_id", "prolific_other_ids", "id_parameter"],
    "Pay": ["currency", "reward", "bonus", "bonus_cap", "bonus_for", "fee", "max_cost"],
}


def study_progress(study: Study, pool: str = Pool.REAL) -> str:
    fill = funnel.fill(study, pool)
    caption = f"{fill.filled} of {fill.places} answers"
    return progress_bar(f"{pool}-{study.pk}", fill.filled, fill.places, caption)


@admin.register(Study)
class StudyAdmin(ScopedAdmin):
    form = study_forms.StudyForm
    list_display = ["name", "kind_name", "state", "dataset", "finished", "created_at"]
    list_select_related = ["dataset"]
    list_filter = ["state", "kind", "dataset"]
    search_fields = ["name", "title"]

    def get_urls(self) -> list[URLPattern]:
        pages = [
            self._route("act/", "act", study_actions.act),
            self._route("study.toml", "file", study_actions.download),
            self._route("grow/", "grow", growth.grow),
            self._route("items/", "items", growth.items),
            self._route("language/", "language", language.strings),
            self._route("strings.po", "strings", language.download),
            self._route("versions/", "versions", growth.history),
            self._route("review/", "review", review.people),
            self._route("review/<int:pk>/", "review_person", review.person),
            self._route("review/<int:pk>/erase/", "erase", review.erase, paying=True),
            self._route("prolific/", "prolific", prolific.overview, paying=True),
            self._route("payments/", "payments", payments.overview, paying=True),
            self._route("payments/<int:pk>/", "payout", payments.payout, paying=True),
            self._route("payments.csv", "payment_list", payments.payment_list, paying=True),
        ]
        upload = self.admin_site.admin_view(self._upload)
        return [path("upload/", upload, name="annotate_study_upload"), *pages, *super().get_urls()]

    def _route(
        self, route: str, name: str, view: Callable[..., HttpResponseBase], *, paying: bool = False
    ) -> URLPattern:
        """A page about one study. Reading needs the right to view it, and posting to change it."""

        def guarded(request: HttpRequest, study_id: int, **kwargs: int) -> Any:
            study = get_object_or_404(self.get_queryset(request), pk=study_id)
            reads = request.method in ("GET", "HEAD")
            allowed = self.has_view_permission if reads else self.has_change_permission
            if not allowed(request, study) or (paying and not self.may_pay(request, study)):
                raise PermissionDenied
            response = view(request, study, **kwargs)
            if isinstance(response, TemplateResponse):
                rights = {"may_change": self.has_change_permission, "may_pay": self.may_pay}
                response.context_data = dict(response.context_data or {}) | {
                    name: right(request, study) for name, right in rights.items()
                }
            return response

        admin_view = self.admin_site.admin_view(guarded)
        return path(f"<int:study_id>/{route}", admin_view, name=f"annotate_study_{name}")

    def may_pay(self, request: HttpRequest, study: Study) -> bool:
        return request.user.has_perm("annotate.pay_study") and self.may_edit(request, study)

    def _upload(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return study_actions.upload(request)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        defaults = {"state": Study.State.DRAFT, "sampling": Sample.STRATIFIED, "markdown": True}
        return {**defaults, **super().get_changeform_initial_data(request)}

    def get_fieldsets(self, request: HttpRequest, obj: Study | None = None) -> Any:
        sharing = [("Sharing", {"fields": SHARING, "classes": ["collapse"]})] if obj else []
        if obj and obj.imported:
            return [(None, {"fields": ["name", "dataset", "run"]}), *sharing]
        unfolded = () if obj else ("Items", "Who does what")
        amends = obj and obj.is_locked and self.has_change_permission(request, obj)
        return [
            (None, {"fields": ["name", *["note"] * bool(amends)] if obj else ["name", "state"]}),
            *(
                (name, {"fields": fields, "classes": [] if name in unfolded else ["collapse"]})
                for name, fields in _SECTIONS.items()
            ),
            *sharing,
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Study | None = None) -> list[str]:
        if obj is None:
            return []
        fixed = [name for name in _ITEMS if name != "run" or obj.source == Study.Source.NEIGHBOURS]
        fixed += sharing_is_fixed(request, obj)
        return [*fixed, "editable", *((*Study.LOCKABLE, "per_item") if obj.is_locked else ())]

    def get_inlines(self, request: HttpRequest, obj: Study | None) -> Any:
        forms = study_forms
        inlines: list[Any] = [forms.PromptInline, forms.ExampleInline, forms.QuestionInline]
        if obj and self.has_change_permission(request, obj):
            inlines.append(forms.ExitInline)  # its codes are worth money
        return inlines if obj and not obj.imported else []

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        study = super().get_object(request, object_id, from_field)
        if study:
            run_for(study)
        return study

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            response: HttpResponse = super().changeform_view(request, *args, **kwargs)
        except FlipwiseError as error:  # someone was admitted between the checks and the save
            messages.error(request, f"Nothing was saved. {error}")
            return redirect(request.get_full_path())
        return response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if study := kwargs.get("obj"):
            run = study.run or study.dataset.runs.first()
            rehearsed = (
                study.participants.filter(pool=Pool.SIMULATED).exists()
                or study.chores.filter(job=Chore.REHEARSE).exists()
            )
            pools = [Pool.REAL, Pool.SIMULATED] if rehearsed else [Pool.REAL]
            context |= {
                "link": recruiters.entrance(study, request.build_absolute_uri("/")),
                "design": studies.describe_design(study),
                "warnings": studies.warnings(study),
                "jobs": [
                    (job, job_progress(job)) for job in study.chores.exclude(state=Chore.State.DONE)
                ],
                "pools": [
                    (pool, study_progress(study, pool), funnel.funnel(study, pool))
                    for pool in pools
                ],
                "totals": earnings.totals(study, earnings.accounts(study)),
                "run": run and (run, run_progress(run)),
                "lacks_estimates": bool(lacking(study)),
                "version": study.versions.last(),
                "may_pay": self.may_pay(request, study),
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Study, form: Any, change: bool) -> None:
        if not change:
            obj.owner_id = request.user.pk
            for remark in studies.create_study(obj):
                self.message_user(request, remark)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """A study and its parts are amended together, as one version."""
        if not change:
            form.save_m2m()
            return
        study, given = form.instance, form.cleaned_data
        plain = {field.name for field in Study._meta.fields}.intersection(form.changed_data)
        with amending(study, request.user, given.get("note", "")) as amendment:
            amendment.set(**{name: given[name] for name in plain - {"language"}})
            form.save_m2m()
            for formset in formsets:
                study_forms.save_part(amendment.study, formset)
            if "language" in plain:  # last, or the form's rows would bring the former one back
                amendment.set(language=given["language"])
        if amendment.changed and study.is_locked:
            outlook = [] if study.imported else [describe_outlook(amendment.study)]
            self.message_user(request, " ".join([*amendment.remarks, *outlook]))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """In the researcher's terms. The right to delete a study covers its parts."""
        gone = [f"{study}, with its items, history and any rehearsals" for study in objs]
        protected = [reason for study in objs for reason in deleting.obstacles(study)]
        return gone, {"studies": len(gone)}, set(), protected

    def delete_model(self, request: HttpRequest, obj: Study) -> None:
        deleting.delete_study(obj)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for study in queryset:
            deleting.delete_study(study)

    def response_add(
        self, request: HttpRequest, obj: Study, post_url_continue: str | None = None
    ) -> HttpResponse:
        return redirect("admin:annotate_study_change", obj.pk)

    @admin.display(description="kind", ordering="kind")
    def kind_name(self, study: Study) -> str:
        return study.kind

    def get_queryset(self, request: HttpRequest) -> Any:
        finished = Participant.objects.filter(
            study=OuterRef("pk"), pool=Pool.REAL, stage=Participant.Stage.FINISHED
        )
        return super().get_queryset(request).annotate(finished=count_of(finished))

    @admin.display(description="people finished", ordering="finished")
    def finished(self, study: Any) -> int:
        return int(study.finished)
