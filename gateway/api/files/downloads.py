"""Files, listings and archives as replies, for a workspace and a job's folder alike."""

import re
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import http_date, parse_etags
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Problem
from gateway.api.errors import problem_response
from gateway.api.files import serializers as shapes
from gateway.api.files.serializers import BYTES, header, query_of
from jobs.codes import FileCode
from jobs.files.browse import DOWNLOAD_CHUNK_BYTES, Chunks, list_files, open_file, pack_folder, started
from jobs.files.entries import Entry
from jobs.files.errors import IsFolder
from jobs.files.folders import Folder
from jobs.files.paths import as_bytes, from_bytes, readable

Action = TypeVar("Action", bound=Callable[..., Any])

MAX_PAGE = 10_000
NEVER_A_PAGE = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, no-cache"}

_RANGE = re.compile(r"\s*bytes\s*=\s*([0-9]{0,18})\s*-\s*([0-9]{0,18})\s*", re.I)


def listing_schema(name: str) -> Callable[[Action], Action]:
    return extend_schema(
        operation_id=name, parameters=[shapes.ListQuerySerializer], responses=shapes.FilePageSerializer
    )


def download_schema(name: str) -> Callable[[Action], Action]:
    conditions = [
        header("Range", "One range, such as `bytes=1000-`."),
        header("If-Range", "An `ETag`. If the file has changed, all of it is sent."),
        header("If-None-Match", "An `ETag`."),
    ]
    responses = {
        (200, BYTES): OpenApiTypes.BINARY,
        (200, "application/json"): shapes.FilePageSerializer,
        (206, BYTES): OpenApiTypes.BINARY,
        304: OpenApiResponse(description="Not modified"),
    }
    return extend_schema(operation_id=name, parameters=[shapes.PATH, *conditions], responses=responses)


def archive_schema(name: str) -> Callable[[Action], Action]:
    responses = {(200, BYTES): OpenApiTypes.BINARY}
    return extend_schema(operation_id=name, parameters=[shapes.ArchiveQuerySerializer], responses=responses)


def listing(request: Request, place: Folder) -> Response:
    return _page(request, place, **query_of(request, shapes.ListQuerySerializer))


def download(request: Request, place: Folder, routed: str) -> HttpResponseBase:
    path = shapes.path_of(request, routed)
    query = query_of(request, shapes.PageQuerySerializer)
    reply: HttpResponseBase

    def chunks() -> Chunks:
        nonlocal reply
        with open_file(place, path) as file:
            reply, start, end = _reply_for(request, file.entry)
            yield b""
            yield from file.read(start, end)

    try:
        flowing = started(chunks())
    except IsFolder:
        return _page(request, place, path, **query)
    return with_body(request, reply, flowing)


def archive(request: Request, place: Folder) -> HttpResponseBase:
    query = query_of(request, shapes.ArchiveQuerySerializer)
    name = readable(query["path"]).rpartition("/")[2] or str(place.job_id or "workspace")
    reply = StreamingHttpResponse(headers=_attachment(f"{name}.{query['format']}"))
    return with_body(request, reply, pack_folder(place, query["path"], query["format"]))


def with_body(request: Request | HttpRequest, reply: HttpResponseBase, chunks: Chunks) -> HttpResponseBase:
    if isinstance(reply, StreamingHttpResponse) and request.method != "HEAD":
        reply.streaming_content = started(_in_small_pieces(chunks))
        reply["X-Accel-Buffering"] = "no"  # or nginx would spool a download, and hold a log back
    else:
        chunks.close()
    return reply


def _in_small_pieces(chunks: Chunks) -> Chunks:
    """Split chunks into small ones.

    The server queues a fixed number of pieces for a client that has paused, whatever their size.
    """
    with closing(chunks):
        yield b""
        for chunk in chunks:
            for start in range(0, len(chunk) or 1, DOWNLOAD_CHUNK_BYTES):
                yield chunk[start : start + DOWNLOAD_CHUNK_BYTES]


def _page(request: Request, place: Folder, path: str, recursive: bool, limit: int, cursor: str = "") -> Response:
    after = from_bytes(bytes.fromhex(cursor).replace(b"\0", b""))
    page = list_files(place, path, recursive=recursive, after=after, limit=min(limit, MAX_PAGE))
    following = None
    if page.after is not None:
        # Put together by hand, since Django's helpers would not keep the bytes of a name that is not UTF-8.
        route = re.sub(r"/files/.*", "/files", request.path, count=1, flags=re.S)
        query = {"path": as_bytes(path), "recursive": str(recursive).lower(), "limit": limit}
        following = request.build_absolute_uri(f"{route}?{urlencode(query)}&cursor={as_bytes(page.after).hex()}")
    return Response(shapes.FilePageSerializer({"results": page.entries, "next": following, "now": page.now}).data)


def _reply_for(request: Request, entry: Entry) -> tuple[HttpResponseBase, int, int]:
    """Build the reply without its body, and return it with the range of bytes that belong in the body."""
    etag = f'"{entry.version}"'
    size = entry.size
    if {etag, f"W/{etag}", "*"} & set(parse_etags(request.headers.get("If-None-Match", ""))):
        return HttpResponse(status=304, headers={"ETag": etag}), 0, 0
    modified = http_date(entry.modified_at.timestamp())
    headers = _attachment(entry.name) | {"ETag": etag, "Last-Modified": modified, "Accept-Ranges": "bytes"}
    is_same = request.headers.get("If-Range", etag).strip() in (etag, modified)
    wanted = _range(request.headers.get("Range", ""), size) if is_same else None
    start, end = wanted or (0, size)
    if wanted and start >= end:
        problem = Problem(FileCode.RANGE_NOT_SATISFIABLE, f"The file has {size} bytes.", "Start before that.", "Range")
        refusal = problem_response(416, [problem])
        refusal["Content-Range"] = f"bytes */{size}"
        return refusal, 0, 0
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingHttpResponse(status=206 if wanted else 200, headers=headers), start, end


def _range(text: str, size: int) -> tuple[int, int] | None:
    """Parse a Range header. Return None for several ranges or a malformed one, which get the whole file."""
    found = _RANGE.fullmatch(text)
    first, last = found.groups() if found else ("", "")
    if not first:
        return (max(0, size - int(last)), size) if last else None
    if last and int(last) < int(first):
        return None
    return int(first), min(int(last) + 1, size) if last else size


def _attachment(name: str) -> dict[str, str]:
    plain = re.sub(r'[^ -~]|["\\%]', "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return NEVER_A_PAGE | {"Content-Type": BYTES, "Content-Disposition": disposition}
