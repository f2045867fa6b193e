"""Links to rows, for those who may open them."""

from django.contrib import admin
from django.db import models
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html


def page_of(row: models.Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def may_open(request: HttpRequest, row: models.Model) -> bool:
    if not admin.site.is_registered(model := row._meta.model):
        return False
    pages = admin.site.get_model_admin(model)
    listed = pages.get_queryset(request).filter(pk=row.pk)
    return pages.has_view_permission(request, row) and listed.exists()


def link_to(request: HttpRequest, row: models.Model) -> str:
    if not may_open(request, row):
        return str(row)
    return format_html('<a href="{}">{}</a>', page_of(row), row)
