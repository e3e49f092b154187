"""Submitting jobs, steering them and waiting for them."""

import math
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, Unpack

from jobgate_client.errors import JobgateError, StillRunning
from jobgate_client.logs import LogReader, Stream
from jobgate_client.models import AppLink, AppSpec, Cancels, Job, JobSpec, JobUsage, SentJob, Task, Verdict
from jobgate_client.transport import Page, Transport

FINAL = ("completed", "failed", "cancelled", "lost")
UNFINISHED = ("awaiting_approval", "accepted", "submitting", "queued", "held", "running")
LONGEST_WAIT = 25  # seconds: under the idle limit of most proxies

JobOrId: TypeAlias = Job | str


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def has_ended(job: Job) -> bool:
    """Return True if the job has ended. A final state that is newer than this client shows in `ended_at`."""
    return job.state in FINAL or (job.state not in UNFINISHED and job.ended_at is not None)


def _path(job: JobOrId) -> str:
    job_id = job.id if isinstance(job, Job) else job.strip().lower()
    if not is_id(job_id):
        raise JobgateError(f"{job_id!r} is not a job's whole id.")
    return f"/jobs/{job_id}"


def _keyed(key: str | None) -> dict[str, bytes]:
    """Make the idempotency header.

    All attempts share it, so that a request whose answer was lost makes no second job.
    """
    # An empty one, as from a variable that is not set, must not pass for none: each start would make a new job.
    if key is not None and not (key.strip() and key.isprintable()):
        raise JobgateError("An idempotency key is one line of text, and not empty.")
    return {"Idempotency-Key": (key or str(uuid.uuid4())).strip().encode()}


class Jobs:
    def __init__(self, transport: Transport, account_id: Callable[[str | None], str | None]) -> None:
        self._transport = transport
        self._account_id = account_id

    def check(self, **spec: Unpack[JobSpec]) -> Verdict:
        return self._transport.ask(Verdict, "POST", "/jobs/check", json=self._on_account(spec))

    def submit(self, *, key: str | None = None, **spec: Unpack[JobSpec]) -> Job:
        """Submit a job. With a `key` of your own, a program that is started again gets the same job."""
        return self._transport.ask(Job, "POST", "/jobs", json=self._on_account(spec), headers=_keyed(key))

    def submit_all(self, specs: Sequence[JobSpec], *, key: str | None = None) -> list[Job]:
        """Submit up to 1,000 jobs, all or none. In `depends_on` and `after`, a number is the index of another one."""
        ids = {name: self._account_id(name) for name in {spec.get("account") for spec in specs}}
        body = {"jobs": [{**spec, "account": ids[spec.get("account")]} for spec in specs]}
        return self._transport.ask(Page[Job], "POST", "/jobs/bulk", json=body, headers=_keyed(key)).results

    def start_app(self, *, key: str | None = None, **spec: Unpack[AppSpec]) -> Job:
        """Start an app of the site, such as `jupyter`, as a job."""
        body = {**spec, "account": self._account_id(spec.get("account"))}
        return self._transport.ask(Job, "POST", "/apps", json=body, headers=_keyed(key))

    def app_link(self, job: JobOrId) -> AppLink:
        return self._transport.ask(AppLink, "POST", f"{_path(job)}/open")

    def resubmit(self, job: JobOrId, *, key: str | None = None, **changes: Any) -> Job:
        """Submit a job again. `changes` are any fields of a job, `only_failed` and `replace`.

        An unfinished job is refused, unless `replace=True` cancels it and moves its dependents to the new one.
        """
        return self._transport.ask(Job, "POST", f"{_path(job)}/resubmit", json=changes, headers=_keyed(key))

    def get(self, job: JobOrId) -> Job:
        return self._transport.ask(Job, "GET", _path(job))

    def search(self, **filters: str | int | Sequence[str] | None) -> Iterator[Job]:
        """List jobs, newest first. The filters are those of `GET /jobs`, such as `state`, `name` and `label`."""
        return self._transport.pages(Page[Job], "/jobs", **filters)

    def request(self, job: JobOrId) -> SentJob:
        return self._transport.ask(SentJob, "GET", f"{_path(job)}/request")

    def tasks(self, job: JobOrId, *, state: Sequence[str] = ()) -> Iterator[Task]:
        return self._transport.pages(Page[Task], f"{_path(job)}/tasks", state=list(state), limit=1000)

    def usage(self, job: JobOrId) -> JobUsage:
        return self._transport.ask(JobUsage, "GET", f"{_path(job)}/usage")

    def cancel(self, job: JobOrId, *, descendants: bool = True, tasks: Sequence[int] | None = None) -> Job:
        """Cancel a job with those that it has submitted, or only some of an array's tasks."""
        body = {"descendants": descendants, "tasks": tasks}
        return self._transport.ask(Job, "POST", f"{_path(job)}/cancel", json=body)

    def update(self, job: JobOrId, *, walltime: str | None = None, name: str | None = None) -> Job:
        """Change a waiting job, which keeps its place in the queue."""
        return self._transport.ask(Job, "POST", f"{_path(job)}/update", json={"walltime": walltime, "name": name})

    def cancel_all(self, **filters: str | Sequence[str] | None) -> Cancels:
        """Cancel your own jobs that match filters as for `search`."""
        return self._transport.ask(Cancels, "POST", "/jobs/cancel", params=filters)

    def hold(self, job: JobOrId) -> Job:
        return self._transport.ask(Job, "POST", f"{_path(job)}/hold")

    def release(self, job: JobOrId) -> Job:
        return self._transport.ask(Job, "POST", f"{_path(job)}/release")

    def watch(self, job: JobOrId, *, timeout: float = math.inf) -> Iterator[Job]:
        """Yield the job now, at each change of state, and every so often between, until it has ended."""
        deadline = time.monotonic() + timeout
        now = self.get(job)
        yield now
        while not has_ended(now):
            if (left := deadline - time.monotonic()) <= 0:
                raise StillRunning(f"Job {now.id} is still {now.state}.")
            now = self.wait_for_change(now, min(left, LONGEST_WAIT))
            yield now

    def wait(self, job: JobOrId, *, timeout: float = math.inf) -> Job:
        """Return the job once it has ended, whether well or not."""
        return next(filter(has_ended, self.watch(job, timeout=timeout)))

    def log(self, job: JobOrId, stream: Stream = "stdout", *, task: int | None = None, tail: int | None = None) -> str:
        """Return the output so far, as text."""
        pieces = self.output(job, [stream], task=task, tail=tail)
        return b"".join(piece for _stream, piece in pieces).decode(errors="replace")

    def output(
        self,
        job: JobOrId,
        streams: Iterable[Stream] = ("stdout", "stderr"),
        *,
        task: int | None = None,
        tail: int | None = None,
        follow: bool = False,
        on_state: Callable[[Job], None] = lambda job: None,
    ) -> Iterator[tuple[Stream, bytes]]:
        """Yield each byte of the output once, in pieces. With `follow`, go on until the job has ended.

        It polls, since two open streams for each person would soon use up the site's cap on transfers.
        """
        streams = list(streams)
        if len(streams) > 1 and (job if isinstance(job, Job) else self.get(job)).joined_output:
            streams = ["stdout"]  # the other would give the same again
        readers = [LogReader(self._transport, f"{_path(job)}/logs", stream, task, tail) for stream in streams]
        now = self.get(job) if follow else None
        pause = 0.0
        while True:
            if now and not has_ended(now):
                on_state(now)
            for reader in readers:
                for piece in reader.read():
                    pause = 0
                    yield reader.stream, piece
            if now is None or has_ended(now):
                return
            pause = min(pause + 0.25, 5)
            now = self.wait_for_change(now, pause if now.state == "running" else LONGEST_WAIT)

    def wait_for_change(self, job: Job, seconds: float) -> Job:
        """Return the job once its state is another, or after that time."""
        params = {"wait": round(seconds, 3), "state": job.state}
        return self._transport.ask(Job, "GET", _path(job), params=params, timeout=seconds + 60)

    def _on_account(self, spec: JobSpec) -> JobSpec:
        return {**spec, "account": self._account_id(spec.get("account"))}
