from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from rest_framework.authtoken.admin import TokenProxy  # type: ignore[attr-defined]

from sensitivity.admin.workplace import WorkplaceAdmin

admin.site.unregister([User, Group, TokenProxy])


_ROLES = (
    "Researchers work on what they own or what is shared with them. "
    "Viewers only read what is shared with them."
)
_RIGHTS = ("groups", "is_superuser", "is_active")


class NewUserForm(UserCreationForm[User]):
    role = forms.ModelChoiceField(
        Group.objects.order_by("name"), empty_label=None, widget=forms.RadioSelect, help_text=_ROLES
    )


@admin.register(User)
class MemberAdmin(WorkplaceAdmin, UserAdmin[User]):
    add_form = NewUserForm
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2", "role")}),)
    fieldsets = (
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Rights", {"fields": _RIGHTS}),
    )
    filter_horizontal = ()
    list_display = ["username", "role", "email", "is_active"]
    list_filter = ["groups", "is_active"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def role(self, user: User) -> str:
        roles = [group.name.removesuffix("s") for group in user.groups.all()]
        return "Superuser" if user.is_superuser else ", ".join(roles) or "No role"

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "groups":
            ticks = forms.CheckboxSelectMultiple
            return db_field.formfield(label="Role", widget=ticks, help_text=_ROLES)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Nobody locks themselves out."""
        return list(_RIGHTS) if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return super().has_delete_permission(request) and obj != request.user

    def deletion(self, request: HttpRequest, rows: list[User]) -> tuple[str, list[str]]:
        gone, obstacles = super().deletion(request, rows)
        return f"{gone} What they own stays, and has no owner until you give it one.", obstacles

    def why_not_delete(self, row: User) -> str:
        return "You cannot delete your own account."

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or not change
        obj.save()
        if not change:
            obj.groups.add(form.cleaned_data["role"])
