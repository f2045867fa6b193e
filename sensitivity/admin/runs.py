from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

from sensitivity import runs
from sensitivity.admin.base import StartedAdmin, list_link, progress_bar
from sensitivity.admin.pictures import histogram
from sensitivity.admin.upload_forms import LabelMapField
from sensitivity.engine.settings import DEFAULT_PRESET, PRESETS
from sensitivity.errors import FlipwiseError
from sensitivity.jobs import status
from sensitivity.models import Estimate, Run
from sensitivity.models.jobs import Lane
from sensitivity.models.queries import count_of
from sensitivity.runs import checks, forecast


def run_progress(run: Run) -> str:
    progress = run.progress()
    caption = str(progress)
    if run.state == Run.State.STOPPED:
        caption += f". Failed. {run.error}" if run.error else ". Stopped."
    elif run.state == Run.State.ACTIVE:
        if setback := run.setback():
            caption += f". {status.describe(setback)}"
        elif run.on_workers and (warning := status.missing_worker(Lane.LONG)):
            caption += f". ⚠ {warning}"
        else:
            caption += f", {forecast.time_left(run)} left"
    return progress_bar(f"run-{run.pk}", progress.done + progress.failed, progress.total, caption)


class NewRunForm(forms.ModelForm[Run]):
    _MODEL = "A Hugging Face name or a folder. If empty: the task's default."

    preset = forms.ChoiceField(choices=[(name, name) for name in PRESETS], initial=DEFAULT_PRESET)
    sampler = forms.CharField(required=False, help_text=_MODEL)
    task_model = forms.CharField(required=False, help_text=_MODEL)
    label_map = LabelMapField(
        required=False,
        widget=forms.TextInput,
        help_text="If the model names its labels differently: LABEL_0=negative, LABEL_1=positive",
    )
    limit = forms.IntegerField(required=False, min_value=1, help_text="Only the first sentences.")
    seed = forms.IntegerField(initial=0, min_value=0)

    class Meta:
        model = Run
        fields = ["dataset"]

    def clean(self) -> None:
        if not self.errors:
            options = {name: value for name, value in self.cleaned_data.items() if name != "limit"}
            try:
                self.instance = runs.plan_run(**options)
            except FlipwiseError as error:
                raise forms.ValidationError(str(error)) from error


@admin.register(Run)
class RunAdmin(StartedAdmin):
    list_display = ["__str__", "state", "done", "task_model", "created_at"]
    list_filter = ["state", "dataset"]
    list_select_related = ["dataset"]
    actions = ["stop", "resume"]
    change_form_template = "admin/sensitivity/run/change_form.html"
    start_form = NewRunForm
    shown = (
        *("dataset", "progress", "means", "checks", "distribution", "estimates", "preset"),
        *("setup", "sampler", "sampler_revision", "task_model", "task_model_revision"),
        *("label_map", "precision", "created_at"),
    )

    def get_queryset(self, request: HttpRequest) -> Any:
        estimates = Estimate.objects.filter(run=OuterRef("pk"))
        done = estimates.filter(state=Estimate.State.DONE)
        return super().get_queryset(request).annotate(done=count_of(done), size=count_of(estimates))

    @admin.display(description="estimated")
    def done(self, run: Any) -> str:
        return progress_bar(f"run-{run.pk}", run.done, run.size, f"{run.done} of {run.size}")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self._forecast)
        return [path("forecast/", view, name="sensitivity_run_forecast"), *super().get_urls()]

    def _forecast(self, request: HttpRequest) -> HttpResponse:
        """What the form shows while it is being filled in."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        form, said = self.get_form(request)(request.GET), ""
        if form.is_valid():
            sentences = form.instance.dataset.sentences.all()[: form.cleaned_data["limit"]]
            time = forecast.forecast(form.instance, sentences)
            basis = (
                "the pace of earlier runs" if time.measured else "a guess for the default models"
            )
            said = f"{sentences.count()} sentences will take {time}, by {basis}."
            said = f"{said} {status.missing_worker(Lane.LONG)}".strip()
        return HttpResponse(said, content_type="text/plain; charset=utf-8")

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        runs.start_run(obj, limit=form.cleaned_data["limit"])

    def progress(self, run: Run) -> str:
        return run_progress(run)

    @admin.display(description="mean (95% interval)")
    def means(self, run: Run) -> str:
        means = {name: run.mean(name) for name in ("sensitivity", "confirmed")}
        said = ", ".join(f"{name} {mean}" for name, mean in means.items() if mean) or "-"
        return format_html('<span data-live="means">{}</span>', capfirst(said))

    def checks(self, run: Run) -> str:
        said = format_html_join("", "{}<br>", ((remark,) for remark in checks.remarks(run)))
        return format_html('<span data-live="checks">{}</span>', said or "-")

    @admin.display(description="settings")
    def setup(self, run: Run) -> str | None:
        chosen = sorted((name, value) for name, value in run.settings.items() if value != "")
        return ", ".join(f"{name} {value}" for name, value in chosen) or None

    def distribution(self, run: Run) -> str:
        done = run.estimates.filter(state=Estimate.State.DONE)
        return histogram([value or 0 for value in done.values_list("sensitivity", flat=True)])

    def estimates(self, run: Run) -> str:
        return format_html(
            "{} · {}",
            list_link(Estimate, "All sentences", run__id__exact=run.pk),
            list_link(Estimate, "Those that failed", run__id__exact=run.pk, state__exact="failed"),
        )

    @admin.action(description="Stop, keeping what is done", permissions=["change"])
    def stop(self, request: HttpRequest, selected: QuerySet[Run]) -> None:
        for run in selected:
            runs.stop_run(run)

    @admin.action(description="Resume, and retry failed sentences", permissions=["change"])
    def resume(self, request: HttpRequest, selected: QuerySet[Run]) -> None:
        for run in selected:
            runs.resume_run(run)
