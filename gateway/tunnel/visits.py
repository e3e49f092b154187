"""Someone's connections into a job, and closing them once that person may no longer be there."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Coroutine
from typing import Any, TypeVar
from uuid import UUID

from django.db import Error as DatabaseError

from core.errors import Problem, Refusal, Unavailable
from gateway.tunnel.database import query
from jobs.codes import JobCode
from jobs.interactive.access import Credential, job_to_enter, record_connection
from jobs.interactive.idle import record_use
from jobs.models import Job

log = logging.getLogger(__name__)

CHECK_SECONDS = 4
LINGER_SECONDS = 60  # an app's requests within this time of each other are one visit, and one event
MOST_CONNECTIONS = 256  # of one person, in one process

Result = TypeVar("Result")

_visits: dict[tuple[Credential, UUID], "Visit"] = {}
_connections: Counter[int] = Counter()


class Visit:
    def __init__(self, credential: Credential, job: Job) -> None:
        self.credential = credential
        self.job = job
        self._is_used = False  # by a person, since the last check
        self.has_opened_app = False
        self._open: set[asyncio.Task[Any]] = set()
        self._left_at = time.monotonic()
        self._refusal: Refusal | None = None
        self._watcher = asyncio.create_task(self._watch())

    def note_use(self) -> None:
        self._is_used = True

    async def record(self, to: str, address: str) -> None:
        await query(record_connection, self.job, to, address)

    async def run(self, connection: Coroutine[Any, Any, Result]) -> Result:
        """Run a connection. Raise Refusal if the person has too many, or is shut out meanwhile."""
        person = self.credential.user_id
        if self._refusal or _connections[person] >= MOST_CONNECTIONS:
            connection.close()
            detail = f"You have {MOST_CONNECTIONS} connections into jobs."
            raise self._refusal or Unavailable(Problem(JobCode.TOO_MANY_CONNECTIONS, detail, "Close some."))
        _connections[person] += 1
        self._open.add(task := asyncio.create_task(connection))
        try:
            return await task
        except asyncio.CancelledError:
            if self._refusal:
                raise self._refusal from None
            raise
        finally:
            _connections[person] -= 1
            self._open.remove(task)
            self._left_at = time.monotonic()

    async def _watch(self) -> None:
        while not self._refusal and (self._open or time.monotonic() - self._left_at < LINGER_SECONDS):
            await asyncio.sleep(CHECK_SECONDS)
            try:
                self.job = await query(job_to_enter, self.credential, self.job.pk)
                if self._is_used and self.job.app:
                    self._is_used = False
                    await query(record_use, self.job.pk)
            except Refusal as refusal:
                self._refusal = refusal
            except DatabaseError as error:  # nothing can have been revoked meanwhile
                log.warning("Cannot check a connection: %s", error, extra={"job_id": self.job.pk})
        del _visits[self.credential, self.job.pk]
        for task in self._open:
            task.cancel()


async def visit_of(credential: Credential, job_id: UUID, *, check_now: bool) -> Visit:
    """Return the visit, or raise Refusal. Without `check_now`, a check of the last seconds suffices."""
    key = credential, job_id
    if check_now or key not in _visits:
        job = await query(job_to_enter, credential, job_id)
        if key not in _visits:
            _visits[key] = Visit(credential, job)
    return _visits[key]
