from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from sensitivity.errors import FlipwiseError
from sensitivity.models import Label, Task
from sensitivity.tasks.named_models import function_path

_SHORT: Any = {"widget": forms.Textarea({"rows": 2, "cols": 40})}


def _in_use(task: Task | None) -> bool:
    """Stored labels and scores depend on a task's shape, so that is fixed once it has data."""
    return bool(task and task.pk and task.datasets.exists())


def _is_theirs(request: HttpRequest, task: Task | None) -> bool:
    """Everyone can use any task, so only its author can change it."""
    return task is None or request.user.is_superuser or task.owner == request.user


class TaskForm(forms.ModelForm[Task]):
    def clean_task_model(self) -> str:
        model: str = self.cleaned_data["task_model"]
        try:
            function_path(model)
        except FlipwiseError as error:
            raise forms.ValidationError(str(error)) from error
        return model

    def clean_label_map(self) -> Any:
        return self.cleaned_data["label_map"] or {}


class LabelFormSet(forms.BaseInlineFormSet[Label, Task, Any]):
    def clean(self) -> None:
        super().clean()
        if not any(self.errors):
            kept = [form for form in self.forms if not form.cleaned_data.get("DELETE")]
            self.instance.check_labels([form.instance.name for form in kept if form.instance.name])


class LabelInline(admin.StackedInline[Label, Task]):
    model = Label
    formset = LabelFormSet
    formfield_overrides = {models.TextField: _SHORT}
    extra = 0
    min_num = 2

    def get_formset(self, request: HttpRequest, obj: Task | None = None, **kwargs: Any) -> Any:
        return super().get_formset(request, obj, validate_min=True, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name"] if _in_use(obj) else []

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_add_permission(request, obj) and not _in_use(obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and not _in_use(obj)


@admin.register(Task)
class TaskAdmin(admin.ModelAdmin[Task]):
    list_display = ["name", "kind", "task_model", "sampler"]
    form = TaskForm
    formfield_overrides = {models.TextField: _SHORT, models.JSONField: _SHORT}
    fieldsets = [
        (None, {"fields": ["name", *Task.SHAPE]}),
        ("In flip studies", {"fields": Task.WORDING}),
        ("Estimates", {"fields": Task.MODELS}),
    ]
    inlines = [LabelInline]

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return super().has_change_permission(request) and _is_theirs(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return super().has_delete_permission(request) and _is_theirs(request, obj)

    def save_model(self, request: HttpRequest, obj: Task, form: Any, change: bool) -> None:
        if not change:
            obj.owner_id = request.user.pk
        obj.save()

    def get_readonly_fields(self, request: HttpRequest, obj: Task | None = None) -> list[str]:
        return list(Task.SHAPE) if _in_use(obj) else []
