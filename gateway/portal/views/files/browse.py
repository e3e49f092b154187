"""Listing a folder, and previewing a file."""

import csv
import io
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render

from accounts.models import User
from gateway.api.files.downloads import NEVER_A_PAGE, with_body
from gateway.portal.views.base import page
from gateway.portal.views.files.edit import MAX_EDIT_BYTES
from gateway.portal.views.files.location import Location, exact_parameter
from jobs.files.browse import Chunks, list_files, open_file, started
from jobs.files.text import read_text
from jobs.logs.read import as_on_a_terminal

PAGE = 200
MAX_IMAGE_BYTES = 16 << 20
MAX_ROWS = 200
MAX_COLUMNS = 50
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


@page("GET")
def files_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    here = Location.of(request, user, pk)
    after = exact_parameter(request, "after").replace("\0", "")
    listing = list_files(here.workspace, here.path, after=after, limit=PAGE)
    if listing.is_folder:
        return render(request, "portal/files/folder.html", {"here": here, "listing": listing, "after": after})
    (entry,) = listing.entries
    context: dict[str, Any] = {"here": here, "entry": entry}
    if _suffix(here) in IMAGE_TYPES:
        context["is_image"] = entry.size <= MAX_IMAGE_BYTES
    elif entry.kind == "file":
        context |= _text_preview(here)
    return render(request, "portal/files/file.html", context)


def _text_preview(here: Location) -> dict[str, Any]:
    file = read_text(here.workspace, here.path, MAX_EDIT_BYTES)
    if file.text is None:
        return {}
    text = file.text.removeprefix("\ufeff")
    preview: dict[str, Any] = {
        "text": as_on_a_terminal(text),
        "is_text": True,
        "is_cut": not file.is_whole,
        "is_editable": file.is_whole and file.line_end,
        "is_script": text.startswith(("#!", "#SBATCH", "#$")) or _suffix(here) in (".sh", ".sbatch", ".slurm", ".py"),
    }
    if _suffix(here) in (".csv", ".tsv") and (rows := _rows(text if file.is_whole else text.rpartition("\n")[0])):
        is_cut = not file.is_whole or len(rows) > MAX_ROWS or any(len(row) > MAX_COLUMNS for row in rows)
        preview |= {"rows": [row[:MAX_COLUMNS] for row in rows[:MAX_ROWS]], "is_cut": is_cut}
    return preview


def _rows(text: str) -> list[list[str]]:
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        return list(islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), MAX_ROWS + 1))
    except csv.Error:
        return []


@page("GET")
def image(request: HttpRequest, user: User, pk: UUID) -> HttpResponseBase:
    """Send an image for an `img` element. Opened by itself it is a download, so an SVG's scripts never run."""
    here = Location.of(request, user, pk)
    if _suffix(here) not in IMAGE_TYPES:
        raise Http404

    def chunks() -> Chunks:
        with open_file(here.workspace, here.path) as file:
            yield b""
            yield from file.read(0, file.entry.size)

    headers = NEVER_A_PAGE | {"Content-Type": IMAGE_TYPES[_suffix(here)], "Content-Disposition": "attachment"}
    return with_body(request, StreamingHttpResponse(headers=headers), started(chunks()))


def _suffix(here: Location) -> str:
    return PurePosixPath(here.name).suffix.lower()
