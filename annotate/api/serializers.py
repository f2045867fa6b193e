"""The shape of requests. The rules for their content are in annotate.edit_rules."""

from typing import Any

from rest_framework import serializers

from sensitivity.engine.text import Edit


class EditSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=0)
    text = serializers.CharField(allow_blank=True)


class RewriteSerializer(serializers.Serializer[Any]):
    edits = serializers.ListField(child=EditSerializer(), max_length=200)
    finish = serializers.BooleanField(default=False)
    pasted = serializers.BooleanField(default=False)

    def validate_edits(self, edits: list[dict[str, Any]]) -> list[Edit]:
        return [Edit(**edit) for edit in edits]
