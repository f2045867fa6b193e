"""Wording on the participant's pages."""

from decimal import Decimal

from django import template
from django.template.defaultfilters import linebreaks_filter, urlize
from django.utils.safestring import mark_safe

from annotate import languages
from annotate.languages.markup import markdown_html
from annotate.models.terms import Terms

register = template.Library()
register.simple_tag(languages.spoken)


@register.simple_tag
def say(message: str, **values: object) -> str:
    return languages.gettext(message, **values)


@register.filter
def spoken_money(amount: Decimal, terms: Terms) -> str:
    return languages.spoken().money(amount, terms.currency)


@register.filter
def prose(text: str, terms: Terms) -> str:
    """A consent text or instructions."""
    return mark_safe(markdown_html(text)) if terms.markdown else linebreaks_filter(urlize(text))
