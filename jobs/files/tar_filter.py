"""Checking a user's tar while writing it anew. The cluster's tar only ever reads headers that were made here."""

import hashlib
import tarfile
import zlib
from collections.abc import Callable, Iterator
from gzip import BadGzipFile
from tarfile import BLOCKSIZE, DIRTYPE, LNKTYPE, REGTYPE, SYMTYPE, TarInfo

from core.codes import InputCode
from core.errors import Malformed, Problem
from core.validation import BadValue, quote_value
from jobs.codes import FileCode
from jobs.files.entries import LATEST_MTIME
from jobs.files.paths import MAX_PATH_BYTES, as_bytes, clean_path, readable
from jobs.files.tar_input import MAX_HEADER_BYTES, TarInput
from sites.ssh.streams import CHUNK_BYTES

MAX_MEMBERS = 200_000
DISK_BLOCK = 4096

_UNREADABLE = (
    tarfile.TarError,
    BadGzipFile,
    zlib.error,
    EOFError,
    ValueError,
    OverflowError,
    LookupError,
    RecursionError,
)


def repack(read: Callable[[int], bytes], *, depth: int, reserve: Callable[[int], None]) -> Iterator[bytes]:
    """Yield a checked copy of a tar, with its members under `files/` and a last one named `whole`.

    The target is `depth` folders below the workspace. `reserve` is told of each member's size before any of it is
    inflated.
    """
    pending = bytearray()
    try:
        for piece in _pieces(TarInput(read), _Tree(depth, reserve)):
            pending += piece
            if len(pending) >= CHUNK_BYTES:
                yield bytes(pending)
                pending.clear()
    except BadValue as bad:
        raise Malformed(bad.at()) from None
    except _UNREADABLE as error:
        detail = f"The body is not a whole tar: {str(error)[:100]}."
        fix = "Send what `tar cz -C FOLDER .` writes."
        raise Malformed(Problem(FileCode.BAD_ARCHIVE, detail, fix)) from None
    yield bytes(pending) + TarInfo("whole").tobuf(tarfile.GNU_FORMAT) + bytes(2 * BLOCKSIZE)


def _pieces(source: TarInput, tree: "_Tree") -> Iterator[bytes]:
    archive = tarfile.TarFile(fileobj=source, encoding="utf-8")  # type: ignore[arg-type]
    while member := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]
        archive.pax_headers.clear()  # type: ignore[attr-defined]
        if header := tree.add(member):
            yield header.tobuf(tarfile.GNU_FORMAT, "utf-8")
        if header and header.size and (content := archive.extractfile(member)):
            source.allow(header.size)
            yield from iter(lambda: content.read(CHUNK_BYTES), b"")
            yield bytes(-header.size % BLOCKSIZE)
        source.allow(MAX_HEADER_BYTES)
    source.require_end()


class _Tree:
    """The members so far. Each name has one kind, so none lies beneath a link."""

    def __init__(self, depth: int, reserve: Callable[[int], None]) -> None:
        self._depth = depth
        self._claim = reserve
        self._kinds = {_digest(""): DIRTYPE}
        self._count = 0

    def add(self, member: TarInfo) -> TarInfo | None:
        name = clean_path(member.name)
        header = TarInfo(f"files/{name}")
        header.mtime = min(max(int(member.mtime), 0), LATEST_MTIME)
        header.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
        if member.isreg() and member.size >= 0:
            header.size = member.size
        elif member.isdir():
            header.type = DIRTYPE
        elif member.issym():
            header.type = SYMTYPE
            header.linkname = self._link_target(name, member.linkname)
        elif member.islnk():
            header.type = LNKTYPE
            header.linkname = f"files/{self._earlier_file(name, member.linkname)}"
        else:
            raise _bad(name, "is neither a file, a folder nor a link")
        self._note(name, REGTYPE if member.islnk() else header.type, header.size)
        is_repeat = member.islnk() and header.linkname == header.name  # as GNU tar writes a file that is named twice
        return header if name and not is_repeat else None

    def _note(self, name: str, kind: bytes, size: int) -> None:
        while True:
            self._count += 1
            if self._count > MAX_MEMBERS:
                detail = f"The archive has more than {MAX_MEMBERS:,} members."
                raise BadValue(detail, "Send it in parts, or as a file that a job unpacks.", FileCode.BAD_ARCHIVE)
            self._claim(max(size + -size % DISK_BLOCK, DISK_BLOCK))
            self._require_kind(name, kind)
            name = name.rpartition("/")[0]
            kind = DIRTYPE
            size = 0
            if _digest(name) in self._kinds:
                return self._require_kind(name, kind)

    def _require_kind(self, name: str, kind: bytes) -> None:
        if self._kinds.setdefault(_digest(name), kind) != kind:
            raise _bad(name, "is more than one of a file, a folder and a link")

    def _link_target(self, name: str, target: str) -> str:
        if not target or "\0" in target or len(as_bytes(target)) > MAX_PATH_BYTES:
            raise _bad(name, "is a link with no usable target")
        commands = [each for each in target.split("/") if each not in ("", ".")]
        ups = commands.count("..")
        # After another link, `..` goes up from wherever that leads.
        if target.startswith("/") or ups > self._depth + name.count("/") or ".." in commands[ups:]:
            link = f"{quote_value(readable(name))} to {quote_value(readable(target))}"
            detail = f"The link {link} may lead outside the workspace."
            fix = "Leave it out, or pack what it leads to, as `tar -h` does."
            raise BadValue(detail, fix, InputCode.PATH_OUTSIDE_WORKSPACE)
        return target

    def _earlier_file(self, name: str, target: str) -> str:
        if self._kinds.get(_digest(target := clean_path(target))) != REGTYPE:
            raise _bad(name, "is a hard link to something other than an earlier file of the archive")
        return target


def _digest(name: str) -> bytes:
    """Hash a name, which may be too long to keep."""
    return hashlib.blake2b(as_bytes(name), digest_size=16).digest()


def _bad(name: str, fault: str) -> BadValue:
    return BadValue(f"The member {quote_value(readable(name) or '.')} {fault}.", "Leave it out.", FileCode.BAD_ARCHIVE)
