"""The forms on a study's page."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models, transaction
from django.http import HttpRequest

from annotate.design import examples, studies
from annotate.models import Example, Exit, Question, Study, StudyLabel
from annotate.models.items import EXAMPLES
from sensitivity.errors import FlipwiseError

SHORT_TEXTS: Any = {
    models.TextField: {"widget": forms.Textarea({"rows": 2, "class": "vLargeTextField"})}
}


class StudyForm(forms.ModelForm[Study]):
    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if not self.errors and not self.instance.pk:
            # The surest check is to create a copy, and take it back.
            try:
                with transaction.atomic():
                    studies.create_study(copy(self.instance))
                    transaction.set_rollback(True)
            except FlipwiseError as error:
                self.add_error(None, str(error))


class _LocksWithTheStudy(admin.options.InlineModelAdmin[Any, Study]):
    """Whoever may see or change the study may see or change its parts."""

    formfield_overrides = SHORT_TEXTS
    classes = ["collapse"]
    extra = 0
    locks = True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (self.locks and obj and obj.is_locked)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_delete and self.has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_add_permission(request, obj)


class PromptForm(forms.ModelForm[StudyLabel]):
    def clean_target(self) -> str:
        target: str = self.cleaned_data["target"]
        others = self.instance.study.labels.exclude(pk=self.instance.pk)
        if target and not others.filter(name=target).exists():
            raise forms.ValidationError(f"Choose from: {', '.join(map(str, others))}.")
        return target


class PromptInline(_LocksWithTheStudy, admin.TabularInline[StudyLabel, Study]):
    model = StudyLabel
    form = PromptForm
    readonly_fields = ["name"]
    can_delete = False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", *obj.rules.label_fields]


class ExitInline(_LocksWithTheStudy, admin.TabularInline[Exit, Study]):
    model = Exit
    fields = ["reason", "code", "url"]
    readonly_fields = ["reason"]
    can_delete = False
    locks = False


class QuestionInline(_LocksWithTheStudy, admin.TabularInline[Question, Study]):
    model = Question
    verbose_name_plural = "questionnaire"


class ExampleInline(_LocksWithTheStudy, admin.StackedInline[Example, Study]):
    model = Example

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Example]:
        return super().get_queryset(request).filter(sentence=None, role__in=EXAMPLES)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        texts = ["text", "text_pair"] if obj.dataset.task.is_pair else ["text"]
        return ["role", *texts, "label", *obj.rules.example_fields]

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        class ExampleForm(forms.ModelForm[Example]):
            role = forms.ChoiceField(choices=[(one, one.label) for one in examples.roles_for(obj)])
            label = forms.ModelChoiceField(obj.labels.all(), required=False)

            def _post_clean(self) -> None:
                super()._post_clean()  # type: ignore[misc]
                self.instance.steps = self.instance.steps or []
                try:
                    if not self.errors:
                        examples.check_example(obj, self.instance)
                except FlipwiseError as error:
                    self.add_error(None, str(error))

        return super().get_formset(request, obj, form=ExampleForm, **kwargs)
