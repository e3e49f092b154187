"""One job in one poll: what the queue leaves open about it, and storing what is found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from django.db import transaction
from django.utils import timezone

from core.validation import LARGEST
from jobs.models import Job
from jobs.retention.tombstones import read_tombstone, tasks_under
from jobs.states import GONE, Reason, State, Status, TaskStatus
from jobs.tracking.array_outcomes import decide_array_status, in_doubt
from jobs.tracking.array_tasks import counts_of, write_task_states
from jobs.tracking.outcomes import Evidence, KnownJob, decide_status, held_for_limits
from jobs.transitions import Transition, transition_all
from jobs.usage.measurements import store_measurements
from sites.profiles.model import Timeouts
from sites.schedulers.base import Scheduler
from sites.schedulers.records import JobAction, Record


@dataclass
class PolledJob:
    job: Job
    records: list[Record]  # those of the queue that have its name
    tasks: dict[int, TaskStatus]  # as of the poll before
    timeouts: Timeouts

    @property
    def is_alone(self) -> bool:
        """Return True if the job cannot have a duplicate.

        A duplicate may have come, run and gone between two polls. Only the folder shows that.
        """
        return not self.job.is_resent and all(record.id == self.job.scheduler_job_id for record in self.records)

    @property
    def is_live(self) -> bool:
        return any(record.phase.is_live for record in self.records)

    @property
    def queue_suffices(self) -> bool:
        return self.is_alone and self.is_live and not self.tasks_in_doubt

    @cached_property
    def tasks_in_doubt(self) -> dict[int, list[Record]]:
        return in_doubt(self.known, self.tasks, self.records) if self.job.tasks else {}

    @property
    def is_unlisted(self) -> bool:
        """Return True if the queue lacks the job, or one of the tasks whose outcome is unknown."""
        return not self.records or not all(self.tasks_in_doubt.values())

    @property
    def was_missing(self) -> bool:
        return bool(self.job.missing_since) or any(task.missing_since for task in self.tasks.values())

    @property
    def known(self) -> KnownJob:
        job = self.job
        return KnownJob(
            state=State(job.state),
            scheduler_job_id=job.scheduler_job_id,
            walltime_seconds=job.placement["walltime_seconds"] or LARGEST,  # a refused child has none
            tasks=job.tasks,
            renumbered=job.renumbered,
            cancel_requested=job.pending_action == JobAction.CANCEL,
            cancel_taken=job.cancel_taken,
            has_wrapper=job.parent_id is None,
            timeouts=self.timeouts,
            cancelled_tasks=frozenset(job.cancelled_tasks),
            seconds_missing=(timezone.now() - job.missing_since).total_seconds() if job.missing_since else 0,
        )

    def decide(self, found: Evidence, scheduler: Scheduler) -> tuple[Transition, dict[int, TaskStatus]]:
        job = self.job
        status = read_tombstone(found.trace.outcome)
        tasks = {}
        if status:
            tasks = tasks_under(status, job.tasks, self.tasks)
        elif job.tasks:
            status, tasks = decide_array_status(self.known, self.tasks, found, scheduler, timezone.now())
        else:
            status = decide_status(self.known, found, scheduler)
        fields: dict[str, object] = {"polled_counts": counts_of(tasks), "missing_since": None}
        if nodes := sorted({record.nodes for record in self.records if record.nodes}):
            fields["nodes"] = ",".join(nodes)[:500]
        if status is None:
            since = job.missing_since or timezone.now()
            return Transition(job, Status(State(job.state), GONE), fields | {"missing_since": since}), tasks
        if status.state is State.RUNNING:
            # An array keeps its first task's start. Grid Engine gives no time to trust: the wrapper's follows.
            known = job.started_at if job.tasks else status.started_at or job.started_at
            status = replace(status, started_at=known or status.started_at or timezone.now())
        return Transition(job, _with_gateways_reasons(job, status), fields), tasks


def _with_gateways_reasons(job: Job, status: Status) -> Status:
    """Add what the cluster cannot know: why the gateway has held or cancelled the job."""
    now = timezone.now()
    if job.awaits_admission:
        status = held_for_limits(status)
    if job.parent_id and status.task_seconds is not None and not status.started_at and not job.started_at:
        status = replace(status, started_at=now - timedelta(seconds=status.task_seconds))  # it ran between two polls
    if status.reason is Reason.CANCELLED and job.refusal:
        return replace(status, reason=Reason.CHILD_REFUSED, detail=f"The gateway cancelled it. {job.refusal}")
    if status.reason is Reason.CANCELLED and job.idle_ends_at and job.idle_ends_at <= now:
        return replace(status, reason=Reason.IDLE, detail="It was ended because it was idle and unused.")
    return status


def store_updates(evidence: Iterable[tuple[PolledJob, Evidence]], scheduler: Scheduler) -> list[Job]:
    """Store the jobs' new states in a fixed number of queries. Return the jobs that have ended."""
    moves = []
    task_states = {}
    samples = {}
    for polled, found in evidence:
        change, tasks = polled.decide(found, scheduler)
        if tasks != polled.tasks:
            task_states[polled.job] = tasks
        if change.is_news or polled.job in task_states:
            moves.append(change)
            samples[polled.job] = found.trace.samples
    if not moves:
        return []
    with transaction.atomic():
        moved = transition_all(moves)
        write_task_states({job: task_states[job] for job in moved if job in task_states})
        ended = [job for job in moved if job.is_final]
        store_measurements({job: samples[job] for job in ended})
    return ended
