"""Reading a job's output from the cluster."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from accounts.grants.lifecycle import require_readable
from accounts.models import User
from core.errors import Refusal
from jobs.codes import FileCode
from jobs.files.browse import Chunks, OpenFile, open_file, started
from jobs.files.limits import FOLLOWERS
from jobs.logs.follow import follow, may_have_output
from jobs.logs.location import LogFile, log_file
from jobs.models import Job
from jobs.retention.prune import require_folder
from sites.ssh.framing import DEADLINE_SECONDS

MAX_TAIL_BYTES = 16 << 20  # a progress bar is one endless line
QUOTED_BYTES = 16 << 10


@dataclass
class Log:
    """`end` is None if it is followed. `chunks` must be read to its end, or closed."""

    start: int
    end: int | None
    is_complete: bool
    chunks: Chunks


def read_log(
    job: Job,
    *,
    reader: User,
    stream: str = "stdout",
    task: int | None = None,
    offset: int = 0,
    tail: int | None = None,
    tail_bytes: int = MAX_TAIL_BYTES,
    keep_following: bool = False,
) -> Log:
    """Read a log from `offset`, or else its last `tail` lines, of which at most `tail_bytes` are taken."""
    source = log_file(job, stream, task, reader)
    require_readable(job.account)
    require_folder(job)
    is_followed = keep_following and not job.is_final
    start = end = offset

    def chunks() -> Chunks:
        nonlocal start, end
        with ExitStack() as held:
            if is_followed:
                held.enter_context(FOLLOWERS.take(job.account, reader))
            # Followers are few enough to queue, so a whole class can start watching at once.
            with _opened(job, source, reader, DEADLINE_SECONDS if is_followed else 0) as file:
                if file:
                    start = offset if tail is None else _start_of_tail(file, tail, tail_bytes)
                    end = max(start, file.entry.size)
                yield b""
                if file:
                    yield from file.read(start, end)
            if is_followed:
                yield from follow(job, source, end)

    flowing = started(chunks())
    return Log(start, None if is_followed else end, job.is_final, flowing)


def last_lines(job: Job, count: int, *, stream: str = "stdout", task: int | None = None) -> str:
    """Read a log's last lines for a mail to the job's owner.

    It asks the cluster, so call it outside a transaction, and expect a Refusal.
    """
    log = read_log(job, reader=job.owner, stream=stream, task=task, tail=count, tail_bytes=QUOTED_BYTES)
    return b"".join(log.chunks).decode(errors="replace")


def last_bytes(
    job: Job, most: int, *, reader: User, stream: str, task: int | None, after: int = 0, before: int | None = None
) -> tuple[int, bytes]:
    """Return the end of the log's part from `after` up to `before`, and the offset at which that starts.

    An offset below `after` means that the log has been emptied since.
    """
    source = log_file(job, stream, task, reader)
    require_readable(job.account)
    require_folder(job)
    with _opened(job, source, reader, 0) as file:
        size = file.entry.size if file else 0
        end = size if before is None else min(before, size)
        start = max(after if after <= size else 0, end - most)
        return start, b"".join(file.read(start, end)) if file else b""


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)


def as_on_a_terminal(text: str) -> str:
    """Remove colour codes, and keep only the last state of each progress bar."""
    lines = without_colours(text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


@contextmanager
def _opened(job: Job, source: LogFile, reader: User, wait_seconds: float) -> Iterator[OpenFile | None]:
    with ExitStack() as held:
        file = None
        try:
            if may_have_output(job):
                place = source.folder(job)
                allowed = source.allowed_paths(job)
                file = held.enter_context(open_file(place, source.name, wait_seconds, only=allowed))
        except Refusal as refusal:
            if refusal.problems[0].code not in (FileCode.FILE_NOT_FOUND, FileCode.WRONG_FILE_KIND):
                raise
        yield file


def _start_of_tail(file: OpenFile, lines: int, most: int) -> int:
    size = file.entry.size
    if not lines:
        return size
    first = max(0, size - most)
    end = size - 1  # a line end at the very end starts no line
    block = 16 << 10
    while lines <= end - first:
        start = max(first, end - block)
        data = b"".join(file.read(start, end, is_last=False))
        if (found := data.count(b"\n")) >= lines:
            return start + len(data.rsplit(b"\n", lines)[0]) + 1
        lines = lines - found
        end = start
        block = min(block * 4, 1 << 20)
    return first
