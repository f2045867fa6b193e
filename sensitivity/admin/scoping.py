"""Admin pages that show each user only what is theirs or shared with them."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import get_fields_from_path
from django.db.models import QuerySet
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest

from sensitivity import access
from sensitivity.admin.workplace import WorkplaceAdmin
from sensitivity.models.sharing import Shared

SHARING = ["owner", "editors", "viewers"]


class VisibleFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        rows = access.visible(request.user, field.related_model).select_related()
        return [(row.pk, str(row)) for row in rows]

    def has_output(self) -> bool:
        return bool(self.lookup_val) or super().has_output()


class ScopedAdmin(WorkplaceAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = access.visible(request.user, self.model)
        return rows.order_by(*self.ordering) if self.ordering else rows

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_change_permission(request) and self.may_edit(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_theirs = not isinstance(obj, Shared) or not sharing_is_fixed(request, obj)
        return super().has_delete_permission(request) and self.may_edit(request, obj) and is_theirs

    def may_edit(self, request: HttpRequest, obj: Any) -> bool:
        return obj is None or access.may_edit(request.user, obj)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        self.keep_access(request, form)

    def keep_access(self, request: HttpRequest, form: Any) -> None:
        """Nobody locks themselves out by handing something over."""
        if "owner" in form.changed_data and not self.may_edit(request, form.instance):
            form.instance.editors.add(request.user)
            said = f"It now belongs to {form.instance.owner}, and you are one of its editors."
            self.message_user(request, said)

    def response_action(
        self, request: HttpRequest, queryset: QuerySet[Any], *args: Any, **kwargs: Any
    ) -> Any:
        editable = access.editable(request.user, self.model).values("pk")
        ticked = queryset
        if request.POST.get("select_across") != "1":
            ids = request.POST.getlist(ACTION_CHECKBOX_NAME)
            ticked = queryset.filter(pk__in=list(filter(access.is_id, ids)))
        if skipped := ticked.exclude(pk__in=editable).count():
            noun = self.opts.verbose_name if skipped == 1 else self.opts.verbose_name_plural
            messages.warning(request, f"Left alone: {skipped} {noun} that you may only read.")
            if skipped == ticked.count():
                return None
        return super().response_action(request, queryset.filter(pk__in=editable), *args, **kwargs)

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
        elif db_field.name in ("owner", "editors"):
            kwargs["queryset"] = access.possible_editors(self.model)
            kwargs["required"] = db_field.name == "owner" and not request.user.is_superuser
        if db_field.many_to_many:
            kwargs["widget"] = CheckboxSelectMultiple
        return db_field.formfield(**kwargs)


def sharing_is_fixed(request: HttpRequest, shared: Any) -> list[str]:
    """The fields that only the owner or a superuser may change. They alone may delete it, too."""
    return [] if request.user.is_superuser or shared.owner == request.user else SHARING
