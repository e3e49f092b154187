import os
from collections.abc import Iterable
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from django.utils.http import parse_header_parameters

from gateway.slow_clients.body_reader import ENVIRON_KEY, LastReply

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gateway.settings")
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    try:
        parse_header_parameters(environ.get("CONTENT_TYPE", ""))
    except (ValueError, LookupError):  # Django would raise the same before any middleware, and answer nothing
        environ["CONTENT_TYPE"] = "application/octet-stream"
    environ["jobgate.path"] = environ.get("PATH_INFO", "")  # Django rewrites the bytes that are not UTF-8
    return _respond(environ, start_response)


def _respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Run Django, and close the connection of a client whose body was given up on."""
    head: list[Any] = []
    try:
        response: Any = _django(environ, lambda *given: head.extend(given))  # type: ignore[arg-type]
    except BaseException:
        if body := environ.get(ENVIRON_KEY):
            body.close()
        raise
    status, headers = head
    if body := environ.get(ENVIRON_KEY):
        if body.is_awaited:
            reply = LastReply(response, body)
            start_response(status, list(response.items()))
            return reply
        body.close()
    start_response(status, headers)
    return cast(Iterable[bytes], response)
