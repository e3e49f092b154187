"""Where each task of an array stands, and from that the array. Pure functions.

A task's outcome is kept from poll to poll: the queue forgets it long before a large array has ended.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from jobs.states import GONE, OPEN, Reason, State, Status, TaskStatus
from jobs.tracking.outcomes import Evidence, KnownJob, clues_in, id_to_follow, live_status, outcome, records_of
from sites.job_folder.trace import Run
from sites.schedulers.base import Scheduler
from sites.schedulers.records import Record, by_task

_UNSEEN = TaskStatus(State.QUEUED, "The scheduler has taken it.")


def in_doubt(job: KnownJob, known: Mapping[int, TaskStatus], queue: list[Record]) -> dict[int, list[Record]]:
    """Return the tasks that neither wait nor run, and whose outcome is not known yet, with their queue records."""
    return {
        task: records
        for task, records in by_task(queue, job.tasks, renumbered=job.renumbered).items()
        if known.get(task, _UNSEEN).state in OPEN and not any(record.phase.is_live for record in records)
    }


def decide_array_status(
    job: KnownJob, known: Mapping[int, TaskStatus], found: Evidence, scheduler: Scheduler, now: datetime
) -> tuple[Status | None, dict[int, TaskStatus]]:
    """Decide the status of an array, or None if it is too early to say, and of each task.

    `known` is from the poll before.
    """
    if (job_id := id_to_follow(job, found)) != job.scheduler_job_id:
        job = replace(job, scheduler_job_id=job_id)
        known = {}
    queue = [record for record in found.queue if record.id == job_id]
    listed, recorded = (
        by_task(records, job.tasks, renumbered=job.renumbered) for records in (queue, records_of(job, found))
    )
    clues = clues_in(found, scheduler, logged=None)  # the tasks share the scheduler's log
    tasks = {}
    for task in job.tasks:
        before = known.get(task, _UNSEEN)
        run = found.trace.runs.get(task, Run())
        if live := live_status(listed[task], before.state if before.state in OPEN else State.QUEUED):
            tasks[task] = _live(live, before, now)
        elif before.state not in OPEN:
            tasks[task] = before
        else:
            since = min(before.missing_since or now, now)  # the clock may have been set back
            own = replace(job, seconds_missing=max(job.seconds_missing, (now - since).total_seconds()))
            if task in job.cancelled_tasks:
                own = replace(own, cancel_requested=True, cancel_taken=True)
            # A record without tasks is of those that still waited.
            records = [record for record in recorded[task] if record.tasks or not run.is_clean]
            if status := outcome(own, records, run, clues, found):
                tasks[task] = _ended(status, before, since, job.walltime_seconds)
            else:
                tasks[task] = replace(before, detail=GONE, reason=None, missing_since=since)
    if status := live_status(queue, job.state):
        return status, tasks
    if any(each.state in OPEN for each in tasks.values()):
        return None, tasks
    return replace(_of_all(tasks, job.cancel_requested), scheduler_job_id=job_id), tasks


def _live(status: Status, before: TaskStatus, now: datetime) -> TaskStatus:
    if status.state is not State.RUNNING:
        return TaskStatus(status.state, status.detail, status.reason)
    # Grid Engine gives no time that can be trusted. The wrapper's follows at the end.
    known = before.started_at if before.state is State.RUNNING else None
    return TaskStatus(status.state, status.detail, status.reason, started_at=status.started_at or known or now)


def _ended(status: Status, before: TaskStatus, missing_since: datetime, walltime_seconds: int) -> TaskStatus:
    """Make an ended task's status.

    A task that was killed leaves no time of its end, and has used its GPUs all the same.
    """
    started_at = status.started_at or before.started_at
    if not started_at and status.task_seconds:
        started_at = missing_since - timedelta(seconds=status.task_seconds)
    latest = min(missing_since, started_at + timedelta(seconds=walltime_seconds)) if started_at else missing_since
    return TaskStatus(
        status.state, status.detail, status.reason, status.exit_code, started_at, status.ended_at or latest
    )


def _of_all(statuses: Mapping[int, Status], is_cancelled: bool) -> Status:
    def rank(task: int) -> int:
        status = statuses[task]
        order = [State.FAILED, State.LOST, State.CANCELLED, State.COMPLETED]
        return -1 if is_cancelled and status.reason is Reason.CANCELLED else order.index(status.state)

    task = min(statuses, key=rank)
    bad = sum(status.state is not State.COMPLETED for status in statuses.values())
    detail = f"{bad} of {len(statuses)} tasks did not complete. Task {task}: {statuses[task].detail}"
    runs = [each.ended_at - each.started_at for each in statuses.values() if each.started_at and each.ended_at]
    return replace(
        statuses[task],
        task_seconds=sum(run.total_seconds() for run in runs),
        detail=detail if bad else f"All {len(statuses)} tasks completed.",
        started_at=min(filter(None, (status.started_at for status in statuses.values())), default=None),
        ended_at=max(filter(None, (status.ended_at for status in statuses.values())), default=None),
    )
