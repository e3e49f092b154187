"""Middleware that keeps slow clients from holding the web process's threads, memory and database connections."""

import io
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import cast

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from rest_framework.permissions import SAFE_METHODS

from accounts.models import User
from accounts.users.tokens import find_token
from core.database import release_database
from core.errors import Unavailable
from core.fair_share import FairShare
from gateway.api.authentication import bearer_secret
from gateway.api.bodies import stated_length
from gateway.api.codes import HttpCode
from gateway.api.errors import handle_exception, http_problem, problem_response
from gateway.api.middleware import is_upload
from gateway.auth.errors import error_page, is_for_programs
from gateway.auth.networks import client_of
from gateway.monitoring.json_logs import View
from gateway.slow_clients.body_queue import turn_to_arrive
from gateway.slow_clients.body_reader import ENVIRON_KEY, PIECE_BYTES, IncomingBody
from jobs.files.browse import Chunks, started

SMALL_BYTES = 64 << 10
REFUSED_BYTES_PER_SECOND = 32 << 20
PROMPT_SECONDS = 0.5  # a small body that arrives within this needs no place
# Each costs about 100 bytes to decode. A script of 1 MiB in the portal's form has fewer.
MAX_FORM_ESCAPES = 400_000

# A body takes a place for each piece of its length. Strangers share by address, and apart from people.
_BODIES = FairShare("slow or large requests", 256, HttpCode.TOO_MANY_REQUESTS)
_STRANGERS_BODIES = FairShare("slow requests", 64, HttpCode.TOO_MANY_REQUESTS)
_STATIC_FILES = FairShare("downloads of static files", 128, HttpCode.TOO_MANY_REQUESTS)
_EXPORTS = FairShare("exports under way", 4, HttpCode.TOO_MANY_REQUESTS)  # each holds a database connection


def receive_body(view: View) -> View:
    """Read the whole body before the view, and so the database, is reached. An upload's view reads for itself."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        length = stated_length(request)
        # Django takes a body in chunks for an empty one, so that is read from the server itself.
        source = request.META["wsgi.input"] if length is None else request._stream
        body = request.META[ENVIRON_KEY] = IncomingBody(source.read)
        request._stream = io.BytesIO()
        if not length or request.method in SAFE_METHODS or is_upload(request):
            return view(request)
        with ExitStack() as held:
            try:
                refusal = _receive(request, body, length, held)
            except Unavailable as error:
                return _too_many(request, error)
            except (OperationalError, InterfaceError) as error:
                return cast(HttpResponseBase, handle_exception(error, {}))
            response = refusal or view(request)
            if length > SMALL_BYTES and response.status_code in (400, 413):
                # Or a client that sends it again at once would keep the interpreter busy.
                release_database()
                time.sleep(length / REFUSED_BYTES_PER_SECOND)
            return response

    return middleware


def _receive(request: HttpRequest, body: IncomingBody, length: int, held: ExitStack) -> HttpResponseBase | None:
    """Put the body into the request, or return why not."""
    if length > SMALL_BYTES:
        if sender := _sender(request):
            held.enter_context(_BODIES.take(sender.pk, count=1 + length // PIECE_BYTES))
        elif is_for_programs(request):
            return None  # the view refuses the sender without looking at the body
        else:
            fix = "Sign in, in another tab, and then reload this page to send it again."
            return _refusal(request, 413, "The form is too large for someone who is not signed in.", fix)
    else:
        with turn_to_arrive(client_of(request), bearer_secret(request) or request.META.get("HTTP_COOKIE", "")):
            if not body.arrives(length, PROMPT_SECONDS):
                _admit_slow(request, body, held)

    data = io.BytesIO()
    while data.tell() < length and (piece := body.read(length - data.tell())):
        data.write(piece)
    if body.has_timed_out:
        return _refusal(request, 408, f"The body stalled for {settings.IDLE_SECONDS} s.", "Send it again.")
    if data.tell() < length:
        return _refusal(request, 400, "The body is shorter than its stated length.", "Send it again.")
    if request.content_type == "application/x-www-form-urlencoded" and data.getvalue().count(b"%") > MAX_FORM_ESCAPES:
        return _refusal(request, 413, "The form has too many special characters.", "Put data into the workspace.")
    data.seek(0)
    request._stream = data
    return None


def _admit_slow(request: HttpRequest, body: IncomingBody, held: ExitStack) -> None:
    sender = _sender(request)
    try:
        held.enter_context(_BODIES.take(sender.pk) if sender else _STRANGERS_BODIES.take(client_of(request)))
    except Unavailable:
        if body.is_awaited:  # otherwise it was the gateway that was slow
            raise


def _sender(request: HttpRequest) -> User | None:
    """Return who is signed in, by token or session, and give the database connection back."""
    try:
        if secret := bearer_secret(request):
            token = find_token(secret)
            return token.user if token else None
        return request.user if request.user.is_authenticated else None
    finally:
        release_database()


def share_long_replies(view: View) -> View:
    """Limit each person's streamed replies, which hold a thread until they are read.

    Those from a cluster are limited by `jobs.files.limits` instead.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = view(request)
        if isinstance(response, FileResponse) and int(response.get("Content-Length", "0")) > SMALL_BYTES:
            place = _STATIC_FILES.take(client_of(request))
        elif isinstance(response, StreamingHttpResponse) and response.get("Content-Type") == "application/json":
            place = _EXPORTS.take(request.user.pk)
        else:
            return response
        try:
            response.streaming_content = started(_holding(place, cast(Iterable[bytes], response.streaming_content)))
        except Unavailable as error:
            response.close()
            return _too_many(request, error)
        return response

    return middleware


def _holding(place: AbstractContextManager[None], chunks: Iterable[bytes]) -> Chunks:
    with place:
        yield b""
        yield from chunks


def _too_many(request: HttpRequest, error: Unavailable) -> HttpResponseBase:
    """Answer in plain text outside the API: these come by the thousand, and a page takes time to render."""
    if is_for_programs(request):
        response = problem_response(429, error.problems)
    else:
        response = HttpResponse(str(error), status=429, content_type="text/plain; charset=utf-8")
    response["Retry-After"] = 5
    return response


def _refusal(request: HttpRequest, status: int, detail: str, fix: str) -> HttpResponseBase:
    if is_for_programs(request):
        return http_problem(status, detail, fix)
    return error_page(None, status, "Nothing was changed", f"{detail} {fix}")
