from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import format_html

from sensitivity import runs
from sensitivity.admin.base import RecordAdmin, StartedAdmin, figure, list_link, progress_bar
from sensitivity.engine.settings import DEFAULT_PRESET, PRESETS
from sensitivity.errors import FlipwiseError
from sensitivity.models import Estimate, Run
from sensitivity.models.tasks import likeliest

HEAT_LEVELS = 5
"""admin.css has a shade for each."""


def run_progress(run: Run) -> str:
    progress = run.progress()
    caption = f"{progress}. Stopped. {run.error}" if run.state == Run.State.STOPPED else progress
    return progress_bar(f"run-{run.pk}", progress.done + progress.failed, progress.total, caption)


class NewRunForm(forms.ModelForm[Run]):
    _MODEL = "A Hugging Face name or a folder. If empty: the task's default."

    preset = forms.ChoiceField(choices=[(name, name) for name in PRESETS], initial=DEFAULT_PRESET)
    sampler = forms.CharField(required=False, help_text=_MODEL)
    task_model = forms.CharField(required=False, help_text=_MODEL)
    label_map = forms.JSONField(
        required=False,
        widget=forms.TextInput,
        help_text='If the model names its labels differently: {"LABEL_0": "negative", ...}',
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
    list_display = ["__str__", "progress", "task_model", "created_at"]
    list_filter = ["state", "dataset"]
    list_select_related = ["dataset"]
    actions = ["stop", "resume"]
    start_form = NewRunForm
    shown = (
        *("dataset", "progress", "means", "estimates", "preset", "settings", "sampler"),
        *("sampler_revision", "task_model", "task_model_revision", "label_map", "precision"),
        "created_at",
    )

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        runs.start_run(obj, limit=form.cleaned_data["limit"])

    def progress(self, run: Run) -> str:
        return run_progress(run)

    @admin.display(description="mean (95% interval)")
    def means(self, run: Run) -> str:
        value = run.mean()
        said = f"Sensitivity {value}, confirmed {run.mean('confirmed')}" if value else "-"
        return format_html('<span data-live="means">{}</span>', said)

    def estimates(self, run: Run) -> str:
        return list_link(Estimate, "See the sentences", run__id__exact=run.pk)

    @admin.action(description="Stop", permissions=["change"])
    def stop(self, request: HttpRequest, selected: QuerySet[Run]) -> None:
        for run in selected:
            runs.stop_run(run)

    @admin.action(description="Resume, and retry failed sentences", permissions=["change"])
    def resume(self, request: HttpRequest, selected: QuerySet[Run]) -> None:
        for run in selected:
            runs.resume_run(run)


@admin.register(Estimate)
class EstimateAdmin(RecordAdmin):
    list_display = ["sentence", "state", "value", "fresh", "prediction", "run"]
    list_filter = ["run", "state"]
    list_select_related = ["sentence", "prediction", "run__dataset"]
    search_fields = ["sentence__text", "sentence__text_pair"]
    fields = [
        "sentence",
        "run",
        "state",
        "error",
        "value",
        "fresh",
        "singles",
        "shares",
        "prediction",
        "by_word",
        "packing",
    ]

    @admin.display(description="sensitivity", ordering="sensitivity")
    def value(self, estimate: Estimate) -> str | None:
        return figure(estimate.sensitivity)

    @admin.display(description="confirmed (95% interval)", ordering="confirmed")
    def fresh(self, estimate: Estimate) -> str | None:
        if estimate.confirmed is None:
            return None
        low, high = figure(estimate.confirmed_low), figure(estimate.confirmed_high)
        return f"{figure(estimate.confirmed)} ({low} to {high})"

    @admin.display(description="single words only")
    def singles(self, estimate: Estimate) -> str | None:
        return figure(estimate.singleton)

    @admin.display(description="share of each segment")
    def shares(self, estimate: Estimate) -> str | None:
        if not estimate.segment_shares:
            return None
        pairs = zip(estimate.run.dataset.task.segment_names, estimate.segment_shares, strict=True)
        return ", ".join(f"{name} {share:.0%}".strip() for name, share in pairs)

    def by_word(self, estimate: Estimate) -> str:
        words = zip(estimate.sentence.as_text.words, estimate.word_sensitivity or (), strict=False)
        shaded = [(word, value, round(value * HEAT_LEVELS)) for word, value in words]
        return render_to_string("sensitivity/heat.html", {"words": shaded})

    def packing(self, estimate: Estimate) -> str:
        labels = list(estimate.run.dataset.task.labels.all())
        words = estimate.sentence.as_text.words
        blocks = [
            {
                "block": block,
                "words": [(word, index in block.words) for index, word in enumerate(words)],
                "neighbours": [
                    (neighbour, likeliest(labels, neighbour.scores))
                    for neighbour in block.neighbours.all()
                ],
            }
            for block in estimate.blocks.prefetch_related("neighbours")
        ]
        return render_to_string("sensitivity/packing.html", {"blocks": blocks})
