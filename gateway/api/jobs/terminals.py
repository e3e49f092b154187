"""An interactive job's terminal: one reply that flows, and a request for each piece of input."""

import json
from base64 import b64decode, b64encode
from binascii import Error as NotBase64
from contextlib import closing
from typing import Annotated

from django.http import HttpResponseBase, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from pydantic import AfterValidator, Field
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from core.validation import BadValue, StrictModel, validate
from gateway.api.authentication import caller
from gateway.api.bodies import body
from gateway.api.files.downloads import NEVER_A_PAGE, with_body
from jobs.files.browse import Chunks, started
from jobs.models import Job
from jobs.terminals.keystrokes import Keys
from jobs.terminals.session import TerminalSpec, open_terminal, type_in


def _base64(text: str) -> str:
    try:
        b64decode(text, validate=True)
    except (NotBase64, ValueError):
        raise BadValue("The text is not Base64.", "Encode the bytes that were typed.") from None
    return text


class TerminalInput(StrictModel):
    """Keys that were typed, a new size, or neither."""

    input: Annotated[str, AfterValidator(_base64)] = Field("", max_length=1 << 16, description="Bytes, in Base64.")
    rows: int | None = Field(None, ge=1, le=10_000, description="With `columns`, the new size.")
    columns: int | None = Field(None, ge=1, le=10_000)


class Terminals(GenericViewSet[Job]):
    @extend_schema(request=TerminalSpec, responses={(200, "text/plain"): str})
    @action(detail=True, methods=["post"])
    def terminal(self, request: Request, pk: str) -> HttpResponseBase:
        """Start an interactive job of your own, and read its terminal. Closing the connection cancels the job.

        Each line is `{"output": BASE64}`, `{}` after a pause, or at the end `{"exit_status": N}`.
        """
        pieces = open_terminal(
            job=self.get_object(), user=caller(request), screen=validate(TerminalSpec, body(request))
        )

        def lines() -> Chunks:
            with closing(pieces):
                for piece in pieces:
                    news = {"exit_status": piece} if isinstance(piece, int) else {"output": b64encode(piece).decode()}
                    yield json.dumps(news if piece != b"" else {}).encode() + b"\n"

        return with_body(
            request, StreamingHttpResponse(content_type="text/plain", headers=NEVER_A_PAGE), started(lines())
        )

    @extend_schema(request=TerminalInput, responses={204: None})
    @action(detail=True, methods=["post"], url_path="terminal/input")
    def terminal_input(self, request: Request, pk: str) -> Response:
        """Type into the terminal. Send this at least once a minute, if need be empty, or the terminal closes."""
        job = self.get_object()
        given = validate(TerminalInput, body(request))
        size = (given.rows, given.columns) if given.rows and given.columns else None
        type_in(job=job, user=caller(request), keys=Keys(b64decode(given.input), size))
        return Response(status=204)
