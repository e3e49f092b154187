"""What drf-spectacular cannot see for itself: the token, and the errors of each route."""

import json
import re
from http import HTTPStatus
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import Direction, OpenApiExample, OpenApiResponse

from gateway.api.errors import MEDIA_TYPE, problem_body
from gateway.api.examples import PROBLEMS
from gateway.api.serializers import ProblemDetailsSerializer


class Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "gateway.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        responses: dict[str, Any] = super()._get_response_bodies(direction)
        has_id = "{" in self.path
        statuses = [400, 401, 429, 503]
        if has_id:
            statuses.append(404)
        if self.method != "GET" or getattr(self.view, "needs_admin", False):
            statuses.append(403)
        if self.method == "POST":
            statuses += [413, 415, 422, 409] if has_id else [413, 415, 422]
        if re.search(r"/(files|archive|folders|moves|copies|logs)\b", self.path):
            statuses += [403, 409, *([416] if self.method == "GET" else [411, 413, 507])]
        if self.path.endswith("/users"):
            statuses.append(409)
        if self.path.endswith(("/demand", "/account-exports", "/v1/usage", "/usage.csv")):
            statuses += [403, 422]
        if "/students" in self.path:
            statuses += [403, 409]
        if re.search(r"/jobs/.*/(files|archive|logs)\b|/events$", self.path):
            statuses.append(410)
        for status in sorted(set(statuses)):
            responses[str(status)] = self._problem(status)
        return responses

    def _problem(self, status: int) -> Any:
        title = HTTPStatus(status).phrase
        shown = [PROBLEMS[status]] if status in PROBLEMS else []
        examples = [OpenApiExample(title, problem_body(status, [each]), media_type=MEDIA_TYPE) for each in shown]
        response = OpenApiResponse(ProblemDetailsSerializer, title, examples)
        return self._get_response_for_code(response, str(status), [MEDIA_TYPE])  # type: ignore[no-untyped-call]


def defaults_in_words(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Move each default into its field's description.

    Generated clients take a field with a `default` as required, or send the default unasked.
    """
    for schema in result["components"]["schemas"].values():
        for field in schema.get("properties", {}).values():
            if default := field.pop("default", None):
                field["description"] = f"{field.get('description', '')} By default `{json.dumps(default)}`.".strip()
    return result
