"""The screening questions before the items, and the questionnaire after them."""

from collections.abc import Mapping, Sequence

from django import forms
from django.http import QueryDict

from annotate.models import Question, Study, Version

MAX_ANSWER = 2000


class QuestionnaireForm(forms.Form):
    def __init__(
        self, study: Study, data: QueryDict | None, questions: Sequence[Question] | None = None
    ) -> None:
        """Without `questions`: the study's questionnaire, as it is now."""
        super().__init__(data, prefix="q", label_suffix="")
        if questions is None:
            questions = Version.of(study).asked(screening=False)
        for question in questions:
            field: forms.Field
            if question.options:
                choices = [(option, option) for option in question.options]
                field = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
            else:
                field = forms.CharField(max_length=MAX_ANSWER, widget=forms.Textarea({"rows": 3}))
            field.label, field.required = question.prompt, question.required or question.screens
            self.fields[question.name] = field

    def answers(self) -> dict[str, str]:
        return {name: answer for name, answer in self.cleaned_data.items() if answer}


def qualifies(terms: Version, answers: Mapping[str, str]) -> bool:
    return all(answers.get(one.name) in one.qualifying for one in terms.asked(screening=True))
