from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from sensitivity.models import Label, Task


def _in_use(task: Task | None) -> bool:
    """Stored labels and scores depend on a task's shape, so that is fixed once it has data."""
    return bool(task and task.pk and task.datasets.exists())


class LabelInline(admin.TabularInline[Label, Task]):
    model = Label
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
    list_display = ["name", "task_model", "sampler"]
    inlines = [LabelInline]

    def get_readonly_fields(self, request: HttpRequest, obj: Task | None = None) -> list[str]:
        return ["first_segment", "second_segment"] if _in_use(obj) else []
