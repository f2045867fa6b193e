from decimal import Decimal

from django import template

from annotate.models import Study

register = template.Library()


@register.filter
def money(amount: Decimal, study: Study) -> str:
    return study.money(amount)
