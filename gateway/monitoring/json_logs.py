"""Logs as one JSON object a line. No header, query or body is logged, so no secret is."""

import json
import logging
import time
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

log = logging.getLogger("gateway.requests")
_request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
_EXTRAS = ("job_id", "site", "reason", "status", "ms")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": _request_id.get(),
            **{name: getattr(record, name, None) for name in _EXTRAS},
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps({name: value for name, value in entry.items() if value is not None}, default=str)


def log_requests(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        request_id = uuid.uuid4().hex
        before = _request_id.set(request_id)
        response = view(request)
        response["X-Request-Id"] = request_id
        # Clients that watch their jobs would drown out everything else.
        level = logging.DEBUG if request.method == "GET" and response.status_code < 400 else logging.INFO
        extra = {"status": response.status_code, "ms": round((time.perf_counter() - began) * 1000, 1)}
        log.log(level, "%s %s", request.method, request.path[:200], extra=extra)
        _request_id.reset(before)
        return response

    return middleware
