"""Reading Grid Engine's answers. `recorded/` has Son of Grid Engine's; the other variants' are written out here."""

from pathlib import Path

import pytest

from sites.schedulers.gridengine.scheduler import GridEngine
from sites.schedulers.records import Phase, Result, UnreadableOutput
from sites.ssh.framing import Answer

RECORDED = Path(__file__).with_name("recorded")
NAME = "jg-" + "0" * 32
sge = GridEngine()


def said(text, status=0):
    return Answer(status, text.encode())


def test_the_queue():
    jobs = {int(job.name[3:]): job for job in sge.read_queue(said((RECORDED / "sge-8.1.9.qstat").read_text()))}
    assert {number: (job.phase, job.hopeless) for number, job in jobs.items()} == {
        4: (Phase.RUNNING, False),
        5: (Phase.HELD, False),
        7: (Phase.WAITING, True),
        8: (Phase.WAITING, False),
        9: (Phase.WAITING, True),
    }
    assert jobs[5].tasks == (range(1, 10, 2),)


def test_the_accounting():
    jobs = sge.read_history(said((RECORDED / "sge-8.1.9.qacct").read_text()))
    assert {int(job.name[3:]): (job.phase, job.exit_code) for job in jobs} == {
        1: (Phase.EXITED, 0),
        2: (Phase.EXITED, 3),
        3: (Phase.LIMIT, None),
        6: (Phase.CANCELLED, None),
        7: (Phase.EXITED, 100),
    }


@pytest.mark.parametrize(
    ("state", "phase"),
    [("Rr", Phase.RUNNING), ("hr", Phase.RUNNING), ("dt", Phase.RUNNING), ("Rq", Phase.WAITING), ("z", Phase.UNKNOWN)],
)
def test_elements_are_read_by_name_wherever_they_stand(state, phase):
    job = f"<jclass_name/><state>{state}</state><JB_owner>me</JB_owner>"
    job += "<JAT_start_time>2026-01-02T03:04:05.678</JAT_start_time>"
    job += f"<JB_name>{NAME}</JB_name><JB_job_number>3000000001</JB_job_number>"
    queue = f"<queue_info><Queue-List><job_list state='x'>{job}</job_list></Queue-List></queue_info>"
    [record] = sge.read_queue(
        said(f"Notice\n<?xml version='1.0'?><job_info xmlns:xsd='x'>{queue}<job_info/></job_info>")
    )
    assert (record.name, record.user, record.id, record.phase) == (NAME, "me", "3000000001", phase)


@pytest.mark.parametrize(
    ("failed", "status", "phase", "exit_code"),
    [
        ("44  : execd enforced h_rt limit", "137", Phase.TIMEOUT, None),
        ("46  : execd enforced h_vmem limit", "137", Phase.OUT_OF_MEMORY, None),
        ("52  : cgroups enforced memory limit", "137", Phase.OUT_OF_MEMORY, None),
        ("26  : opening input/output file", "0", Phase.NEVER_STARTED, None),
        ("19  : before writing exit_status", "0", Phase.NODE_FAILURE, None),
        ("15  : in epilog", "0", Phase.EXITED, None),
        ("25  : rescheduling", "99", Phase.WAITING, None),
        ("100 : assumedly after job", "140", Phase.EXITED, 140),
    ],
)
def test_univas_records_and_failures_with_a_status_of_0(failed, status, phase, exit_code):
    entry = (
        f"{'=' * 62}\nowner        me\njobname      {NAME}\njobnumber    7\ntaskid       undefined\npe_taskid    NONE\n"
    )
    entry += f"end_time     01/02/2026 03:04:05.678\nfailed       {failed}  \n"
    entry += f"exit_status  {status}  \nru_wallclock 0.812  \n"
    [record] = sge.read_history(said(entry + entry.replace("NONE", "1.node2")))
    assert (record.phase, record.exit_code, record.seconds_run) == (phase, exit_code, 0.812)


@pytest.mark.parametrize("answer", [said("error: commlib error", 1), said(""), said("<job_info><a></job_info>")])
def test_a_failed_or_strange_listing_is_not_an_empty_queue(answer):
    with pytest.raises(UnreadableOutput):
        sge.read_queue(answer)


def test_no_record_differs_from_no_accounting():
    assert sge.read_history(said(f"error: job name {NAME} not found", 1)) == []
    with pytest.raises(UnreadableOutput):
        sge.read_history(said("/opt/sge/default/common/accounting: No such file or directory", 1))


@pytest.mark.parametrize(
    ("text", "status", "result", "job_id"),
    [
        ("Mind the maintenance\n4.1-3:1", 0, Result.SUBMITTED, "4"),
        ("", 0, Result.UNKNOWN, None),
        ("Unable to run job: failed receiving gdi request response for mid=1.", 1, Result.UNKNOWN, None),
        (
            "Unable to run job: job rejected: only 1 jobs are allowed per user (current job count: 1).",
            25,
            Result.DEFERRED,
            None,
        ),
        ('Unable to run job: unknown resource "x".', 1, Result.REFUSED, None),
    ],
)
def test_receipts(text, status, result, job_id):
    receipt = sge.read_receipt(said(text, status))
    assert (receipt.result, receipt.id) == (result, job_id)
