from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from sensitivity.admin.base import RecordAdmin, list_link
from sensitivity.models import Dataset, Sentence


@admin.register(Dataset)
class DatasetAdmin(admin.ModelAdmin[Dataset]):
    list_display = ["name", "task", "sentences", "created_at"]
    fields = ["name", "task", "sentences", "description"]
    readonly_fields = ["task", "sentences"]
    search_fields = ["name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dataset]:
        return super().get_queryset(request).annotate(size=Count("sentences"))

    @admin.display(ordering="size")
    def sentences(self, dataset: Dataset) -> str:
        return list_link(Sentence, dataset.size, dataset__id__exact=dataset.pk)  # type: ignore[attr-defined]


@admin.register(Sentence)
class SentenceAdmin(RecordAdmin):
    list_display = ["id", "__str__", "label", "length", "dataset"]
    list_display_links = ["__str__"]
    list_filter = ["dataset"]
    list_select_related = ["label", "dataset"]
    search_fields = ["text", "text_pair"]
    fields = ["dataset", "text", "text_pair", "label", "length", "source_id", "split", "extra"]
