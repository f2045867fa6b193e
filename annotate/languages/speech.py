"""The language in which this request is answered."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from gettext import c2py
from typing import Any

from babel.numbers import format_currency

from annotate.languages import catalogues
from annotate.languages.catalogues import PLACEHOLDER, Strings

_PLURALS_LISTED = 200
"""Gettext's rules repeat with every hundred after the first. `language.js` relies on that."""


@dataclass(frozen=True)
class Language:
    code: str = "en"
    own: Strings = field(default_factory=dict)
    """A study's wording, which goes before the shipped one."""

    @property
    def strings(self) -> Strings:
        return {**catalogues.shipped(self.code), **self.own}

    @property
    def direction(self) -> str:
        locale = catalogues.locale_of(self.code)
        return locale.text_direction if locale else "ltr"

    def gettext(self, message: str, /, **values: object) -> str:
        said = self.own.get(message) or catalogues.shipped(self.code).get(message)
        return PLACEHOLDER.sub(
            lambda found: str(values.get(found[1], found[0])),
            said if isinstance(said, str) else message,
        )

    def money(self, amount: Decimal, currency: str) -> str:
        """With the currency's usual decimals, or more if the amount has them."""
        locale = catalogues.locale_of(self.code) or "en"
        return format_currency(
            amount.normalize(), currency, locale=locale, decimal_quantization=False
        )

    def for_browser(self) -> dict[str, Any]:
        form_for = c2py(catalogues.plural_rule(self.code)[1])
        return {"strings": self.strings, "plurals": list(map(form_for, range(_PLURALS_LISTED)))}


_spoken: ContextVar[Language] = ContextVar("spoken")


def spoken() -> Language:
    return _spoken.get(Language())


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    before = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(before)


def gettext(message: str, /, **values: object) -> str:
    return spoken().gettext(message, **values)


def gettext_noop(message: str) -> str:
    """Marks a string for the catalogues, where it is translated only later."""
    return message
