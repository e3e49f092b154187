"""The rules by which an outcome is decided, for the states that a real scheduler is hard to catch in."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.states import OPEN, Reason, State
from jobs.tracking.outcomes import Evidence, KnownJob, decide_status
from sites.job_folder.trace import Run, Trace, read_trace
from sites.profiles.model import Timeouts
from sites.schedulers.records import Phase, Record
from sites.schedulers.registry import SCHEDULERS
from sites.ssh.framing import Answer

RECORDED = Path(__file__).parents[2] / "sites/schedulers/recorded"
ACCOUNTING_LAG_SECONDS, LOST_AFTER_SECONDS = Timeouts().accounting_lag, Timeouts().lost_after
JOB = KnownJob(State.RUNNING, "7", walltime_seconds=600)
EARLY, LATE = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 2, tzinfo=UTC)
SUCCESS, UNFINISHED = Run(1, EARLY, LATE, exit_code=0), Run(1, EARLY)


def record(phase, id="7", **fields):
    return Record("name", "me", id, phase, phase.name, **fields)


def verdict(run=None, queue=(), history=(), scheduler="slurm", lock_holder="7", sealed=False, **known):
    trace = Trace(lock_holder if run else None, sealed, {None: run} if run else {})
    report = decide_status(
        replace(JOB, **known), Evidence(list(queue), list(history), "", trace), SCHEDULERS[scheduler]
    )
    return report and (report.state, report.reason)


def test_the_schedulers_verdict_outranks_the_wrappers():
    assert verdict(SUCCESS, [record(Phase.OUT_OF_MEMORY)]) == (State.FAILED, Reason.OUT_OF_MEMORY)
    assert verdict(SUCCESS, history=[record(Phase.TIMEOUT)]) == (State.FAILED, Reason.TIMEOUT)


def test_a_job_that_is_merely_missing_is_lost_only_after_the_search():
    assert verdict(UNFINISHED, seconds_missing=LOST_AFTER_SECONDS - 1) is None
    found = Evidence([], [], "sacct failed: storage is disabled", Trace("7", runs={None: UNFINISHED}))
    report = decide_status(replace(JOB, seconds_missing=LOST_AFTER_SECONDS), found, SCHEDULERS["slurm"])
    assert (report.state, report.reason) == (State.LOST, Reason.NO_TRACE)
    assert all(words in report.detail for words in ("queue", "storage is disabled", "its start but no end"))


def test_accounting_that_lags_is_waited_for():
    assert verdict(SUCCESS, history=[record(Phase.RUNNING)]) is None
    assert (
        verdict(SUCCESS, history=[record(Phase.RUNNING)], seconds_missing=ACCOUNTING_LAG_SECONDS)[0] is State.COMPLETED
    )
    assert verdict(UNFINISHED, [record(Phase.RUNNING)], [record(Phase.NODE_FAILURE)])[0] is State.RUNNING


def test_the_record_of_an_earlier_start_does_not_count():
    again = Run(2, LATE, LATE, exit_code=0)
    assert verdict(again, history=[record(Phase.NODE_FAILURE, ended_at=EARLY)])[0] is State.COMPLETED


def test_a_duplicates_clean_exit_is_not_the_jobs():
    queue = [record(Phase.EXITED, exit_code=0), record(Phase.RUNNING, id="8")]
    assert verdict(queue=queue)[0] is State.RUNNING
    assert decide_status(JOB, Evidence(queue, trace=Trace("8")), SCHEDULERS["slurm"]).scheduler_job_id == "8"
    assert verdict(queue=queue[:1]) is None


def test_an_unknown_state_keeps_the_job():
    assert verdict(queue=[record(Phase.UNKNOWN)]) == (State.RUNNING, Reason.UNKNOWN_STATE)


def test_grid_engines_one_code_for_all_limits_is_told_apart_by_the_time():
    def at(seconds):
        return verdict(UNFINISHED, history=[record(Phase.LIMIT, seconds_run=seconds)], scheduler="sge")[1]

    assert (at(600), at(30)) == (Reason.TIMEOUT, Reason.OUT_OF_MEMORY)


def test_a_job_that_provably_never_ran():
    late = {"sealed": True, "seconds_missing": ACCOUNTING_LAG_SECONDS}
    assert verdict(**late) == (State.FAILED, Reason.START_FAILED)
    disk_full = {"queue": [record(Phase.EXITED, exit_code=1)], "seconds_missing": LOST_AFTER_SECONDS}
    assert verdict(**disk_full) == (State.FAILED, Reason.START_FAILED)
    assert verdict(scheduler="sge", **late) == (State.CANCELLED, Reason.CANCELLED_ON_CLUSTER)


records = st.builds(record, st.sampled_from(Phase), st.sampled_from("78"), exit_code=st.sampled_from([None, 0, 1]))
runs = st.builds(Run, st.just(1), exit_code=st.sampled_from([None, 0, 1, 143]), reached_limit=st.booleans())


@given(
    st.none() | runs,
    st.lists(records, max_size=2, unique_by=lambda each: each.id),
    st.lists(records, max_size=2),
    st.sampled_from(list(SCHEDULERS)),
    st.sampled_from([0, ACCOUNTING_LAG_SECONDS, LOST_AFTER_SECONDS]),
    st.booleans(),
)
def test_success_needs_evidence_and_every_search_ends(run, queue, history, scheduler, waited, cancelled):
    known = {"seconds_missing": waited, "cancel_requested": cancelled, "cancel_taken": cancelled}
    state, _ = verdict(run, queue, history, scheduler, **known) or (None, None)
    own = [each for each in queue + history if each.id == "7"]
    if state is State.COMPLETED:
        exit_code = run and run.exit_code
        assert exit_code == 0 or (exit_code is None and any(each.exit_code == 0 for each in own))
    if any(each.id == "7" and each.phase.is_live for each in queue):
        assert state in OPEN
    assert state or waited < LOST_AFTER_SECONDS


@given(st.binary(max_size=200))
def test_whatever_a_job_writes_into_its_log_is_not_a_status(noise):
    lines = b"claim 7\nstatus:started 1798220131 \n\n--\n"
    trace = read_trace(SCHEDULERS["slurm"], Answer(0, lines + noise + b"\nstatus:ended 1798220132 0\n"))
    assert (trace.lock_holder, trace.runs[None].exit_code) == ("7", None)


def test_a_failure_that_the_folder_does_not_show_yet_is_not_taken_for_a_failed_start():
    found = Evidence([record(Phase.EXITED, exit_code=3)], trace=Trace("7"))
    assert decide_status(JOB, found, SCHEDULERS["slurm"]) is None
    assert decide_status(replace(JOB, seconds_missing=LOST_AFTER_SECONDS), found, SCHEDULERS["slurm"]).exit_code == 3
    assert verdict(SUCCESS, history=[record(Phase.NEVER_STARTED)], scheduler="sge")[0] is State.COMPLETED


def test_only_slurm_can_say_that_a_job_ran_out_of_memory():
    line, failed = "slurmstepd: error: Exceeded job memory limit", Run(1, EARLY, LATE, exit_code=3)

    def reason(queue, **text):
        return decide_status(
            JOB, Evidence(queue, trace=Trace("7", runs={None: failed}, **text)), SCHEDULERS["slurm"]
        ).reason

    for queue in ([], [record(Phase.EXITED, exit_code=3)]):
        assert (reason(queue, errors=line), reason(queue, log=line)) == (Reason.EXIT_CODE, Reason.OUT_OF_MEMORY)
    assert reason([record(Phase.EXITED, exit_code=3, step_out_of_memory=True)]) is Reason.OUT_OF_MEMORY
    assert verdict(SUCCESS, [record(Phase.EXITED, exit_code=0, step_out_of_memory=True)])[0] is State.COMPLETED


@pytest.mark.parametrize(
    ("job_id", "exit_code"), [("57", 137), ("59", 1), ("62", 0)], ids=["script", "step", "script that goes on"]
)
def test_a_cgroups_kill_for_memory_is_seen_in_the_queue_and_in_the_accounting(job_id, exit_code):
    """The files are the output of Slurm 22.05 under cgroup v2, for jobs with --mem=200M that took 900M."""
    slurm, run = SCHEDULERS["slurm"], Run(1, EARLY, LATE, exit_code=exit_code)

    def recorded(read, suffix):
        answer = Answer(0, (RECORDED / f"slurm-22.05-out-of-memory.{suffix}").read_bytes())
        return [each for each in read(answer) if each.id == job_id]

    for source in ({"queue": recorded(slurm.read_queue, "squeue")}, {"history": recorded(slurm.read_history, "sacct")}):
        assert verdict(run, lock_holder=job_id, scheduler_job_id=job_id, **source)[1] is Reason.OUT_OF_MEMORY


def test_a_cgroups_kill_for_memory_is_seen_in_slurms_log():
    trace = Trace("7", runs={None: SUCCESS}, log=(RECORDED / "slurm-22.05-out-of-memory.log").read_text())
    assert decide_status(JOB, Evidence([], trace=trace), SCHEDULERS["slurm"]).reason is Reason.OUT_OF_MEMORY


def without_folder(*history):
    found = Evidence([], list(history), trace=read_trace(SCHEDULERS["slurm"], Answer(0, b"gone\n")))
    return decide_status(replace(JOB, seconds_missing=LOST_AFTER_SECONDS), found, SCHEDULERS["slurm"])


def test_without_a_folder_the_schedulers_record_gives_the_time_used():
    report = without_folder(record(Phase.EXITED, exit_code=0, started_at=EARLY, ended_at=LATE))
    assert (report.state, report.started_at, report.ended_at) == (State.COMPLETED, EARLY, LATE)
    assert without_folder(record(Phase.LIMIT, seconds_run=600)).task_seconds == 600


def test_without_a_folder_a_duplicates_record_is_not_taken_for_the_jobs():
    clean = record(Phase.EXITED, exit_code=0)
    report = without_folder(clean, record(Phase.EXITED, id="8", exit_code=3))
    assert report.state is State.LOST
    assert all(words in report.detail for words in ("“EXITED”", "more than once", "folder is gone"))
    assert without_folder(clean, record(Phase.EXITED, id="8", exit_code=0)).state is State.COMPLETED
    assert without_folder(clean, record(Phase.CANCELLED, id="8")).state is State.COMPLETED


def test_a_lost_jobs_detail_quotes_the_record_that_there_is():
    assert "record of job 7 says “RUNNING”" in without_folder(record(Phase.RUNNING)).detail


def test_a_failure_that_grid_engine_has_a_new_code_for_is_no_lost_job():
    def by_code(failed):
        entry = f"jobname jg-{'0' * 32}\nowner me\njobnumber 7\nfailed {failed}\nexit_status 0\nru_wallclock 5\n"
        history = SCHEDULERS["sge"].read_history(Answer(0, entry.encode()))
        return verdict(UNFINISHED, history=history, scheduler="sge", seconds_missing=ACCOUNTING_LAG_SECONDS)

    assert by_code("47 : execd enforced h_rss limit") == (State.FAILED, Reason.OUT_OF_MEMORY)
    assert by_code("77 : something new") == (State.FAILED, Reason.SCHEDULER_FAILURE)
