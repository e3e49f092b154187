"""How one job, or one task of an array, ended. Pure functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jobs.states import Reason, Report, State
from sites.folder.trace import Run
from sites.schedulers.interface import Phase, Record

# Accounting lags behind the queue: Grid Engine writes its file every 15 s by default.
ACCOUNTING_LAG_SECONDS = 18
# NFS may hide a new file for 60 s.
PATIENCE_SECONDS = 75

_VERDICTS = {
    Phase.TIMEOUT: (Reason.TIMEOUT, "It reached its time limit. Ask for a longer walltime, or save checkpoints."),
    Phase.OUT_OF_MEMORY: (Reason.OUT_OF_MEMORY, "It ran out of main memory. Ask for more."),
    Phase.NODE_FAILURE: (Reason.NODE_FAILURE, "Its node failed. Send it again."),
    Phase.PREEMPTED: (Reason.PREEMPTED, "The scheduler ended it in favour of another job. Send it again."),
}


@dataclass(frozen=True)
class Expectation:
    """What the gateway knows of the job before it looks."""

    state: State
    scheduler_job_id: str
    walltime_seconds: int
    tasks: Sequence[int] = ()
    renumbered: bool = False
    cancel_ordered: bool = False
    cancel_taken: bool = False
    seconds_missing: float = 0

    @property
    def accounting_is_due(self) -> bool:
        return self.seconds_missing >= ACCOUNTING_LAG_SECONDS

    @property
    def is_overdue(self) -> bool:
        return self.seconds_missing >= PATIENCE_SECONDS


@dataclass(frozen=True)
class Clues:
    """What is known of the job as a whole."""

    logged: Phase | None  # what the scheduler wrote into its output
    claimed: bool  # a wrapper has started
    sealed: bool  # none has, and none can
    leaves_no_record: bool  # on this scheduler, deleting a waiting job is the one way to vanish
    obstacle: str = ""  # why the folder tells nothing
    may_be_duplicate: bool = False  # the records of several submissions differ, and no claim says which one ran


def ending(job: Expectation, record: Record | None, run: Run, clues: Clues) -> Report | None:
    """None if nothing says how it ended."""
    if record and not record.phase.is_live:
        report = _by_record(job, record, run, clues)
    elif record and not job.accounting_is_due and not job.cancel_taken:
        return None  # there is accounting, and it has not caught up
    else:
        report = _without_record(job, run, clues)
    if report is None:
        return None
    again = f" The scheduler started it {run.starts} times." if run.starts > 1 else ""
    ended_at = run.ended_at or (record.ended_at if record else None)
    report = replace(report, detail=report.detail + again, started_at=run.started_at, ended_at=ended_at)
    if record and not run.starts and report.state is not State.CANCELLED and report.reason is not Reason.START_FAILED:
        # It has used its GPUs, though the folder does not show it.
        return replace(report, started_at=record.started_at, task_seconds=record.seconds_run)
    return report


def _by_record(job: Expectation, record: Record, run: Run, clues: Clues) -> Report | None:
    phase = _refined(job, record, run, clues)
    if phase is Phase.NEVER_STARTED:
        return _never_ran(job, f" The scheduler says: {record.raw}.")
    if phase is not Phase.EXITED:
        return _by_phase(job, phase, run)
    if run.exit_code is not None:
        return _by_exit(run.exit_code, run.failed_at)
    # On a full disk neither the wrapper nor the gateway can make the claim, without which no script runs.
    could_not_claim = record.exit_code and job.is_overdue and not (clues.claimed or clues.obstacle or run.starts)
    if clues.sealed or could_not_claim:
        return _never_ran(job, f" The scheduler says: {record.raw}.")
    # The wrapper exits with the script's status. Its own record says more, and NFS may only be hiding it for now.
    if record.exit_code is None or clues.may_be_duplicate or not (run.starts or clues.obstacle or job.is_overdue):
        return None
    report, folder = _by_exit(record.exit_code), clues.obstacle or "does not show its end"
    return replace(report, detail=f"{report.detail} That is the scheduler's record: the job's folder {folder}.")


def _refined(job: Expectation, record: Record, run: Run, clues: Clues) -> Phase:
    """Several of the schedulers' verdicts stand for more than one thing."""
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


def _without_record(job: Expectation, run: Run, clues: Clues) -> Report | None:
    if clues.logged:
        return _by_phase(job, clues.logged, run)
    if run.is_clean and run.exit_code is not None:
        return _by_exit(run.exit_code, run.failed_at)
    if job.cancel_taken:
        return _by_phase(job, Phase.CANCELLED, run)
    if not job.accounting_is_due:
        return None
    if clues.sealed:
        return _by_phase(job, Phase.CANCELLED, run) if clues.leaves_no_record else _never_ran(job)
    if run.reached_limit and (run.exit_code is None or "TERM" in run.signals):
        return _by_phase(job, Phase.TIMEOUT, run)
    return None if run.exit_code is None else _by_exit(run.exit_code, run.failed_at)


def _by_phase(job: Expectation, phase: Phase, run: Run) -> Report:
    if phase is not Phase.CANCELLED:
        reason, detail = _VERDICTS[phase]
        return Report(State.FAILED, detail, reason, run.exit_code)
    if job.cancel_ordered:
        return Report(State.CANCELLED, "It was cancelled.", Reason.CANCELLED, run.exit_code)
    detail = "It was cancelled on the cluster, not through the gateway."
    return Report(State.CANCELLED, detail, Reason.CANCELLED_ON_CLUSTER, run.exit_code)


def _by_exit(code: int, failed_at: str = "") -> Report:
    if failed_at == "module":
        return Report(
            State.FAILED, "A module did not load, so the script was not run. See stderr.", Reason.MODULE_FAILED
        )
    if failed_at:
        return Report(State.FAILED, "Setting up failed, so the script was not run. See stderr.", Reason.START_FAILED)
    if code == 0:
        return Report(State.COMPLETED, "It completed.", exit_code=0)
    return Report(State.FAILED, f"The script ended with exit status {code}.", Reason.EXIT_CODE, code)


def _never_ran(job: Expectation, said: str = "") -> Report:
    if job.cancel_ordered:
        return _by_phase(job, Phase.CANCELLED, Run())
    return Report(State.FAILED, f"It left the queue without running its script.{said}", Reason.START_FAILED)
