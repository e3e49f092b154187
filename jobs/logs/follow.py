"""Following logs. One thread for each login looks for all who follow in this process.

A round is one query and one command for the sizes. If logs have grown, a second command reads each of them once.
"""

import logging
import queue
import shlex
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID

from django.db import Error as DatabaseError

from accounts.models import Account
from core.database import release_database
from jobs.files.folders import SHELL_CODE
from jobs.logs.location import LogFile
from jobs.models import Job
from jobs.states import IN_GATEWAY
from sites import connections
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

LOOK_SECONDS = 1
CATCH_UP_SECONDS = 0.05
READ_BYTES = 1 << 20
ROUND_BYTES = 16 << 20

# wc opens each file, and so gets past NFS's cache of its size.
_SIZES = """for jg_each in {files}; do [ ! -f "$jg_each" ] || printf '%s\\0' "$jg_each"; done |
wc -c --files0-from=- 2>/dev/null"""


@dataclass(eq=False)
class _Follower:
    """`news` gets the next bytes only when the last have been taken, and None at the end."""

    job_id: UUID
    source: LogFile
    offset: int
    news: queue.SimpleQueue[bytes | None] = field(default_factory=queue.SimpleQueue)


_followers: dict[tuple[int, str], set[_Follower]] = {}
_lock = threading.Lock()


def may_have_output(job: Job) -> bool:
    return bool(job.state not in IN_GATEWAY and job.account.folder and (job.scheduler_job_id or not job.is_final))


def follow(job: Job, source: LogFile, offset: int) -> Iterator[bytes]:
    """Yield a log as it grows.

    While nothing comes it yields empty chunks, at which the server notices a client that has gone.
    """
    follower = _Follower(job.pk, source, offset)
    login = (job.site_id, job.account.unix_user)
    release_database()
    with _lock:
        if login not in _followers:
            _followers[login] = set()
            threading.Thread(target=_keep_looking, args=[login], daemon=True).start()
        _followers[login].add(follower)
    try:
        while True:
            try:
                chunk = follower.news.get(timeout=LOOK_SECONDS)
            except queue.Empty:
                chunk = b""
            if chunk is None:
                return
            yield chunk
    finally:
        with _lock:
            _followers[login].remove(follower)


def _keep_looking(login: tuple[int, str]) -> None:
    while True:
        with _lock:
            if not (followers := list(_followers[login])):
                del _followers[login]
                return
        is_behind = False
        try:
            is_behind = _look([each for each in followers if each.news.empty()])
        except (SshError, DatabaseError):
            pass  # followers wait for the cluster to come back
        except Exception:
            log.exception("Following logs failed.")
        finally:
            release_database()
        time.sleep(CATCH_UP_SECONDS if is_behind else LOOK_SECONDS)


def _look(followers: list[_Follower]) -> bool:
    """Say whether more is there to be read. States are read first: what an ended job wrote is then in the sizes."""
    rows = Job.objects.select_related("account__site", "account__course").defer("tasks")
    jobs = rows.in_bulk({each.job_id for each in followers})
    by_user = defaultdict(list)
    for follower in followers:
        job = jobs.get(follower.job_id)  # a restore may have taken it away
        if job is None or job.account.standing == Account.State.CLOSED:
            follower.news.put(None)
        elif may_have_output(job):
            by_user[job.account.unix_user].append((follower, job))
        elif job.is_final:
            follower.news.put(None)
    return any([_fetch(group) for group in by_user.values()])  # noqa: C419 (every group has its turn)


def _fetch(group: list[tuple[_Follower, Job]]) -> bool:
    account = group[0][1].account
    files = {f"{job.folder}/{follower.source.name}" for follower, job in group}
    listed = connections.run(account.site, account.unix_user, {"sizes": _SIZES.format(files=shlex.join(files))})[
        "sizes"
    ]
    lines = (line.strip().partition(" ") for line in listed.text.splitlines())
    sizes = {file: int(size) for size, _, file in lines if size.isdecimal()}

    behind = []
    for follower, job in group:
        if (left := sizes.get(f"{job.folder}/{follower.source.name}", 0) - follower.offset) > 0:
            behind.append((follower, job, left))
        elif job.is_final:
            follower.news.put(None)
    if not behind:
        return False

    most = min(READ_BYTES, ROUND_BYTES // len(behind))
    # A read goes past the size just seen, up to the file's end, so that followers of one log come to share an offset.
    reads = {follower: _read_step(follower, job, most) for follower, job, _ in behind}
    answers = connections.run(account.site, account.unix_user, {code: code for code in reads.values()}, SHELL_CODE)
    for follower, job, left in behind:
        answer = answers[reads[follower]]
        if answer.status == 0 and answer.data:
            follower.offset += len(answer.data)
            follower.news.put(answer.data)
        if answer.status != 0 or (job.is_final and len(answer.data) >= left):
            follower.news.put(None)
    return any(left > most for _, _, left in behind)


def _read_step(follower: _Follower, job: Job, most: int) -> str:
    """Return the shell code for the next read. The reader is judged anew each time, as they may have left."""
    source = follower.source
    opening = source.folder(job).command("jg_open", source.name, *source.allowed_paths(job))
    return f"({opening}; jg_copy_out {follower.offset} {most})"
