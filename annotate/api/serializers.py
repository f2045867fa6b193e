"""The shape of requests. The rules for their content are in annotate.kinds.flip.edit_rules."""

from typing import Any

from rest_framework import serializers

from annotate.models import Assignment
from sensitivity.engine.text import Edit


class EditSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=0)
    text = serializers.CharField(allow_blank=True)


class RewriteSerializer(serializers.Serializer[Any]):
    edits = serializers.ListSerializer[Any](child=EditSerializer(), max_length=200)
    finish = serializers.BooleanField(default=False)
    pasted = serializers.BooleanField(default=False)

    def validate_edits(self, edits: list[dict[str, Any]]) -> list[Edit]:
        return [Edit(**edit) for edit in edits]


class JudgementSerializer(serializers.Serializer[Any]):
    answer = serializers.CharField(allow_null=True, trim_whitespace=False, max_length=100)
    revision = serializers.IntegerField(min_value=0, max_value=1000, default=0)
    milliseconds = serializers.IntegerField(min_value=0, max_value=10**12, required=False)


class ReportSerializer(serializers.Serializer[Any]):
    problem = serializers.ChoiceField(Assignment.Problem.choices)
    comment = serializers.CharField(allow_blank=True, max_length=1000, default="")
