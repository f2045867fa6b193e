from typing import Any

from django import template

from analysis.exports import TABLES
from annotate.models import Study
from sensitivity.models import Dataset

register = template.Library()


@register.inclusion_tag("analysis/downloads.html")
def downloads(source: Dataset | Study) -> dict[str, Any]:
    return {"route": f"{source._meta.model_name}-table", "pk": source.pk, "tables": list(TABLES)}
