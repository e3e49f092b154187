"""Fetching files' bytes into temporary files beside their targets: large ones alone, and small ones in an archive."""

import hashlib
import io
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobgate_client.models import FileEntry
from jobgate_client.transfers.listing import CHUNK, LARGE, PARTIAL, Progress, Remote, exact_path
from jobgate_client.transport import Setback

REQUEST_COST = 2**20  # bytes that could have come in the time of one more request


@dataclass(frozen=True)
class Fetch:
    """`on_arrival` is given the temporary file once it is whole."""

    entry: FileEntry
    target: Path
    on_arrival: Callable[[Path], None]

    def temporary(self, suffix: str = "") -> Path:
        """Return a name of fixed length, which differs for two runs that fetch to the same target at once."""
        key = hashlib.sha256(os.fsencode(f"{self.entry.quoted_path}/{self.target.name}")).hexdigest()[:16]
        return self.target.with_name(f".{key}{suffix}{PARTIAL}")

    def finish(self) -> None:
        part = self.temporary()
        if self.entry.executable:
            mode = part.stat().st_mode
            part.chmod(mode | (mode & 0o444) >> 2)
        os.utime(part, (self.entry.mtime, self.entry.mtime))
        self.on_arrival(part)


def fetch_files(remote: Remote, folder: str, folder_size: int, wanted: Mapping[str, Fetch], progress: Progress) -> None:
    """Fetch files, given by their paths from `folder`, whose contents are `folder_size` bytes in all."""
    progress.expect(sum(each.entry.size for each in wanted.values()))
    small = {name: each for name, each in wanted.items() if each.entry.size < LARGE}
    waste = folder_size - sum(each.entry.size for each in small.values())
    fetched = _fetch_archive(remote, folder, small, progress) if waste < (len(small) - 1) * REQUEST_COST else set()
    for name, each in wanted.items():
        if name not in fetched:
            _fetch_file(remote, each, progress)


class _Body(io.RawIOBase):
    """A reply's body as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks = chunks
        self.rest = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        rest = self.rest or memoryview(next(self.chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count] = rest[:count]
        self.rest = rest[count:]
        return count


def _fetch_archive(remote: Remote, folder: str, wanted: Mapping[str, Fetch], progress: Progress) -> set[str]:
    """Take the wanted plain files from the folder's archive, and nothing else. Returns those that came whole."""
    fetched: set[str] = set()

    def attempt() -> None:
        with remote.transport.open("GET", f"{remote.base}/archive", params={"path": folder or None}) as reply:
            try:
                with tarfile.open(fileobj=_Body(reply.iter_bytes()), mode="r|gz") as archive:
                    for member in archive:
                        take(archive, member)
            except tarfile.TarError as error:
                raise Setback(f"The archive was cut short: {error}.") from error

    def take(archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        name = member.name.removeprefix("./")
        if name in wanted and name not in fetched and member.isfile() and (content := archive.extractfile(member)):
            fetch = wanted[name]
            fetch.target.parent.mkdir(parents=True, exist_ok=True)
            with fetch.temporary().open("wb") as file:
                shutil.copyfileobj(content, file, CHUNK)
            fetch.finish()
            fetched.add(name)
            progress.reach(progress.done + fetch.entry.size)

    remote.transport.persist(attempt, done=lambda: len(fetched))
    return fetched


def _fetch_file(remote: Remote, fetch: Fetch, progress: Progress) -> None:
    fetch.target.parent.mkdir(parents=True, exist_ok=True)
    part = fetch.temporary()
    version = fetch.temporary(".etag")
    start = progress.done
    url = remote.url(exact_path(fetch.entry))

    def attempt() -> None:
        # One byte is asked for again, so that the range exists even if all has come.
        kept = part.stat().st_size - 1 if part.exists() and version.exists() else 0
        headers = {"Range": f"bytes={kept}-", "If-Range": version.read_text()} if kept > 0 else {}
        with remote.transport.open("GET", url, headers=headers) as reply, part.open("ab") as file:
            done = file.truncate(kept if reply.status_code == 206 else 0)
            version.write_text(reply.headers.get("ETag", '"none"'))
            for chunk in reply.iter_bytes():
                done += file.write(chunk)
                progress.reach(start + done)

    remote.transport.persist(attempt, done=lambda: progress.done)
    fetch.finish()
    version.unlink()
