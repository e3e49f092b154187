"""Waiting for a job's state to change. One thread reads the database for all who wait in this process."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import connection as database

from accounts.codes import AccountCode
from accounts.models import User
from core.fair_share import FairShare
from jobs.models import Job

LONGEST_SECONDS = 60
MAX_WAITERS = 2048  # each holds one of the web process's threads
LOOK_SECONDS = 0.1


@dataclass(eq=False)
class _Waiter:
    job_id: UUID
    state: str
    changed: threading.Event = field(default_factory=threading.Event)


_waiters: set[_Waiter] = set()
_shares = FairShare("requests with `wait`", MAX_WAITERS, AccountCode.TOO_MANY_WAITING)
_lock = threading.Lock()
_watcher: list[threading.Thread] = []


def wait_for_change(job: Job, user: User, seconds: float) -> None:
    with _shares.take(user.pk):
        _wait(_Waiter(job.pk, job.state), seconds)


def _wait(waiter: _Waiter, seconds: float) -> None:
    with _lock:
        _waiters.add(waiter)
        if not _watcher:
            _watcher.append(threading.Thread(target=_watch, daemon=True))
            _watcher[0].start()
    try:
        if not database.in_atomic_block:
            database.close()  # or a few waiters would hold all of the pool's connections
        waiter.changed.wait(min(seconds, LONGEST_SECONDS))
    finally:
        with _lock:
            _waiters.remove(waiter)


def _watch() -> None:
    while True:
        time.sleep(LOOK_SECONDS * (1 + len(_waiters) / 1000))
        with _lock:
            if not (waiters := list(_waiters)):
                _watcher.clear()
                break
        try:
            states = dict(Job.objects.filter(pk__in={each.job_id for each in waiters}).values_list("pk", "state"))
        except DatabaseError:
            with suppress(DatabaseError):
                database.close()
            continue
        for waiter in waiters:
            if states.get(waiter.job_id) != waiter.state:
                waiter.changed.set()
    database.close()
