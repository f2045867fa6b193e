"""The screening questions before the items, and the questionnaire after them."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from annotate.languages import gettext as _
from annotate.models import Question, Study, Version

MAX_ANSWER = 2000


class _FreeText(forms.CharField):
    def to_python(self, value: Any) -> str:
        """A browser counts a line break as one character, and sends it as two."""
        return str(super().to_python(value)).replace("\r\n", "\n")


class QuestionnaireForm(forms.Form):
    def __init__(
        self,
        study: Study,
        data: Mapping[str, Any] | None,
        questions: Sequence[Question] | None = None,
    ) -> None:
        """Without `questions`: the study's questionnaire, as it is now."""
        super().__init__(data, prefix="q", label_suffix="")
        if questions is None:
            questions = Version.of(study).asked(screening=False)
        needed = _("Please answer this question.")
        too_long = _("An answer can have at most %(limit)s characters.", limit=MAX_ANSWER)
        # Django fills in its own placeholders here, so a per cent sign must be doubled.
        errors = {"required": needed, "max_length": too_long.replace("%", "%%")}
        errors["invalid_choice"] = _("This is not one of the possible answers.").replace("%", "%%")
        for question in questions:
            field: forms.Field
            if question.options:
                choices = [(option, option) for option in question.options]
                field = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
            else:
                legend = f"id_{self.add_prefix(question.name)}_legend"
                box = forms.Textarea({"rows": 3, "dir": "auto", "aria-labelledby": legend})
                field = _FreeText(max_length=MAX_ANSWER, widget=box)
            field.label, field.required = question.prompt, question.required or question.screens
            field.error_messages.update(errors)
            self.fields[question.name] = field

    def answers(self) -> dict[str, str]:
        return {name: answer for name, answer in self.cleaned_data.items() if answer}


def qualifies(terms: Version, answers: Mapping[str, str]) -> bool:
    return all(answers.get(one.name) in one.qualifying for one in terms.asked(screening=True))
