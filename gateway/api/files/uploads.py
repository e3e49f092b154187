"""A request's body as an upload."""

import re

from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Account
from core.codes import InputCode
from core.errors import Malformed, Problem
from gateway.api.authentication import caller
from gateway.api.bodies import body_reader, stated_length
from gateway.api.codes import HttpCode
from gateway.api.files import serializers as shapes
from jobs.files.paths import clean_name
from jobs.files.upload import NO_FILE, Upload, progress_of, receive

_CONTENT_RANGE = re.compile(r"\s*bytes[ =]+(?:\*|([0-9]{1,18})-([0-9]{1,18}))/([0-9]{1,18})\s*", re.I)


def upload_file(request: Request, account: Account, routed: str) -> Response:
    path = shapes.path_of(request, routed, clean_name)
    query = shapes.query_of(request, shapes.UploadQuerySerializer)
    part, total = _part(request)
    upload = Upload(
        caller(request), path, total, version=query.pop("upload", ""), replaces=_condition(request), **query
    )
    if part is None:
        progress = progress_of(account=account, upload=upload)
    else:
        progress = receive(account=account, upload=upload, start=part.start, end=part.stop, read=body_reader(request))
    if progress.entry is None:
        return Response(shapes.UploadProgressSerializer(progress).data, status=202)
    return Response(shapes.FileEntrySerializer(progress.entry).data, status=201 if progress.is_new else 200)


def _condition(request: Request) -> str | None:
    if request.headers.get("If-None-Match", "").strip() == "*":
        return NO_FILE
    return request.headers.get("If-Match", "").strip().removeprefix("W/").strip('"') or None


def _part(request: Request) -> tuple[range | None, int]:
    """Return which bytes the body has, and the file's size. A range of None asks how many have arrived."""
    length = stated_length(request)
    if "Content-Range" not in request.headers:
        if length is None:
            detail = "Without a stated length, a body that was cut cannot be told from a whole one."
            raise Malformed(Problem(HttpCode.LENGTH_REQUIRED, detail, "Send `Content-Length`, or use /archive."))
        return range(length), length
    if found := _CONTENT_RANGE.fullmatch(request.headers["Content-Range"]):
        total = int(found[3])
        if found[1] is None and not length:
            return None, total
        part = range(int(found[1] or 0), int(found[2] or -1) + 1)
        if part and part.stop <= total and length in (None, len(part)):
            return part, total
    fix = "Send `bytes FIRST-LAST/TOTAL` with just those bytes, or `bytes */TOTAL` with none."
    raise Malformed(Problem(InputCode.INVALID_VALUE, "The range does not describe the body.", fix, "Content-Range"))
