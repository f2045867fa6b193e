"""A save changes only what was edited."""

from typing import Any

from django import forms


class OnlyEdits(forms.BaseModelForm[Any]):
    """The row may change while its page is open, and may point to rows that the user cannot see."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding:
            return
        for name, field in self.fields.items():
            # The page repeats what it showed, and so that is what an edit is told from.
            field.show_hidden_initial = not field.disabled and (
                not self.is_bound or self._was_shown(name)
            )
            if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                now = field.prepare_value(self.initial.get(name))
                kept = field.queryset.model._default_manager.filter(
                    pk__in=now if isinstance(now, list) else [now]
                )
                field.queryset = field.queryset | kept

    def _was_shown(self, name: str) -> bool:
        return self[name].html_initial_name in self.data

    def full_clean(self) -> None:
        """Django gives a disabled field the value that is stored now."""
        edited = self.changed_data if self.is_bound else self.fields
        untouched = [
            field
            for name, field in self.fields.items()
            if field.show_hidden_initial and name not in edited
        ]
        for field in untouched:
            field.disabled = True
        try:
            super().full_clean()
        finally:
            for field in untouched:
                field.disabled = False


def only_edits(form: type[Any]) -> type[Any]:
    return type(form.__name__, (form, OnlyEdits), {})
