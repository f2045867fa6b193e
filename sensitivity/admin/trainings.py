from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from sensitivity import trainings
from sensitivity.admin.base import StartedAdmin, progress_bar
from sensitivity.errors import FlipwiseError
from sensitivity.models import Training


class NewTrainingForm(forms.ModelForm[Training]):
    class Meta:
        model = Training
        fields = ["dataset", "kind", "split", "base_model", "epochs", "seed"]
        widgets = {"split": forms.TextInput}

    def clean(self) -> None:
        if not self.errors:
            plan = Training(**self.cleaned_data)
            try:
                trainings.plan_training(plan)
            except FlipwiseError as error:
                raise forms.ValidationError(str(error)) from error
            self.cleaned_data["base_model"] = plan.base_model


@admin.register(Training)
class TrainingAdmin(StartedAdmin):
    list_display = ["__str__", "progress", "base_model", "created_at"]
    list_filter = ["state", "kind", "dataset"]
    list_select_related = ["dataset"]
    actions = ["stop", "retry"]
    start_form = NewTrainingForm
    shown = (
        *("dataset", "kind", "progress", "result", "split", "base_model", "base_revision"),
        *("epochs", "seed", "created_at"),
    )

    def save_model(self, request: HttpRequest, obj: Training, form: Any, change: bool) -> None:
        trainings.start_training(obj)

    def progress(self, training: Training) -> str:
        caption = f"{training.get_state_display()}. {training.error}"
        name, steps = f"training-{training.pk}", max(training.steps, 1)
        return progress_bar(name, training.steps_done, steps, caption)

    def result(self, training: Training) -> str:
        shown = "-"
        if training.folder:
            query = urlencode({"sampler": str(training.folder)})
            shown = format_html(
                '{}<br><code>{}</code><br><a href="{}?{}">Estimate with this sampler</a>',
                *(training.summary, training.folder, reverse("admin:sensitivity_run_add"), query),
            )
        return format_html('<span class="result" data-live="result">{}</span>', shown)

    @admin.action(description="Stop", permissions=["change"])
    def stop(self, request: HttpRequest, selected: QuerySet[Training]) -> None:
        trainings.stop_trainings(selected)

    @admin.action(description="Begin stopped or failed ones again", permissions=["change"])
    def retry(self, request: HttpRequest, selected: QuerySet[Training]) -> None:
        trainings.retry_trainings(selected)
