"""The questionnaire that follows the items."""

from django import forms
from django.http import QueryDict

from annotate.models import Study

MAX_ANSWER = 2000


class QuestionnaireForm(forms.Form):
    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data, prefix="q", label_suffix="")
        for question in study.questions.all():
            field: forms.Field
            if question.options:
                choices = [(option, option) for option in question.options]
                field = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
            else:
                field = forms.CharField(max_length=MAX_ANSWER, widget=forms.Textarea({"rows": 3}))
            field.label, field.required = question.prompt, question.required
            self.fields[question.name] = field

    def answers(self) -> dict[str, str]:
        return {name: answer for name, answer in self.cleaned_data.items() if answer}
