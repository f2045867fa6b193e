from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from sensitivity.models import Label, Task


def _in_use(task: Task | None) -> bool:
    """Stored labels and scores depend on a task's shape, so that is fixed once it has data."""
    return bool(task and task.pk and task.datasets.exists())


def _is_theirs(request: HttpRequest, task: Task | None) -> bool:
    """Everyone can use any task, so only its author can change it."""
    return task is None or request.user.is_superuser or task.owner == request.user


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

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return super().has_change_permission(request) and _is_theirs(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return super().has_delete_permission(request) and _is_theirs(request, obj)

    def save_model(self, request: HttpRequest, obj: Task, form: Any, change: bool) -> None:
        if not change:
            obj.owner_id = request.user.pk
        obj.save()

    def get_readonly_fields(self, request: HttpRequest, obj: Task | None = None) -> list[str]:
        return ["first_segment", "second_segment"] if _in_use(obj) else []
