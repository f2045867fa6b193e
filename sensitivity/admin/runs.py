from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

from sensitivity import runs
from sensitivity.admin.base import list_link, progress_bar
from sensitivity.admin.pictures import histogram
from sensitivity.admin.setup_forms import WIDE, SetUpAdmin, SetUpForm
from sensitivity.engine.settings import PRESETS, RECOMMENDED_PRESET
from sensitivity.jobs import status
from sensitivity.models import Dataset, Estimate, Run, Sentence
from sensitivity.models.jobs import Lane
from sensitivity.models.queries import count_of
from sensitivity.runs import checks, forecast, spending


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
        elif (time := forecast.time_left(run)).measured:
            caption += f", {time} left"
    return progress_bar(f"run-{run.pk}", progress.done + progress.failed, progress.total, caption)


class NewRunForm(SetUpForm):
    preset = forms.ChoiceField(
        choices=[(name, name) for name in sorted(PRESETS)],
        initial=RECOMMENDED_PRESET,
        help_text="“adaptive” finds large blocks too, and is the cheapest. Only runs with the same "
        "preset can be compared.",
    )
    scout = forms.CharField(
        required=False,
        widget=forms.TextInput(WIDE),
        help_text="Optional, for a slow or paid task model: a cheap model, named like it, that "
        "chooses where it looks. Every figure still comes from the task model.",
    )
    limit = forms.IntegerField(required=False, min_value=1, help_text="Only the first sentences.")

    field_order = [
        "dataset",
        "task_model",
        "prompt",
        "examples",
        "label_map",
        "scout",
        "sampler",
        "preset",
        "limit",
    ]

    class Meta:
        model = Run
        fields = ["dataset"]

    def plan(self, dataset: Dataset, **choices: Any) -> Run:
        del choices["limit"]
        return runs.plan_run(dataset, **choices)

    def forecast(self) -> list[str]:
        run, limit = self.instance, self.cleaned_data["limit"]
        sentences = run.dataset.sentences.all()[:limit]
        time = forecast.forecast(run, sentences)
        count = f"{sentences.count()} sentence{pluralize(sentences.count())}"
        return [
            f"{count} will take {time}, by the pace of earlier runs."
            if time.measured
            else f"The time for {count} will be known once the first are done.",
            *runs.notices(run, limit),
            status.missing_worker(Lane.LONG),
        ]


@admin.register(Run)
class RunAdmin(SetUpAdmin):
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

    def get_fields(self, request: HttpRequest, obj: Run | None = None) -> Any:
        fields = super().get_fields(request, obj)
        if obj is None:
            return fields
        applying = {
            "scout": obj.scout,
            "scout_revision": obj.scout_revision,
            "whole_texts": obj.corpus_entries.exists(),
            "calls_made": any(obj.endpoints()),
            "unread": obj.reply_counts.unread,
            "prompted_with": obj.prompts,
        }
        return [*fields, *(name for name, applies in applying.items() if applies)]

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

    @admin.display(description="neighbours of a whole text")
    def whole_texts(self, run: Run) -> str:
        ids = run.corpus_ids()
        text = f"{len(ids)} sentences of the data set"
        return list_link(Sentence, text, id__in=",".join(map(str, ids)))

    @admin.display(description="endpoints")
    def calls_made(self, run: Run) -> str:
        return format_html('<span data-live="calls">{}</span>', spending.spent(run))

    @admin.display(description="replies that could not be read")
    def unread(self, run: Run) -> str:
        examples = run.reply_counts.unread_examples
        return render_to_string("sensitivity/unread.html", {"examples": examples})

    @admin.display(description="prompts")
    def prompted_with(self, run: Run) -> str:
        return render_to_string("sensitivity/prompts.html", {"run": run})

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
        try:
            cap = self.start_form.base_fields["max_calls"].clean(request.POST.get("max_calls"))
        except forms.ValidationError as error:
            messages.error(request, f"Most calls: {' '.join(error.messages)}")
            return
        for run in selected:
            runs.resume_run(run, max_calls=cap)
