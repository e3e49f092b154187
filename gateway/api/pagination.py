"""Lists: their filters and their pages."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.core.exceptions import ValidationError as BadPosition
from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend, Filter
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from core.codes import InputCode
from core.errors import Malformed, Problem
from core.validation import nearest, quote_value

if TYPE_CHECKING:  # DRF's views import this module
    from rest_framework.views import APIView


def refuse_unknown(request: Request, known: list[str]) -> None:
    """Refuse unknown or repeated query parameters, since ignoring one would give a wrong answer."""
    for name, values in request.query_params.lists():
        if name not in known:
            match = nearest(name, known)
            fix = f"Use `{match}`, if that is what you meant." if match else f"Use one of: {', '.join(known)}."
            raise Malformed(
                Problem(InputCode.UNKNOWN_FIELD, f"There is no parameter {quote_value(name)}.", fix, name[:80])
            )
        if len(values) > 1 and name != "state":
            raise Malformed(Problem(InputCode.INVALID_VALUE, "Only `state` may be repeated.", "Give it once.", name))


def read_query(request: Request, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
    query = shape(data=request.query_params)
    refuse_unknown(request, list(query.fields))
    query.is_valid(raise_exception=True)
    return dict(query.validated_data)


class Filters(DjangoFilterBackend):  # type: ignore[misc]
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> Any:
        if view.action != "list":
            return queryset
        filterset = self.get_filterset_class(view, queryset)
        refuse_unknown(request, ["limit", "cursor", *(filterset.base_filters if filterset else [])])
        return super().filter_queryset(request, queryset, view)


@extend_schema_field(int)
class IntegerFilter(Filter):  # type: ignore[misc]
    field_class = forms.IntegerField


class Limit(serializers.Serializer[None]):
    limit = serializers.IntegerField(min_value=1, default=100)


class Pages(CursorPagination):
    page_size_query_param = "limit"
    page_size_query_description = "How many results a page has: 100 by default, and 1000 at most."
    cursor_query_description = "From `next`."

    def get_ordering(self, request: Request, queryset: QuerySet[Any], view: Any) -> tuple[str, ...]:
        return (getattr(view, "ordering", "-created_at"),)

    def get_page_size(self, request: Request) -> int:
        query = Limit(data=request.query_params)
        query.is_valid(raise_exception=True)
        return min(int(query.validated_data["limit"]), 1000)

    def paginate_queryset(self, queryset: Any, request: Request, view: "APIView | None" = None) -> Any:
        try:
            return super().paginate_queryset(self.narrow(queryset, request), request, view)
        except (NotFound, BadPosition, ValueError, OverflowError):
            raise ValidationError({"cursor": ["This cursor is not one that the gateway made."]}) from None

    def narrow(self, rows: QuerySet[Any], request: Request) -> QuerySet[Any]:
        """Leave out rows that cannot be on the page, where the database would be slow to find that out."""
        return rows

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        next_page = {"type": ["string", "null"], "format": "uri", "example": None}
        return {"type": "object", "required": ["results", "next"], "properties": {"results": schema, "next": next_page}}
