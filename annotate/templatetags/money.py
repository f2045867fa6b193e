from decimal import Decimal

from django import template

from annotate.models.terms import Terms

register = template.Library()


@register.filter
def money(amount: Decimal, study: Terms) -> str:
    return study.money(amount)
