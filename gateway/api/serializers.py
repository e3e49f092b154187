"""Parts that several replies share."""

from typing import Any

from rest_framework import serializers


class ResponseSerializer(serializers.Serializer[Any]):
    """Describes a reply. Requests are read by the pydantic models that the services take."""


class OptionalText(serializers.CharField):
    """An empty column is null in a reply."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, **kwargs)

    def to_representation(self, value: str) -> Any:
        return value or None


class ProblemSerializer(ResponseSerializer):
    """One error or warning."""

    code = serializers.CharField(help_text="Stable. `docs/codes.md` lists all of them.")
    field = serializers.CharField(allow_null=True, help_text="A dotted path into the request.")
    detail = serializers.CharField()
    fix = serializers.CharField()
    line = serializers.IntegerField(allow_null=True, help_text="A line of the script.")


class ProblemDetailsSerializer(ResponseSerializer):
    """RFC 9457 problem details."""

    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    detail = serializers.CharField()
    errors = ProblemSerializer(many=True)  # type: ignore[assignment]
