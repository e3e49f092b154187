"""Files and archives on their way in."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from accounts.models import Account, User
from core.errors import Conflict, Malformed, Problem
from jobs.codes import FileCode
from jobs.files.entries import Entry, read_entry
from jobs.files.errors import refusal
from jobs.files.folders import TRANSFER_SECONDS, TREE_SECONDS, remote_call, writable
from jobs.files.quota import room_in
from jobs.files.tar_filter import repack
from sites.ssh.streams import CHUNK_BYTES

Read = Callable[[int], bytes]

NO_FILE = ""

_MODES = {True: "+x", False: "a-x", None: ""}
_ASK = "Ask with `Content-Range: bytes */TOTAL` how much has arrived, and go on from there."


@dataclass(frozen=True)
class Upload:
    sender: User
    path: str
    total: int
    version: str = ""
    mtime: int | None = None
    executable: bool | None = None
    replaces: str | None = None  # the only version that it may replace, or NO_FILE

    @property
    def key(self) -> str:
        identity = (self.sender.pk, self.path, self.total, self.mtime, self.version)
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Progress:
    """There is an entry once the file is whole."""

    received: int
    entry: Entry | None = None
    is_new: bool = False


def progress_of(*, account: Account, upload: Upload) -> Progress:
    with remote_call(writable(account, upload.sender), "jg_received", upload.path, upload.key) as asking:
        # Only a request with a last byte puts the file in place.
        return Progress(min(*asking.hear_numbers(1), max(upload.total - 1, 0)))


def receive(*, account: Account, upload: Upload, start: int, end: int, read: Read) -> Progress:
    """Take the bytes from `start` up to `end`."""
    words = (upload.key, secrets.token_hex(8), start, upload.total, _MODES[upload.executable], upload.mtime)
    is_guarded = upload.replaces is not None
    with (
        room_in(account) as room,
        remote_call(writable(account, upload.sender), "jg_upload", upload.path, *words, is_guarded) as uploading,
    ):
        kept, replaced = uploading.hear_numbers(2)
        if is_guarded:
            _require_version(uploading.hear(), upload)
        if start > kept:
            detail = f"The body starts at byte {start}, and {kept} have arrived."
            raise Conflict(Problem(FileCode.UPLOAD_OFFSET, detail, _ASK, "Content-Range"))
        room.reserve(upload.total - kept - replaced)

        stream = uploading.stream
        position = start
        stream.patience = TRANSFER_SECONDS
        stream.send(b"\n")
        while position < end and (chunk := read(min(CHUNK_BYTES, end - position))) and stream.send(chunk):
            position += len(chunk)
        stream.end_input()

        outcome = uploading.hear()
        (size,) = uploading.hear_numbers(1)
        room.used = size - kept
        if outcome != "part":
            room.used -= replaced
            return Progress(size, uploading.hear_entry(), is_new=outcome == "new")
    if position < end:
        raise Malformed(Problem(FileCode.UPLOAD_CUT, f"The body ended at byte {position} of {upload.total}.", _ASK))
    return Progress(end)


def _require_version(record: str, upload: Upload) -> None:
    present = read_entry(record, upload.path) if record else None
    if present and upload.replaces == NO_FILE:
        raise refusal("taken", upload.path)
    if (present.version if present else NO_FILE) != upload.replaces:
        raise refusal("link" if present and present.kind == "link" else "changed", upload.path)


def unpack(*, account: Account, user: User, path: str, read: Read) -> Entry:
    with room_in(account) as room, remote_call(writable(account, user), "jg_unpack", path) as unpacking:
        depth = unpacking.hear().count("/")
        unpacking.stream.patience = TRANSFER_SECONDS
        for chunk in repack(read, depth=depth, reserve=room.reserve):
            if not unpacking.stream.send(chunk):
                break
        unpacking.stream.end_input()
        unpacking.stream.patience = TREE_SECONDS
        entry = unpacking.hear_entry()
        room.used = room.claimed
        return entry
