"""Sending files: large ones alone, resuming where they were cut, and small ones in archives."""

import io
import os
import stat
import tarfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from jobgate_client.errors import JobgateError
from jobgate_client.models import FileEntry, UploadProgress
from jobgate_client.transfers.listing import CHUNK, LARGE, Progress, Remote, Stamp, clean_path

ARCHIVE_BYTES = 32 * 2**20  # the most that a cut connection makes us send twice
ARCHIVE_MEMBERS = 5000

Files = Mapping[str, os.stat_result]


def plain(files: Files) -> Files:
    """Leave out the folders."""
    return {name: info for name, info in files.items() if not stat.S_ISDIR(info.st_mode)}


def differing(files: Files, there: Mapping[str, FileEntry]) -> dict[str, os.stat_result]:
    def is_same(info: os.stat_result, entry: FileEntry) -> bool:
        if stat.S_ISDIR(info.st_mode):
            return entry.kind == "folder"
        return entry.kind == "file" and Stamp.of(info) == Stamp.of(entry)

    return {name: info for name, info in files.items() if not (name in there and is_same(info, there[name]))}


def send_files(
    remote: Remote, root: Path, files: Files, target: str, progress: Progress, links: Mapping[str, str] | None = None
) -> None:
    """Send files and folders of `root`, and make `links`, which map a link's path to what it leads to."""
    target = clean_path(target)
    sizes = {name: info.st_size for name, info in plain(files).items()}
    progress.expect(sum(sizes.values()))
    batch = []
    size = 0
    for name in files:
        if sizes.get(name, 0) >= LARGE:
            send_file(remote, root / name, f"{target or '.'}/{name}", progress)
            continue
        batch.append(name)
        size += sizes.get(name, 0)
        if size >= ARCHIVE_BYTES or len(batch) >= ARCHIVE_MEMBERS:
            _send_archive(remote, _packed(root, batch, {}), target, size, progress)
            batch = []
            size = 0
    if batch or links:
        _send_archive(remote, _packed(root, batch, links or {}), target, size, progress)


def _packed(root: Path, names: list[str], links: Mapping[str, str]) -> io.BytesIO:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name in names:
            with suppress(FileNotFoundError):  # such as an editor's temporary file
                path = root / name
                member = tarfile.TarInfo(name)
                stamp = Stamp.of(path.stat())
                member.type, content = (tarfile.DIRTYPE, b"") if path.is_dir() else (tarfile.REGTYPE, path.read_bytes())
                member.size = len(content)
                member.mtime = stamp.mtime
                member.mode = 0o755 if stamp.executable else 0o644
                archive.addfile(member, io.BytesIO(content))
        for name, leads_to in links.items():
            member = tarfile.TarInfo(name)
            member.type = tarfile.SYMTYPE
            member.linkname = leads_to
            member.mtime = int(time.time())
            archive.addfile(member)
    return packed


def _send_archive(remote: Remote, packed: IO[bytes], target: str, worth: int, progress: Progress) -> None:
    """Upload a tar. `worth` is the size of the files in it, which is what `progress` counts."""
    size = packed.tell()
    start = progress.done

    def chunks() -> Iterator[bytes]:
        packed.seek(0)
        while chunk := packed.read(CHUNK):
            yield chunk
            progress.reach(start + worth * packed.tell() // size)

    url = f"{remote.base}/archive"
    params = {"path": target or None}
    headers = {"Content-Length": str(size)}
    remote.transport.persist(
        lambda: remote.transport.once("PUT", url, params=params, headers=headers, content=chunks())
    )


def send_file(remote: Remote, source: Path, target: str, progress: Progress) -> FileEntry:
    transport = remote.transport
    url = remote.url(target)
    start = progress.done
    with source.open("rb") as file:
        info = os.fstat(file.fileno())
        size, mtime, executable = Stamp.of(info)
        params = {"mtime": mtime, "executable": executable, "upload": f"{info.st_mtime_ns}-{info.st_ino}"}
        received = 0

        def chunks() -> Iterator[bytes]:
            position = file.seek(received)
            while position < size:
                chunk = file.read(min(CHUNK, size - position))
                now = os.fstat(file.fileno())
                if not chunk or (now.st_size, now.st_mtime_ns) != (size, info.st_mtime_ns):
                    raise JobgateError(f"{source} changed while it was being sent. Send it again once it is finished.")
                yield chunk
                position += len(chunk)
                progress.reach(start + position)

        def attempt() -> FileEntry:
            nonlocal received
            headers = {}
            if size >= LARGE:
                kept = transport.once("PUT", url, params=params, headers={"Content-Range": f"bytes */{size}"})
                received = min(transport.decode(kept, UploadProgress).received, size - 1)
                headers["Content-Range"] = f"bytes {received}-{size - 1}/{size}"
            headers["Content-Length"] = str(size - received)
            reply = transport.once("PUT", url, params=params, headers=headers, content=chunks())
            return transport.decode(reply, FileEntry)

        return transport.persist(attempt, done=lambda: received)
