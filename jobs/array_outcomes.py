"""Where each task of an array stands, and from that the array. Pure functions.

A task's outcome is kept from poll to poll: the queue forgets it long before a large array has ended.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from jobs.endings import Expectation
from jobs.outcomes import Findings, clues_in, id_to_follow, live_report, outcome, records_of
from jobs.states import GONE, OPEN, Reason, Report, State, TaskReport
from sites.folder.trace import Run
from sites.schedulers.interface import Record, Scheduler, by_task

_UNSEEN = TaskReport(State.QUEUED, "The scheduler has taken it.")


def in_doubt(job: Expectation, known: Mapping[int, TaskReport], queue: list[Record]) -> dict[int, list[Record]]:
    """The tasks that neither wait nor run, and whose outcome is not known yet, with what the queue says of them."""
    return {
        task: records
        for task, records in by_task(queue, job.tasks, renumbered=job.renumbered).items()
        if known.get(task, _UNSEEN).state in OPEN and not any(record.phase.is_live for record in records)
    }


def judge_array(
    job: Expectation, known: Mapping[int, TaskReport], found: Findings, scheduler: Scheduler, now: datetime
) -> tuple[Report | None, dict[int, TaskReport]]:
    """The array's report, or None if it is too early to say, and each task's. `known` is from the poll before."""
    if (job_id := id_to_follow(job, found)) != job.scheduler_job_id:
        job, known = replace(job, scheduler_job_id=job_id), {}
    queue = [record for record in found.queue if record.id == job_id]
    listed, recorded = (
        by_task(records, job.tasks, renumbered=job.renumbered) for records in (queue, records_of(job, found))
    )
    clues = clues_in(found, scheduler, logged=None)  # the tasks share the scheduler's log
    tasks = {}
    for task in job.tasks:
        before, run = known.get(task, _UNSEEN), found.trace.runs.get(task, Run())
        if live := live_report(listed[task], before.state if before.state in OPEN else State.QUEUED):
            tasks[task] = _live(live, before, now)
        elif before.state not in OPEN:
            tasks[task] = before
        else:
            since = min(before.missing_since or now, now)  # the clock may have been set back
            own = replace(job, seconds_missing=max(job.seconds_missing, (now - since).total_seconds()))
            # A record without tasks is of those that still waited.
            records = [record for record in recorded[task] if record.tasks or not run.is_clean]
            if report := outcome(own, records, run, clues, found):
                tasks[task] = _ended(report, before, since, job.walltime_seconds)
            else:
                tasks[task] = replace(before, detail=GONE, reason=None, missing_since=since)
    if report := live_report(queue, job.state):
        return report, tasks
    if any(each.state in OPEN for each in tasks.values()):
        return None, tasks
    return replace(_of_all(tasks), scheduler_job_id=job_id), tasks


def _live(report: Report, before: TaskReport, now: datetime) -> TaskReport:
    if report.state is not State.RUNNING:
        return TaskReport(report.state, report.detail, report.reason)
    # Grid Engine gives no time that can be trusted. The wrapper's follows at the end.
    known = before.started_at if before.state is State.RUNNING else None
    return TaskReport(report.state, report.detail, report.reason, started_at=report.started_at or known or now)


def _ended(report: Report, before: TaskReport, missing_since: datetime, walltime_seconds: int) -> TaskReport:
    """A task that was killed leaves no time of its end, and has used its GPUs all the same."""
    started_at = report.started_at or before.started_at
    if not started_at and report.task_seconds:
        started_at = missing_since - timedelta(seconds=report.task_seconds)
    latest = min(missing_since, started_at + timedelta(seconds=walltime_seconds)) if started_at else missing_since
    return TaskReport(
        report.state, report.detail, report.reason, report.exit_code, started_at, report.ended_at or latest
    )


def _of_all(reports: Mapping[int, Report]) -> Report:
    def rank(task: int) -> int:
        report = reports[task]
        order = [State.FAILED, State.LOST, State.CANCELLED, State.COMPLETED]
        return -1 if report.reason is Reason.CANCELLED else order.index(report.state)

    task = min(reports, key=rank)
    bad = sum(report.state is not State.COMPLETED for report in reports.values())
    detail = f"{bad} of {len(reports)} tasks did not complete. Task {task}: {reports[task].detail}"
    runs = [each.ended_at - each.started_at for each in reports.values() if each.started_at and each.ended_at]
    return replace(
        reports[task],
        task_seconds=sum(run.total_seconds() for run in runs),
        detail=detail if bad else f"All {len(reports)} tasks completed.",
        started_at=min(filter(None, (report.started_at for report in reports.values())), default=None),
        ended_at=max(filter(None, (report.ended_at for report in reports.values())), default=None),
    )
