"""Pieces that the admin pages of all apps share."""

from typing import Any

from django.contrib import admin
from django.db import models
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString


class RecordAdmin(admin.ModelAdmin[Any]):
    """For rows that imports, workers and participants make. The admin only shows them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def list_link(model: type[models.Model], text: object, **filters: object) -> SafeString:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    return format_html('<a href="{}?{}">{}</a>', url, urlencode(filters), text)  # type: ignore[arg-type]


def progress_bar(name: str, done: int, total: int, caption: object) -> SafeString:
    """admin/live.js keeps the elements marked `data-live` up to date."""
    return format_html(
        '<span data-live="{}"><progress value="{}" max="{}"></progress> {}</span>',
        name,
        done,
        total,
        caption,
    )


def figure(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"
