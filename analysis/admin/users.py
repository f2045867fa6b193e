from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from rest_framework.authtoken.admin import TokenProxy  # type: ignore[attr-defined]

admin.site.unregister([User, Group, TokenProxy])


class NewUserForm(UserCreationForm[User]):
    role = forms.ModelChoiceField(
        Group.objects.order_by("name"),
        empty_label=None,
        widget=forms.RadioSelect,
        help_text="Researchers work on what they own or what is shared with them. "
        "Viewers only read what is shared with them.",
    )


@admin.register(User)
class MemberAdmin(UserAdmin[User]):
    add_form = NewUserForm
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2", "role")}),)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or not change
        obj.save()
        if not change:
            obj.groups.add(form.cleaned_data["role"])
