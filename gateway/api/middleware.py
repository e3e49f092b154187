"""What is refused before anything is read, the optional trailing slash, and the API's time zone."""

import math
import re
from datetime import UTC

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from gateway.api.errors import http_problem
from gateway.api.throttling import meter
from gateway.auth.errors import error_page, is_for_programs
from gateway.monitoring.json_logs import View

# Their bodies go to the cluster as they come, and the account's grant is their limit.
_UPLOADS = re.compile(r"/api/v1/accounts/[^/]+/(files/.+|archive)", re.S)


def guard(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(("/api/", "/healthz", "/readyz", "/metrics")):
            request.path_info = request.path_info.removesuffix("/")
        request.encoding = "utf-8"  # whatever `Content-Type` says: some of Python's codecs take quadratic time
        with timezone.override(UTC if request.path_info.startswith("/api/") else None):
            return _refusal(request) or view(request)

    return middleware


def is_upload(request: HttpRequest) -> bool:
    return bool(_UPLOADS.fullmatch(request.path_info))


def _refusal(request: HttpRequest) -> HttpResponseBase | None:
    address = BaseThrottle().get_ident(Request(request))
    if seconds := meter.seconds_to_wait(f"address {address}", settings.REQUESTS_PER_ADDRESS):
        return http_problem(429, "Too many requests came from this address.", retry_after=math.ceil(seconds))
    if is_upload(request):
        return None
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length and "Transfer-Encoding" in request.headers:  # WSGI would take such a body for an empty one
        return http_problem(411, "The body has no stated length.")
    if length.isdigit() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        detail = f"The body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MiB."
        if is_for_programs(request):
            return http_problem(413, detail)
        return error_page(None, 413, "Nothing was changed", f"{detail} Larger files need JavaScript, or `jg cp`.")
    return None
