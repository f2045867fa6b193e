from django import template
from django.db.models import QuerySet

from analysis.models import Report
from annotate.models import Study
from sensitivity.access import Someone

register = template.Library()
_SHOWN = 5


@register.filter
def reports_for(study: Study, user: Someone) -> QuerySet[Report]:
    return Report.visible_to(user).filter(studies=study, kind=Report.Kind.RESULTS)[:_SHOWN]
