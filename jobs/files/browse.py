"""Listing folders, and reading files and archives."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from jobs.files.entries import Entry, read_entry
from jobs.files.folders import TRANSFER_SECONDS, TREE_SECONDS, Folder, remote_call
from jobs.files.paths import MAX_PATH_BYTES
from sites.ssh.errors import NoAnswer
from sites.ssh.streams import Stream

Chunks = Generator[bytes, None, None]

DOWNLOAD_CHUNK_BYTES = 256 << 10
FILTERS = {"tar.gz": ("gzip", "-1"), "tar": ("cat",)}


@dataclass(frozen=True)
class Listing:
    """`after` is where the next page starts, if there is one. `now` is the cluster's clock."""

    entries: list[Entry]
    after: str | None
    now: int
    is_folder: bool = True  # otherwise the one entry is the path itself


def list_files(place: Folder, path: str, *, recursive: bool = False, after: str = "", limit: int = 1000) -> Listing:
    depth = MAX_PATH_BYTES if recursive else 1
    with remote_call(place, "jg_list", path, depth, after, limit + 1, in_kept_shell=True) as listing:
        itself = listing.hear_entry()
        (now,) = listing.hear_numbers(1)
        if itself.kind != "folder":
            return Listing([itself], None, now, is_folder=False)
        listing.stream.patience = TRANSFER_SECONDS
        entries: list[Entry] = []
        while record := listing.hear():
            if len(entries) == limit:
                return Listing(entries, entries[-1].exact_path.removeprefix(f"{path}/"), now)
            entries.append(read_entry(record, path))
    return Listing(entries, None, now)


@dataclass(frozen=True)
class OpenFile:
    entry: Entry
    stream: Stream

    def read(self, start: int, end: int, *, is_last: bool = True) -> Iterator[bytes]:
        if (left := end - start) <= 0:
            return
        self.stream.send(b"%d %d\n" % (start, left))
        if is_last:
            self.stream.end_input()  # so that a file that has shrunk is noticed at once
        while left:
            if not (chunk := self.stream.read_exactly(min(left, DOWNLOAD_CHUNK_BYTES))):
                raise NoAnswer("The connection broke, or the file has shrunk.")
            left -= len(chunk)
            yield chunk


@contextmanager
def open_file(place: Folder, path: str, wait_seconds: float = 0, *, only: Sequence[str] = ()) -> Iterator[OpenFile]:
    """Open a file. With `only`, it must be one of these paths below the account's folder, and have no other name."""
    with remote_call(place, "jg_read", path, *only, wait_seconds=wait_seconds) as reading:
        entry = reading.hear_entry()
        reading.stream.patience = TRANSFER_SECONDS
        yield OpenFile(entry, reading.stream)


def pack_folder(place: Folder, path: str, form: str) -> Chunks:
    def chunks() -> Chunks:
        with remote_call(place, "jg_pack", path, *FILTERS[form]) as packing:
            packing.hear()
            packing.stream.patience = TREE_SECONDS
            yield b""
            # tar ends its archive properly even if it had to leave a file out, so the end waits for its verdict.
            held = packing.stream.read()
            while chunk := packing.stream.read():
                yield held
                held = chunk
            if packing.stream.exit_status():
                raise NoAnswer("A file in the folder cannot be read, or the connection broke.")
            yield held

    return started(chunks())


def started(chunks: Chunks) -> Chunks:
    """Run it up to its first, empty chunk. It then has refused if it will, and cleans up however it is dropped."""
    next(chunks)
    return chunks
