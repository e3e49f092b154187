"""Every error as RFC 9457 problem details."""

import logging
import math
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError, connection
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from psycopg.errors import DiskFull
from rest_framework.exceptions import APIException, NotAuthenticated, Throttled, ValidationError

from accounts.codes import AccountCode
from core.codes import InputCode
from core.errors import Code, Conflict, Forbidden, Malformed, Problem, Refusal, Unavailable
from gateway.api.codes import HttpCode
from gateway.home import is_full
from jobs.codes import FileCode, JobCode

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_BY_STATUS = {
    400: (HttpCode.MALFORMED_REQUEST, "Correct the request."),
    401: (HttpCode.NOT_AUTHENTICATED, "Send the header `Authorization: Bearer TOKEN`."),
    403: (HttpCode.FORBIDDEN, "Use a token."),
    404: (HttpCode.NOT_FOUND, "Check the id, and the routes at /api/docs."),
    405: (HttpCode.METHOD_NOT_ALLOWED, "Use a method that the header `Allow` lists."),
    408: (HttpCode.REQUEST_TIMEOUT, "Send it again."),
    411: (HttpCode.LENGTH_REQUIRED, "Send the header `Content-Length`."),
    413: (HttpCode.BODY_TOO_LARGE, "Send less: a script may have 1 MiB."),
    415: (HttpCode.UNSUPPORTED_MEDIA_TYPE, "Send JSON, with the header `Content-Type: application/json`."),
    429: (HttpCode.TOO_MANY_REQUESTS, "Wait for the seconds in `Retry-After`."),
    500: (HttpCode.SERVER_ERROR, "Give the administrators the header `X-Request-Id` of this reply."),
    503: (HttpCode.DATABASE_UNAVAILABLE, "Send it again shortly. With an `Idempotency-Key` that is always safe."),
}
_STATUS_OF_KIND = {Malformed: 400, Forbidden: 403, Conflict: 409, Unavailable: 503, Refusal: 422}
_STATUS_OF_CODE: dict[Code, int] = {
    InputCode.SCRIPT_TOO_LARGE: 413,
    HttpCode.NOT_AUTHENTICATED: 401,
    HttpCode.NOT_FOUND: 404,
    HttpCode.DATABASE_UNAVAILABLE: 503,
    FileCode.FILE_NOT_FOUND: 404,
    FileCode.JOB_PRUNED: 410,
    AccountCode.EVENTS_PRUNED: 410,
    HttpCode.LENGTH_REQUIRED: 411,
    HttpCode.BODY_TOO_LARGE: 413,
    FileCode.DISK_GRANT_EXCEEDED: 413,
    FileCode.RANGE_NOT_SATISFIABLE: 416,
    FileCode.DISK_FULL: 507,
    JobCode.TOO_MANY_JOBS: 429,
    AccountCode.TOO_MANY_ACCOUNT_REQUESTS: 429,
}
_RETRY_AFTER = {429: 60, 503: 5}


def status_of(refusal: Refusal) -> int:
    usual = next(status for kind, status in _STATUS_OF_KIND.items() if isinstance(refusal, kind))
    return _STATUS_OF_CODE.get(refusal.problems[0].code, usual)


def problem_body(status: int, problems: Iterable[Problem]) -> dict[str, Any]:
    errors = [problem.as_json() for problem in problems]
    detail = errors[0]["detail"] + (f" ({len(errors) - 1} more in `errors`)" if len(errors) > 1 else "")
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        "errors": errors,
    }


def problem_response(status: int, problems: Iterable[Problem], retry_after: int | None = None) -> HttpResponse:
    response = JsonResponse(problem_body(status, problems), status=status, content_type=MEDIA_TYPE)
    if status in _RETRY_AFTER:
        response["Retry-After"] = retry_after or _RETRY_AFTER[status]
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def http_problem(status: int, detail: str, fix: str = "", retry_after: int | None = None) -> HttpResponse:
    code, usual_fix = _BY_STATUS.get(status, _BY_STATUS[400])
    return problem_response(status, [Problem(code, detail, fix or usual_fix)], retry_after)


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    match error:
        case Refusal():
            return problem_response(status_of(error), error.problems)
        case ValidationError(detail=dict() as faults):
            fix = "Give a value as /api/docs describes it."
            return problem_response(
                400, [Problem(InputCode.INVALID_VALUE, str(v[0]), fix, k) for k, v in faults.items()]
            )
        case Http404():
            return not_found(context["request"], error)
        case NotAuthenticated():
            return http_problem(401, "The request has no token.")
        case Throttled():
            return http_problem(429, "Too many requests came with this token.", retry_after=math.ceil(error.wait))  # type: ignore[attr-defined]
        case APIException():
            return http_problem(error.status_code, str(error.detail))
        case OperationalError() | InterfaceError():
            return _database_problem(error)
    return None


def _database_problem(error: Exception) -> HttpResponse:
    log.error("The database failed: %s", error)
    # On a full disk SQLite may report only an I/O error, or that it cannot open its file.
    if connection.vendor == "sqlite" and ("disk is full" in str(error) or is_full(settings.HOME)):
        detail = "The gateway's data folder is full."
    elif isinstance(error.__cause__, DiskFull):
        detail = "The disk of the gateway's database is full."
    else:
        return http_problem(503, "The gateway's database does not answer.")
    fix = "Tell the administrators, and send it again when they have made room."
    return problem_response(503, [Problem(HttpCode.DATA_FOLDER_FULL, detail, fix)])


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return http_problem(
            400, "The gateway does not answer to this name.", "An administrator sets it as JOBGATE_URL."
        )
    return http_problem(400, "The request cannot be read.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return http_problem(404, "Not found, or you have no access.")


def server_error(request: HttpRequest) -> HttpResponse:
    return http_problem(500, "The gateway has failed.")
