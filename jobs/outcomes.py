"""What the queue, the accounting and the job's folder together say of a job. Pure functions.

The scheduler's verdict outranks the wrapper's, and a missing job is never taken for a success.
"""

from dataclasses import dataclass, field, replace

from jobs.endings import Clues, Expectation, ending
from jobs.states import Reason, Report, State
from sites.folder.samples import GpuError
from sites.folder.trace import Run, Trace
from sites.schedulers.interface import Phase, Record, Scheduler

_GPU_ERRORS = {
    GpuError.MEMORY: "Its log says that a GPU ran out of memory.",
    GpuError.NO_KERNEL: "Its log says that the program was not built for the GPU that it got.",
}


@dataclass(frozen=True)
class Findings:
    queue: list[Record]
    history: list[Record] = field(default_factory=list)
    history_error: str = ""
    trace: Trace = field(default_factory=Trace)

    @property
    def scheduler_job_id(self) -> str | None:
        """None if nothing shows that the scheduler has had the job."""
        ids = [self.trace.claim, *(record.id for record in [*self.queue, *self.history])]
        return next(filter(None, ids), None)


def live_report(records: list[Record], state: State) -> Report | None:
    """For the records of one scheduler id. None if nothing of it is waiting or running."""
    live = {record.phase: record for record in records if record.phase.is_live}
    if record := live.get(Phase.RUNNING):
        starts = [each.started_at for each in records if each.started_at and each.phase is Phase.RUNNING]
        detail = "It is running." if record.raw.upper() in ("RUNNING", "R") else f"It is running ({record.raw})."
        return Report(State.RUNNING, detail, started_at=min(starts, default=None), scheduler_job_id=record.id)
    if record := live.get(Phase.UNKNOWN):
        detail = f"The scheduler lists it as {record.raw!r}, which jobgate does not know."
        return Report(state, detail, Reason.UNKNOWN_STATE, scheduler_job_id=record.id)
    if record := live.get(Phase.WAITING) or live.get(Phase.HELD):
        return replace(_waiting(record), scheduler_job_id=record.id)
    return None


def _waiting(record: Record) -> Report:
    if record.phase is Phase.HELD:
        return Report(State.HELD, record.why or f"It is on hold ({record.raw}).")
    if record.hopeless:
        detail = f"{record.why} This will not clear by itself: cancel the job, and tell the administrators."
        return Report(State.QUEUED, detail, Reason.CANNOT_START)
    estimate = f" The scheduler expects to start it at {record.started_at:%F %H:%M} UTC." if record.started_at else ""
    if record.restarts:
        detail = f"The scheduler stopped it and will start it anew. {record.why}{estimate}"
        return Report(State.QUEUED, detail, Reason.REQUEUED)
    return Report(State.QUEUED, record.why + estimate)


def judge(job: Expectation, found: Findings, scheduler: Scheduler) -> Report | None:
    """For a job that is no array. None means that it is too early to say."""
    job = replace(job, scheduler_job_id=id_to_follow(job, found))
    if report := live_report([record for record in found.queue if record.id == job.scheduler_job_id], job.state):
        return report
    run, clues = found.trace.runs.get(None, Run()), clues_in(found, scheduler, _logged(found.trace, scheduler))
    report = outcome(job, records_of(job, found), run, clues, found)
    return report and replace(explained(report, found.trace), scheduler_job_id=job.scheduler_job_id)


def explained(report: Report, trace: Trace) -> Report:
    """An exit status says little, and `detail` is what mail and `jg` show."""
    errors = trace.samples.errors if report.reason is Reason.EXIT_CODE else {}
    return replace(report, detail=" ".join([report.detail, *(_GPU_ERRORS[error] for error in errors)]))


def records_of(job: Expectation, found: Findings) -> list[Record]:
    """The queue is fresher than the accounting, and a later record than an earlier one."""
    return [record for record in [*found.queue, *reversed(found.history)] if record.id == job.scheduler_job_id]


def clues_in(found: Findings, scheduler: Scheduler, logged: Phase | None) -> Clues:
    trace = found.trace
    return Clues(
        logged,
        claimed=bool(trace.claim),
        sealed=trace.sealed,
        leaves_no_record=not scheduler.lists_ended_jobs,
        obstacle=trace.obstacle,
        may_be_duplicate=not trace.claim and _submissions_differ(found),
    )


def _submissions_differ(found: Findings) -> bool:
    """A duplicate that loses the claim exits with 0. One that was removed from the queue has no exit status."""
    ran = [record for record in [*found.queue, *found.history] if record.phase is not Phase.CANCELLED]
    return len({record.id for record in ran}) > 1 and len({(record.phase, record.exit_code) for record in ran}) > 1


def outcome(job: Expectation, records: list[Record], run: Run, clues: Clues, found: Findings) -> Report | None:
    """Of a job or a task that is neither waiting nor running."""
    report = ending(job, next((each for each in records if not _predates(each, run)), None), run, clues)
    return report or (_lost(job.scheduler_job_id, records, found, run) if job.is_overdue else None)


def _logged(trace: Trace, scheduler: Scheduler) -> Phase | None:
    run = trace.runs.get(None, Run())
    # The log also holds what ended an earlier start.
    return None if run.is_clean and run.starts > 1 else scheduler.read_log(trace.log)


def _predates(record: Record, run: Run) -> bool:
    """After a requeue, accounting goes on showing how the start before ended."""
    return bool(run.starts > 1 and record.ended_at and run.started_at and record.ended_at < run.started_at)


def id_to_follow(job: Expectation, found: Findings) -> str:
    """The job that holds the claim is the one that runs. While the claim is free, any duplicate may yet take it."""
    if found.trace.claim:
        return found.trace.claim
    live = [record.id for record in found.queue if record.phase.is_live]
    return live[0] if live and job.scheduler_job_id not in live else job.scheduler_job_id


def _lost(job_id: str, records: list[Record], found: Findings, run: Run) -> Report:
    if records:
        scheduler = f"The scheduler's latest record of job {job_id} says “{records[0].raw}”,"
        if not found.trace.claim and _submissions_differ(found):
            scheduler += " but it was submitted more than once, the records differ,"
    else:
        accounting = f"cannot be read ({found.history_error})" if found.history_error else "shows no record of it"
        scheduler = f"The scheduler's queue does not show job {job_id}, the accounting {accounting},"
    folder = found.trace.obstacle or ("shows its start but no end" if run.starts else "does not show that it started")
    detail = f"How it ended is not known. {scheduler} and the job's folder {folder}. An administrator can settle it."
    return Report(State.LOST, detail, Reason.NO_TRACE, started_at=run.started_at)
