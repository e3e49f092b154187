"""Reading Slurm's answers. `recorded/` has the output of our own commands, for the same jobs on each release."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sites.schedulers.records import Phase, Result, UnreadableOutput, by_task, task_ranges
from sites.schedulers.registry import SCHEDULERS
from sites.schedulers.slurm.commands import NAME_WIDTH
from sites.schedulers.slurm.reasons import is_hopeless
from sites.schedulers.slurm.scheduler import Slurm
from sites.ssh.framing import Answer

RECORDED = Path(__file__).with_name("recorded")
RELEASES = ["22.05", "24.11"]
NAME = "jg-" + "0" * 32
slurm = Slurm()


def said(text, status=0):
    return Answer(status, text.encode())


def by_number(records):
    return {int(record.name[3:], 16): record for record in records if record.name.startswith("jg-")}


@pytest.mark.parametrize("release", RELEASES)
def test_the_queue(release):
    records = slurm.read_queue(said((RECORDED / f"slurm-{release}.squeue").read_text()))
    jobs = by_number(records)
    assert {number: (job.phase, job.exit_code) for number, job in jobs.items()} == {
        1: (Phase.EXITED, 0),
        2: (Phase.EXITED, 3),
        3: (Phase.EXITED, 137),
        4: (Phase.RUNNING, None),
        5: (Phase.HELD, None),
        6: (Phase.CANCELLED, None),
        7: (Phase.WAITING, None),
        8: (Phase.WAITING, None),
        9: (Phase.NODE_FAILURE, None),
        10: (Phase.WAITING, None),
    }
    assert len(records) == 11, "a stranger's job, with a bar and a line break in its name, is one record"
    assert [task for task, own in by_task([jobs[5]], range(1, 10)).items() if own] == [1, 3, 5, 7, 9]
    assert by_task([jobs[6]], [4]) == {4: [jobs[6]]}
    assert [number for number, job in jobs.items() if job.hopeless] == [7]
    assert jobs[10].restarts == 1
    assert 3500 < (jobs[8].started_at - jobs[1].started_at).total_seconds() < 3700


@pytest.mark.parametrize("release", RELEASES)
def test_the_accounting(release):
    jobs = by_number(slurm.read_history(said((RECORDED / f"slurm-{release}.sacct").read_text())))
    assert [(jobs[number].phase, jobs[number].exit_code) for number in (1, 2, 3, 4, 9)] == [
        (Phase.EXITED, 0),
        (Phase.EXITED, 3),
        (Phase.EXITED, 137),
        (Phase.RUNNING, None),
        (Phase.NODE_FAILURE, None),
    ]


@pytest.mark.parametrize(
    ("state", "status", "phase"),
    [
        ("CANCELLED by 123", "0:15", Phase.CANCELLED),
        ("OUT_OF_MEMORY", "0:125", Phase.OUT_OF_MEMORY),
        ("OUT_OF_MEMORY", "0:0", Phase.OUT_OF_MEMORY),
        ("FAILED", "0:0", Phase.EXITED),
        ("FAILED", "0:53", Phase.NEVER_STARTED),
        ("BRAND_NEW", "0:0", Phase.UNKNOWN),
    ],
)
def test_a_status_of_0_is_no_success_unless_the_state_says_so(state, status, phase):
    [record] = slurm.read_history(said(f"12_[1-9:2%3]|me|{state}|None|Unknown|{status}|{NAME}\n"))
    assert (record.phase, record.raw, record.exit_code, record.started_at) == (phase, state, None, None)


@pytest.mark.parametrize(("steps", "is_out_of_memory"), [("0:125", True), ("253", True), ("0:9", False), ("", False)])
def test_the_derived_exit_code_shows_a_step_that_ran_out_of_memory(steps, is_out_of_memory):
    [queued] = slurm.read_queue(said(f"1|N/A|me|FAILED|N/A|N/A|1:0|{steps}|2|NonZeroExitCode|{NAME}\n"))
    [accounted] = slurm.read_history(said(f"1|me|FAILED|None|Unknown|1:0|{steps}|{NAME}\n"))
    assert (queued.exit_code, queued.restarts, accounted.exit_code) == (1, 2, 1)
    assert queued.step_out_of_memory == accounted.step_out_of_memory == is_out_of_memory


def test_squeue_may_leave_the_exit_code_empty_and_may_warn():
    [record] = slurm.read_queue(said(f"squeue: warning: old option\n1|N/A|me|PENDING|N/A|N/A||0|Resources|{NAME}\n"))
    assert record.why.startswith("It waits for GPUs")


@pytest.mark.parametrize(
    "answer",
    [
        said("slurm_load_jobs error: Unable to contact slurm controller", 1),
        said("", 1),
        said("squeue: error: Invalid user: me\n"),
        said("JOBID NAME\n"),
    ],
)
def test_a_failed_or_strange_listing_is_not_an_empty_queue(answer):
    with pytest.raises(UnreadableOutput):
        slurm.read_queue(answer)


@given(st.text(st.sampled_from(["\n", "|", "1", "0", "x", " ", "\r"]), max_size=80), st.booleans())
def test_a_strangers_name_neither_hides_nor_breaks_our_job(name, first):
    lines = [f"1|N/A|me|PENDING|N/A|N/A|0|0|None|{name[:NAME_WIDTH]:{NAME_WIDTH}}\n"]
    lines.insert(first, f"2|N/A|me|RUNNING|N/A|N/A|0|0|None|{NAME}\n")
    assert [job.id for job in by_number(slurm.read_queue(said("".join(lines)))).values()] == ["2"]


def test_a_name_cannot_pass_for_another_users_job():
    listing = "2|N/A|me|PENDING|N/A|N/A|0|0|None|" + "x\n1|N/A|you|FAILED|0|0|0|0|x|y".ljust(NAME_WIDTH) + "\n"
    assert [record.user for record in slurm.read_queue(said(listing))] == ["me"]


@pytest.mark.parametrize(
    ("text", "status", "result", "job_id"),
    [
        ("123", 0, Result.SUBMITTED, "123"),
        ("sbatch: Your project has 500 hours left\n123;vsc5", 0, Result.SUBMITTED, "123"),
        ("", 0, Result.UNKNOWN, None),
        ("", 137, Result.UNKNOWN, None),
        (
            "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation",
            1,
            Result.UNKNOWN,
            None,
        ),
        ("sbatch: error: Batch job submission failed: Unexpected message received", 1, Result.UNKNOWN, None),
        ("sbatch: error: AssocMaxSubmitJobLimit\nsbatch: error: Batch job submission failed", 1, Result.DEFERRED, None),
        ("sbatch: error: QOSMaxSubmitJobPerUserLimit", 1, Result.DEFERRED, None),
        (
            "sbatch: error: MPI communication needs ib\nBatch job submission failed: Unspecified error",
            1,
            Result.REFUSED,
            None,
        ),
        ("bash: sbatch: command not found", 127, Result.DEFERRED, None),
        ("sbatch: error: Batch job submission failed: Invalid qos specification", 1, Result.REFUSED, None),
    ],
)
def test_receipts(text, status, result, job_id):
    receipt = slurm.read_receipt(said(text, status))
    assert (receipt.result, receipt.id) == (result, job_id)


@pytest.mark.parametrize(
    ("reason", "hopeless"),
    [
        ("Job's QOS not permitted to use this partition (a allows a not b)", True),
        ("AssocMaxGRESPerJob", True),
        ("QOSMaxWallDurationPerJobLimit", True),
        ("AssocGrpGRES", False),
        ("QOSMaxJobsPerUserLimit", False),
        ("ReqNodeNotAvail, Reserved for maintenance", False),
    ],
)
def test_which_waits_cannot_end(reason, hopeless):
    assert is_hopeless(reason) == hopeless


@pytest.mark.parametrize(
    ("line", "phase"),
    [
        ("slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.batch.", Phase.OUT_OF_MEMORY),
        ("slurmstepd: error: Detected 2 oom_kill events in StepId=7.0.", Phase.OUT_OF_MEMORY),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***", Phase.TIMEOUT),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 ***", Phase.CANCELLED),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE to SIGNAL Terminated ***", Phase.CANCELLED),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-02T03:04:05 DUE TO JOB REQUEUE ***", None),
        ("Retrying after an oom-kill event", None),
        ("error: *** STEP 7.0 ON n1 CANCELLED AT 2026-01-02T03:04:05 ***", None),
    ],
)
def test_slurmstepds_last_words(line, phase):
    assert slurm.read_log(line) is phase


@pytest.mark.parametrize(("text", "tasks"), [("[1-9:2%3]", [1, 3, 5, 7, 9]), ("[1,4-6]", [1, 4, 5, 6]), ("N/A", [])])
def test_compressed_tasks(text, tasks):
    assert [task for span in task_ranges(text) for task in span] == tasks


@pytest.mark.parametrize(
    ("state", "reason", "phase", "words"),
    [
        ("PENDING", "user env retrieval failed requeued held", Phase.HELD, "on hold"),
        ("PENDING", "AssocGrpGRESMinutes", Phase.WAITING, "used up"),
        ("PENDING", "AssocGrpCPURunMinutesLimit", Phase.WAITING, "Other jobs"),
        ("PENDING", "PartitionNodeLimit", Phase.WAITING, "too few nodes"),
        ("EXPEDITING", "None", Phase.WAITING, "not looked"),
    ],
)
def test_reasons_that_may_clear(state, reason, phase, words):
    line = f"7|N/A|me|{state}|N/A|N/A|0|0|0|{reason}||{'x' * 35}"
    (record,) = SCHEDULERS["slurm"].read_queue(Answer(0, line.encode()))
    assert (record.phase, record.hopeless, words in record.why) == (phase, False, True)
