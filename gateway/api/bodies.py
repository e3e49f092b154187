"""Reading a request's body."""

import io
import json
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from django.http import HttpRequest
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from core.database import release_database
from core.errors import Malformed, Problem, Refusal
from gateway.api.codes import HttpCode
from gateway.slow_clients.body_reader import ENVIRON_KEY, IncomingBody

MAX_DEPTH = 16
MAX_VALUES = 250_000  # a copy may name 200,000 files
MAX_CONTAINERS = 50_000  # lists and objects, which cost the most
MAX_DIGITS = 400
_SCAN_CHARACTERS = 1 << 16


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            raw = stream.read()
            text = raw.decode(json.detect_encoding(raw), "surrogatepass")
            _require_few_values(text)
            data = json.loads(text, parse_int=_short_int)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            fix = "Send one JSON object in UTF-8. In a string, write a line break as \\n."
            raise Malformed(
                Problem(HttpCode.MALFORMED_REQUEST, f"The body is not JSON: {str(error)[:200]}.", fix)
            ) from None
        level = [data]
        for _ in range(MAX_DEPTH + 1):
            nested = (
                each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
            )
            level = [inner for values in nested for inner in values]
        if level:
            raise _too_deep()
        return data


def parse_json(text: str) -> Any:
    return JsonParser().parse(io.BytesIO(text.encode()))


def _require_few_values(text: str) -> None:
    """Count the punctuation outside strings. Parsing takes up to 30 times the text's size in memory."""
    values = containers = closed = quotes = 0
    escape = ""
    for start in range(0, len(text), _SCAN_CHARACTERS):
        block = (escape + text[start : start + _SCAN_CHARACTERS]).replace("\\\\", "").replace('\\"', "")
        escape = "\\" if block.endswith("\\") else ""
        parts = block.split('"')
        outside = "".join(parts[quotes % 2 :: 2])
        quotes += len(parts) - 1
        values += outside.count(",")
        containers += outside.count("[") + outside.count("{")
        closed += outside.count("]") + outside.count("}")
        if containers - closed > MAX_DEPTH + 1:
            raise _too_deep()
        if values >= MAX_VALUES or containers > MAX_CONTAINERS or quotes > 4 * MAX_VALUES:
            detail = f"The body has more than {MAX_VALUES:,} values, or more than {MAX_CONTAINERS:,} lists and objects."
            raise Refusal(Problem(HttpCode.BODY_TOO_LARGE, detail, "Send it as several requests."))


def _short_int(digits: str) -> int:
    if len(digits) > MAX_DIGITS:  # converting takes quadratic time
        raise ValueError(f"a number has more than {MAX_DIGITS} digits")
    return int(digits)


def _too_deep() -> Refusal:
    detail = f"The body is nested more than {MAX_DEPTH} levels deep."
    return Refusal(Problem(HttpCode.NESTED_TOO_DEEPLY, detail, "Send the fields as /api/docs shows them."))


class OneFormat(DefaultContentNegotiation):
    """A route with one format answers in it, whatever `Accept` says."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first, *others = renderers
        return super().select_renderer(request, renderers, format_suffix) if others else (first, first.media_type)


def body(request: Request) -> object:
    """Return the parsed body. No body counts as an empty object."""
    return {} if request.stream is None else request.data


def stated_length(request: HttpRequest | Request) -> int | None:
    """Return the Content-Length, or None for a chunked body."""
    length = request.META.get("CONTENT_LENGTH") or ""
    return None if "Transfer-Encoding" in request.headers else int(length) if length.isdecimal() else 0


def body_reader(request: Request) -> Callable[[int], bytes]:
    """Return the function that reads an upload. It holds no database connection while it waits for the client."""
    incoming: IncomingBody = request.META[ENVIRON_KEY]

    def read(size: int) -> bytes:
        release_database()
        return incoming.read(size)

    return read
