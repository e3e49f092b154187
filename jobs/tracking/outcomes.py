"""How one job, or one task of an array, ended. Pure functions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from jobs.states import Reason, State, Status
from sites.job_folder.samples import GpuError
from sites.job_folder.trace import Run, Trace
from sites.profiles.model import Timeouts
from sites.schedulers.base import Scheduler
from sites.schedulers.records import Phase, Record

_VERDICTS = {
    Phase.TIMEOUT: (Reason.TIMEOUT, "It reached its time limit. Ask for a longer walltime, or save checkpoints."),
    Phase.OUT_OF_MEMORY: (Reason.OUT_OF_MEMORY, "It ran out of main memory. Ask for more."),
    Phase.NODE_FAILURE: (Reason.NODE_FAILURE, "Its node failed. Send it again."),
    Phase.PREEMPTED: (Reason.PREEMPTED, "The scheduler ended it in favour of another job. Send it again."),
}


@dataclass(frozen=True)
class KnownJob:
    """What the gateway knows of the job before it looks."""

    state: State
    scheduler_job_id: str
    walltime_seconds: int
    tasks: Sequence[int] = ()
    renumbered: bool = False
    cancel_requested: bool = False
    cancel_taken: bool = False
    seconds_missing: float = 0
    has_wrapper: bool = True
    cancelled_tasks: Collection[int] = ()
    timeouts: Timeouts = field(default_factory=Timeouts)

    @property
    def accounting_is_due(self) -> bool:
        return self.seconds_missing >= self.timeouts.accounting_lag

    @property
    def is_overdue(self) -> bool:
        return self.seconds_missing >= max(self.timeouts.lost_after, self.timeouts.accounting_lag)


@dataclass(frozen=True)
class Clues:
    """What is known of the job as a whole."""

    logged: Phase | None  # what the scheduler wrote into its output
    has_run_lock: bool  # a wrapper has started
    sealed: bool  # none has, and none can
    leaves_no_record: bool  # on this scheduler, deleting a waiting job is the one way to vanish
    obstacle: str = ""  # why the folder tells nothing
    never_seen_running: bool = False  # said of a job without a wrapper, where the accounting can be read
    may_be_duplicate: bool = False  # the records of several submissions differ, and no run lock says which one ran


def _ending(job: KnownJob, record: Record | None, run: Run, clues: Clues) -> Status | None:
    """Decide how a job ended, or return None if nothing says."""
    if record and not record.phase.is_live:
        status = _by_record(job, record, run, clues)
    elif record and not job.accounting_is_due and not job.cancel_taken:
        return None  # there is accounting, and it has not caught up
    else:
        status = _without_record(job, run, clues)
    if status is None:
        return None
    again = f" The scheduler started it {run.starts} times." if run.starts > 1 else ""
    ended_at = run.ended_at or (record.ended_at if record else None)
    status = replace(status, detail=status.detail + again, started_at=run.started_at, ended_at=ended_at)
    if record and not run.starts and status.state is not State.CANCELLED and status.reason is not Reason.START_FAILED:
        # It has used its GPUs, though the folder does not show it.
        return replace(status, started_at=record.started_at, task_seconds=record.seconds_run)
    return status


def _by_record(job: KnownJob, record: Record, run: Run, clues: Clues) -> Status | None:
    phase = _refined(job, record, run, clues)
    if phase is Phase.NEVER_STARTED:
        return _never_ran(job, f" The scheduler says: {record.raw}.")
    if phase is not Phase.EXITED:
        return _by_phase(job, phase, run)
    if run.exit_code is not None:
        return _by_exit(run.exit_code, run.failed_at)
    if record.phase is Phase.NEVER_STARTED and job.accounting_is_due:
        return Status(State.FAILED, f"The scheduler ended it, and says: {record.raw}.", Reason.SCHEDULER_FAILURE)
    if not job.has_wrapper:
        return None if record.exit_code is None else _by_exit(record.exit_code)
    # On a full disk neither the wrapper nor the gateway can create the run lock, without which no script runs.
    could_not_claim = record.exit_code and job.is_overdue and not (clues.has_run_lock or clues.obstacle or run.starts)
    if clues.sealed or could_not_claim:
        return _never_ran(job, f" The scheduler says: {record.raw}.")
    # The wrapper exits with the script's status. Its own record says more, and NFS may only be hiding it for now.
    if record.exit_code is None or clues.may_be_duplicate or not (run.starts or clues.obstacle or job.is_overdue):
        return None
    status = _by_exit(record.exit_code)
    folder = clues.obstacle or "does not show its end"
    return replace(status, detail=f"{status.detail} That is the scheduler's record: the job's folder {folder}.")


def _refined(job: KnownJob, record: Record, run: Run, clues: Clues) -> Phase:
    """Tell apart the causes that a scheduler reports under one state."""
    at_limit = record.seconds_run is not None and record.seconds_run >= job.walltime_seconds - 1
    match record.phase:
        case Phase.LIMIT:
            return Phase.TIMEOUT if at_limit or run.reached_limit else Phase.OUT_OF_MEMORY
        case Phase.CANCELLED if at_limit:
            return Phase.TIMEOUT  # Grid Engine's execd leaves the same record as qdel does
        case Phase.NEVER_STARTED if run.starts:
            return Phase.EXITED  # a code of Grid Engine's that we do not know
        case Phase.CANCELLED | Phase.EXITED if record.exit_code != 0 and not job.cancel_taken:
            # Without cgroups, or when one step is killed, Slurm calls it a plain failure.
            if record.step_out_of_memory or clues.logged is Phase.OUT_OF_MEMORY:
                return Phase.OUT_OF_MEMORY
    return record.phase


def _without_record(job: KnownJob, run: Run, clues: Clues) -> Status | None:
    if clues.logged:
        return _by_phase(job, clues.logged, run)
    if run.is_clean and run.exit_code is not None:
        return _by_exit(run.exit_code, run.failed_at)
    if job.cancel_taken:
        return _by_phase(job, Phase.CANCELLED, run)
    if not job.accounting_is_due:
        return None
    if clues.sealed or (clues.never_seen_running and job.is_overdue and clues.leaves_no_record):
        return _by_phase(job, Phase.CANCELLED, run) if clues.leaves_no_record else _never_ran(job)
    if run.reached_limit and (run.exit_code is None or "TERM" in run.signals):
        return _by_phase(job, Phase.TIMEOUT, run)
    return None if run.exit_code is None else _by_exit(run.exit_code, run.failed_at)


def _by_phase(job: KnownJob, phase: Phase, run: Run) -> Status:
    if phase is not Phase.CANCELLED:
        reason, detail = _VERDICTS[phase]
        return Status(State.FAILED, detail, reason, run.exit_code)
    if job.cancel_requested:
        return Status(State.CANCELLED, "It was cancelled.", Reason.CANCELLED, run.exit_code)
    detail = "It was cancelled on the cluster, not through the gateway."
    return Status(State.CANCELLED, detail, Reason.CANCELLED_ON_CLUSTER, run.exit_code)


def _by_exit(code: int, failed_at: str = "") -> Status:
    if failed_at == "module":
        return Status(
            State.FAILED, "A module did not load, so the script was not run. See stderr.", Reason.MODULE_FAILED
        )
    if failed_at == "terminal":
        return Status(State.FAILED, "Nobody was attached to its terminal for too long.", Reason.NO_TERMINAL)
    if failed_at:
        return Status(State.FAILED, "Setting up failed, so the script was not run. See stderr.", Reason.START_FAILED)
    if code == 0:
        return Status(State.COMPLETED, "It completed.", exit_code=0)
    return Status(State.FAILED, f"The script ended with exit status {code}.", Reason.EXIT_CODE, code)


def _never_ran(job: KnownJob, said: str = "") -> Status:
    if job.cancel_requested:
        return _by_phase(job, Phase.CANCELLED, Run())
    return Status(State.FAILED, f"It left the queue without running its script.{said}", Reason.START_FAILED)


_GPU_ERRORS = {
    GpuError.MEMORY: "Its log says that a GPU ran out of memory.",
    GpuError.NO_KERNEL: "Its log says that the program was not built for the GPU that it got.",
}


@dataclass(frozen=True)
class Evidence:
    queue: list[Record]
    history: list[Record] = field(default_factory=list)
    history_error: str = ""
    trace: Trace = field(default_factory=Trace)

    @property
    def scheduler_job_id(self) -> str | None:
        """Return the scheduler's id, or None if nothing shows that the scheduler has had the job."""
        ids = [self.trace.lock_holder, *(record.id for record in [*self.queue, *self.history])]
        return next(filter(None, ids), None)


def live_status(records: list[Record], state: State) -> Status | None:
    """Decide the status from the records of one scheduler id, or return None if none is waiting or running."""
    live = {record.phase: record for record in records if record.phase.is_live}
    if record := live.get(Phase.RUNNING):
        starts = [each.started_at for each in records if each.started_at and each.phase is Phase.RUNNING]
        detail = "It is running." if record.raw.upper() in ("RUNNING", "R") else f"It is running ({record.raw})."
        return Status(State.RUNNING, detail, started_at=min(starts, default=None), scheduler_job_id=record.id)
    if record := live.get(Phase.UNKNOWN):
        detail = f"The scheduler lists it as {record.raw!r}, which jobgate does not know."
        return Status(state, detail, Reason.UNKNOWN_STATE, scheduler_job_id=record.id)
    if record := live.get(Phase.WAITING) or live.get(Phase.HELD):
        return replace(_waiting(record), scheduler_job_id=record.id)
    return None


def held_for_limits(status: Status) -> Status:
    """Say of a child that is on hold why that is."""
    detail = "It waits its turn, on hold: the account runs as many jobs, or uses as many GPUs, as it may."
    return replace(status, detail=detail, reason=Reason.JOB_LIMIT) if status.state is State.HELD else status


def _waiting(record: Record) -> Status:
    if record.phase is Phase.HELD:
        return Status(State.HELD, record.why or f"It is on hold ({record.raw}).")
    if record.hopeless:
        detail = f"{record.why} This will not clear by itself: cancel the job, and tell the administrators."
        return Status(State.QUEUED, detail, Reason.CANNOT_START)
    estimate = (
        f" The scheduler expects to start it at {record.started_at.astimezone():%F %R %Z}." if record.started_at else ""
    )
    if record.restarts:
        detail = f"The scheduler stopped it and will start it anew. {record.why}{estimate}"
        return Status(State.QUEUED, detail, Reason.REQUEUED)
    return Status(State.QUEUED, record.why + estimate)


def decide_status(job: KnownJob, found: Evidence, scheduler: Scheduler) -> Status | None:
    """Decide the status of a job that is no array, or return None if it is too early to say."""
    job = replace(job, scheduler_job_id=id_to_follow(job, found))
    if status := live_status([record for record in found.queue if record.id == job.scheduler_job_id], job.state):
        return status
    run = found.trace.runs.get(None, Run())
    clues = clues_in(found, scheduler, _logged(found.trace, scheduler))
    if not (job.has_wrapper or found.history_error or job.state is State.RUNNING):
        clues = replace(clues, never_seen_running=True)
    status = outcome(job, records_of(job, found), run, clues, found)
    return status and replace(_with_gpu_errors(status, found.trace), scheduler_job_id=job.scheduler_job_id)


def _with_gpu_errors(status: Status, trace: Trace) -> Status:
    """Add recognised GPU errors to a failure's detail.

    An exit status says little, and `detail` is what mail and `jg` show.
    """
    errors = trace.samples.errors if status.reason is Reason.EXIT_CODE else {}
    return replace(status, detail=" ".join([status.detail, *(_GPU_ERRORS[error] for error in errors)]))


def records_of(job: KnownJob, found: Evidence) -> list[Record]:
    """Return the job's records, freshest first: the queue before the accounting, and later before earlier."""
    return [record for record in [*found.queue, *reversed(found.history)] if record.id == job.scheduler_job_id]


def clues_in(found: Evidence, scheduler: Scheduler, logged: Phase | None) -> Clues:
    trace = found.trace
    return Clues(
        logged,
        has_run_lock=bool(trace.lock_holder),
        sealed=trace.sealed,
        leaves_no_record=not scheduler.lists_ended_jobs,
        obstacle=trace.obstacle,
        may_be_duplicate=not trace.lock_holder and _submissions_differ(found),
    )


def _submissions_differ(found: Evidence) -> bool:
    """Return True if the job's submissions ended in different ways.

    A duplicate that does not get the run lock exits with 0. One that was removed from the queue has no exit status.
    """
    ran = [record for record in [*found.queue, *found.history] if record.phase is not Phase.CANCELLED]
    return len({record.id for record in ran}) > 1 and len({(record.phase, record.exit_code) for record in ran}) > 1


def outcome(job: KnownJob, records: list[Record], run: Run, clues: Clues, found: Evidence) -> Status | None:
    """Decide the outcome of a job or a task that is neither waiting nor running."""
    status = _ending(job, next((each for each in records if not _predates(each, run)), None), run, clues)
    return status or (_lost(job.scheduler_job_id, records, found, run) if job.is_overdue else None)


def _logged(trace: Trace, scheduler: Scheduler) -> Phase | None:
    run = trace.runs.get(None, Run())
    # The log also holds what ended an earlier start.
    return None if run.is_clean and run.starts > 1 else scheduler.read_log(trace.log)


def _predates(record: Record, run: Run) -> bool:
    """Return True if the record is of an earlier start.

    After a requeue, accounting goes on showing how the start before ended.
    """
    return bool(run.starts > 1 and record.ended_at and run.started_at and record.ended_at < run.started_at)


def id_to_follow(job: KnownJob, found: Evidence) -> str:
    """Choose the scheduler id to track: the one that holds the run lock.

    While that is free, any duplicate may take it.
    """
    if found.trace.lock_holder:
        return found.trace.lock_holder
    live = [record.id for record in found.queue if record.phase.is_live]
    return live[0] if live and job.scheduler_job_id not in live else job.scheduler_job_id


def _lost(job_id: str, records: list[Record], found: Evidence, run: Run) -> Status:
    if records:
        scheduler = f"The scheduler's latest record of job {job_id} says “{records[0].raw}”,"
        if not found.trace.lock_holder and _submissions_differ(found):
            scheduler += " but it was submitted more than once, the records differ,"
    else:
        accounting = f"cannot be read ({found.history_error})" if found.history_error else "shows no record of it"
        scheduler = f"The scheduler's queue does not show job {job_id}, the accounting {accounting},"
    folder = found.trace.obstacle or ("shows its start but no end" if run.starts else "does not show that it started")
    detail = f"How it ended is not known. {scheduler} and the job's folder {folder}. An administrator can settle it."
    return Status(State.LOST, detail, Reason.NO_TRACE, started_at=run.started_at)
