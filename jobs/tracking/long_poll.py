"""Waiting for a job's state to change. One thread reads the database for all who wait in this process."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.db import Error as DatabaseError
from django.db.models import QuerySet

from accounts.codes import AccountCode
from accounts.models import User
from core import wakeups
from core.database import release_database
from core.fair_share import FairShare
from core.prepared_queries import fetch
from jobs.models import Job

LONGEST_SECONDS = 60
MAX_WAITERS = 2048  # each holds one of the web process's threads
LOOK_SECONDS = 1  # in case a wakeup got lost
LINGER_SECONDS = 5  # the thread stays for the next waiter
PAUSE_FOR_EACH_WAITER = 0.0002  # a look's cost grows with their number, and must leave time for requests


@dataclass(eq=False)
class _Waiter:
    job_id: UUID
    states: Collection[str]
    changed: threading.Event = field(default_factory=threading.Event)


_waiters: set[_Waiter] = set()
_shares = FairShare("requests with `wait`", MAX_WAITERS, AccountCode.TOO_MANY_WAITING)
_lock = threading.Lock()
_watcher: list[threading.Thread] = []


def wait_while(job: Job, states: Collection[str], user: User, seconds: float) -> None:
    """Return once the job is in none of these states, or the time is over."""
    with _shares.take(user.pk):
        _wait(_Waiter(job.pk, states), seconds)


def _wait(waiter: _Waiter, seconds: float) -> None:
    with _lock:
        _waiters.add(waiter)
        if not _watcher:
            _watcher.append(threading.Thread(target=_watch, daemon=True))
            _watcher[0].start()
    try:
        _look([waiter])  # the wakeup may have come since the job was read
        waiter.changed.wait(min(seconds, LONGEST_SECONDS))
    finally:
        with _lock:
            _waiters.remove(waiter)


def _look(waiters: list[_Waiter]) -> None:
    try:
        states = dict(fetch(_states_of, list({each.job_id for each in waiters})))
    finally:
        release_database()  # or a few waiters would hold all of the pool's connections
    for waiter in waiters:
        if states.get(waiter.job_id) not in waiter.states:
            waiter.changed.set()


def _states_of(job_ids: list[UUID]) -> QuerySet[Job, tuple[UUID, str]]:
    return Job.objects.filter(pk__in=job_ids).values_list("pk", "state")


def _watch() -> None:
    while True:
        with suppress(DatabaseError, OSError), wakeups.listening(wakeups.JOB_STATES) as wait:
            return _serve_waiters(wait)
        with suppress(DatabaseError):  # as on a full disk, which has no room for a pipe
            return _serve_waiters(time.sleep)
        time.sleep(LOOK_SECONDS)


def _serve_waiters(wait: wakeups.Wait) -> None:
    needed_at = time.monotonic()
    while True:
        with _lock:
            if waiters := list(_waiters):
                needed_at = time.monotonic()
            elif time.monotonic() > needed_at + LINGER_SECONDS:
                _watcher.clear()
                return
        if waiters:
            _look(waiters)
            time.sleep(PAUSE_FOR_EACH_WAITER * len(waiters))
        wait(LOOK_SECONDS)
