"""Admin pages that show each user only what is theirs or shared with them."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import get_fields_from_path
from django.db.models import QuerySet
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest
from django.utils.text import capfirst

from sensitivity import access
from sensitivity.admin.edits import only_edits

SHARING = ["owner", "editors", "viewers"]


class VisibleFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        rows = access.visible(request.user, field.related_model).select_related()
        return [(row.pk, str(row)) for row in rows]

    def has_output(self) -> bool:
        return bool(self.lookup_val) or super().has_output()


class ScopedAdmin(admin.ModelAdmin[Any]):
    view_on_site = False
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = access.visible(request.user, self.model)
        return rows.order_by(*self.ordering) if self.ordering else rows

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request) and self.may_edit(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request) and self.may_edit(request, obj)

    def may_edit(self, request: HttpRequest, obj: Any) -> bool:
        return obj is None or access.may_edit(request.user, obj)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        return only_edits(form) if obj else form

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        return super().changelist_view(request, title | (extra_context or {}))

    def response_action(
        self, request: HttpRequest, queryset: QuerySet[Any], *args: Any, **kwargs: Any
    ) -> Any:
        editable = access.editable(request.user, self.model)
        allowed = queryset.filter(pk__in=editable.values("pk"))
        return super().response_action(request, allowed, *args, **kwargs)

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [
            (entry, VisibleFilter)
            if isinstance(entry, str)
            and access.is_shared(get_fields_from_path(self.model, entry)[-1].related_model)
            else entry
            for entry in super().get_list_filter(request)
        ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Related rows come without Django's buttons to add, change and delete them."""
        if not db_field.is_relation:
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        if access.is_shared(db_field.related_model):
            kwargs["queryset"] = access.editable(request.user, db_field.related_model)
        if db_field.many_to_many:
            kwargs["widget"] = CheckboxSelectMultiple
        return db_field.formfield(**kwargs)


def sharing_is_fixed(request: HttpRequest, shared: Any) -> list[str]:
    """The fields that only the owner or a superuser may change."""
    return [] if request.user.is_superuser or shared.owner == request.user else SHARING
