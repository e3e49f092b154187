"""What uploads and downloads share: the remote side, and how a file is compared with its copy."""

import hashlib
import os
import posixpath
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple, Self
from urllib.parse import quote, unquote_to_bytes

from jobgate_client.errors import JobgateError, Refused
from jobgate_client.models import FileEntry, FilePage
from jobgate_client.transport import Page, Transport

LARGE = 8 * 2**20  # from here on a file travels alone and resumes; smaller ones share an archive
CHUNK = 2**18
PARTIAL = ".jg-part"  # ends the names of unfinished downloads


class Progress:
    """Bytes of a transfer. Override `show` to see them."""

    total = done = 0

    def expect(self, total: int) -> None:
        self.total = total
        self.reach(0)

    def reach(self, done: int) -> None:
        self.done = done
        self.show()

    def show(self) -> None:
        pass


class Stamp(NamedTuple):
    size: int
    mtime: int
    executable: bool

    @classmethod
    def of(cls, file: FileEntry | os.stat_result) -> Self:
        if isinstance(file, FileEntry):
            return cls(file.size, file.mtime, file.executable)
        return cls(file.st_size, max(int(file.st_mtime), 0), bool(file.st_mode & stat.S_IXUSR))


def clean_path(path: str) -> str:
    """Refuse `..` in a path. An HTTP library resolves `..` by itself, and would send the request to another route."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts:
        raise JobgateError(f"{path} is not inside the workspace. Give a path from its root, without `..` or a first /.")
    return "/".join(parts)


def is_excluded(name: str, patterns: Sequence[str]) -> bool:
    """Return True if a pattern matches the name of the file or of a folder above it, or the path to one of those."""
    parts = name.split("/")
    candidates = [*parts, *accumulate(parts, posixpath.join)] if patterns else []
    return any(fnmatchcase(each, pattern.strip("/")) for pattern in patterns for each in candidates)


def exact_path(entry: FileEntry) -> str:
    """Return an entry's path, even one that is not UTF-8."""
    return os.fsdecode(unquote_to_bytes(entry.quoted_path))


@dataclass
class Remote:
    transport: Transport
    base: str

    def url(self, path: str) -> str:
        if not (path := clean_path(path)):
            raise JobgateError("That is the workspace itself. Name a file or folder in it.")
        return f"{self.base}/files/{quote(os.fsencode(path))}"

    def entries(self, path: str, *, recursive: bool = False, limit: int = 10_000) -> Iterator[FileEntry]:
        params = {"path": clean_path(path) or None, "recursive": recursive, "limit": limit}
        return self.transport.pages(Page[FileEntry], f"{self.base}/files", **params)

    def is_folder(self, path: str) -> bool | None:
        """Return whether the path is a folder, or None if there is nothing of that name."""
        found = self._start_of_listing(path)
        return None if found is None else not found or found[0].path != clean_path(path)

    def file(self, path: str) -> FileEntry | None:
        """Return the file's entry, or None if it is missing or a folder."""
        return next((entry for entry in self._start_of_listing(path) or [] if entry.path == clean_path(path)), None)

    def _start_of_listing(self, path: str) -> list[FileEntry] | None:
        try:
            return list(islice(self.entries(path, limit=1), 1))
        except Refused as refused:
            if refused.code != "file_not_found":
                raise
            return None

    def tree(self, folder: str) -> dict[str, FileEntry]:
        """Return all that is under a folder, by its exact path from there."""
        start = f"{folder}/" if (folder := clean_path(folder)) else ""
        return {exact_path(entry).removeprefix(start): entry for entry in self.entries(folder, recursive=True)}

    def glob(self, start: str, pattern: str) -> list[str]:
        """Return the paths from `start` that match. As in a shell, `*` takes no slash and no first dot."""
        if self.is_folder(f"{start or '.'}/{pattern}") is not None:
            return [pattern]
        found = [""]
        for part in clean_path(pattern).split("/"):
            folders = [path for path in found if self.is_folder(f"{start or '.'}/{path}")]
            found = [
                posixpath.join(folder, entry.name)
                for folder in folders
                for entry in self.entries(f"{start or '.'}/{folder}")
                if fnmatchcase(entry.name, part) and (part.startswith(".") or not entry.name.startswith("."))
            ]
        return found

    def read(self, path: str, write: Callable[[bytes], object]) -> None:
        """Pass each byte of a file to `write` once, resuming if the connection is cut."""
        done = 0
        version = ""

        def attempt() -> None:
            nonlocal done, version
            headers = {"Range": f"bytes={done}-", "If-Range": version} if done else {}
            with self.transport.open("GET", self.url(path), headers=headers) as reply:
                if done and reply.status_code != 206:
                    raise JobgateError(f"{path} changed while it was being read. Read it again.")
                version = reply.headers.get("ETag", "")
                for chunk in reply.iter_bytes():
                    write(chunk)
                    done += len(chunk)

        self.transport.persist(attempt, done=lambda: done)

    def digest(self, path: str) -> str:
        content = hashlib.sha256()
        self.read(path, content.update)
        return content.hexdigest()

    def is_later(self, mtime: int, other: int) -> bool:
        """Return True if `mtime` is later than `other`, whichever of the two machines' clocks each was read from."""
        return mtime > other and mtime - other > self._clock_difference

    @cached_property
    def _clock_difference(self) -> int:
        before = int(time.time())
        now = self.transport.ask(FilePage, "GET", f"{self.base}/files", params={"limit": 1}).now
        return max(before - now, now - int(time.time()), 0)
