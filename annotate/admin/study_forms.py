"""The forms on a study's page."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models, transaction
from django.http import HttpRequest

from annotate.costs import budget
from annotate.design import examples, studies
from annotate.models import Example, Exit, Item, Question, Study, StudyLabel
from annotate.models.items import EXAMPLES
from annotate.participation.eligibility import require_audience
from sensitivity.admin.edits import only_edits
from sensitivity.errors import FlipwiseError

SHORT_TEXTS: Any = {
    models.TextField: {"widget": forms.Textarea({"rows": 2, "class": "vLargeTextField"})}
}


class StudyForm(forms.ModelForm[Study]):
    note = forms.CharField(
        label="Why", required=False, help_text="Goes into the history with what you change."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not (study := self.instance).pk:
            return
        for name, field in self.fields.items():
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                if name == "run":
                    field.queryset = field.queryset.filter(dataset=study.dataset_id)
                    field.empty_label = None if study.run_id else field.empty_label
                elif name in Study.AUDIENCE:
                    field.queryset = field.queryset.exclude(pk=study.pk)

    def clean_run(self) -> Any:
        """A study keeps its run until someone chooses another."""
        return self.cleaned_data["run"] or self.instance.run

    def clean(self) -> None:
        super().clean()
        try:
            rules = (self.cleaned_data.get(rule, ()) for rule in Study.AUDIENCE)
            require_audience(self.instance, *rules)
            if self.instance.pk and {"fee", "max_cost"}.intersection(self.changed_data):
                limited = copy(self.instance)
                limited.fee, limited.max_cost = map(self.cleaned_data.get, ("fee", "max_cost"))
                budget.require_covered(limited)
        except FlipwiseError as error:
            raise forms.ValidationError(str(error)) from error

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


class _Rows(forms.BaseInlineFormSet[Any, Study, Any]):
    def clean(self) -> None:
        super().clean()
        if any(form.instance._state.adding for form in self.initial_forms):
            raise forms.ValidationError(
                "Someone has changed this part since you opened the page, so nothing was saved. "
                "Copy what you typed, and open the study again."
            )


class _Part(admin.options.InlineModelAdmin[Any, Study]):
    """Whoever may see or change the study may see or change its parts."""

    formset = _Rows
    formfield_overrides = SHORT_TEXTS
    classes = ["collapse"]
    extra = 0

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_delete

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_delete

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        formset.form = only_edits(formset.form)
        # Django would refuse to delete an example that someone has seen. It is retired instead.
        formset.form.hand_clean_DELETE = lambda form: None
        return formset


class PromptForm(forms.ModelForm[StudyLabel]):
    def clean_target(self) -> str:
        target: str = self.cleaned_data["target"]
        others = self.instance.study.labels.exclude(pk=self.instance.pk)
        if target and not others.filter(name=target).exists():
            raise forms.ValidationError(f"Choose from: {', '.join(map(str, others))}.")
        return target


class PromptInline(_Part, admin.TabularInline[StudyLabel, Study]):
    model = StudyLabel
    form = PromptForm
    can_delete = False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "target"] if obj.is_locked else ["name"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", *obj.rules.label_fields]


class ExitInline(_Part, admin.TabularInline[Exit, Study]):
    model = Exit
    fields = ["reason", "code", "url"]
    readonly_fields = ["reason"]
    can_delete = False


class QuestionInline(_Part, admin.TabularInline[Question, Study]):
    model = Question
    verbose_name_plural = "screening questions and questionnaire"


class ExampleInline(_Part, admin.StackedInline[Example, Study]):
    model = Example

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Example]:
        return (
            super().get_queryset(request).filter(sentence=None, role__in=EXAMPLES, retired_at=None)
        )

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


def save_part(study: Study, formset: Any) -> None:
    if formset.model is not Example:
        formset.save()
        return
    formset.save(commit=False)  # which notes the changes for Django's log
    if formset.has_changed():
        kept = [
            form.instance
            for form in formset
            if form not in formset.deleted_forms and (form.instance.pk or form.has_changed())
        ]
        fields = ("label", *examples.CONTENT)
        copies = (Item(study=study, **{f: getattr(one, f) for f in fields}) for one in kept)
        examples.set_examples(study, copies)
