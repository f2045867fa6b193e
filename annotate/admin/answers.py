from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from annotate.diffs import diff_html
from annotate.models import Participant, Rewrite
from sensitivity.admin.base import RecordAdmin


class WorkAdmin(RecordAdmin):
    """People's work is never deleted from a list."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Participant)
class ParticipantAdmin(WorkAdmin):
    list_display = ["person", "study", "pool", "arrived_at", "finished_at"]
    fields = ["person", "study", "pool", "arrived_at", "finished_at"]
    list_filter = ["study", "pool"]
    search_fields = ["person__pseudonym"]


@admin.register(Rewrite)
class RewriteAdmin(WorkAdmin):
    list_display = ["diff", "label", "annotator", "withdrawn_at"]
    list_display_links = None
    list_filter = [
        "assignment__participant__study",
        "assignment__participant__pool",
        ("withdrawn_at", admin.EmptyFieldListFilter),
    ]
    list_select_related = [
        "assignment__item__sentence",
        "assignment__item__label",
        "assignment__participant__person",
    ]
    fields = ["diff", "label", "annotator", "created_at", "withdrawn_at"]
    ordering = ["-id"]
    search_fields = ["text", "text_pair", "assignment__participant__person__pseudonym"]

    @admin.display(description="rewrite")
    def diff(self, rewrite: Rewrite) -> str:
        return diff_html(rewrite.assignment.item.sentence.as_text, rewrite.as_edits)

    @admin.display(description="asked for")
    def label(self, rewrite: Rewrite) -> str:
        label = rewrite.assignment.item.label
        return f"{label.name} → {label.target or 'any other'}"

    def annotator(self, rewrite: Rewrite) -> str:
        return str(rewrite.assignment.participant)
