"""Each way in which Grid Engine can end a job is reported as what it is, or as not known."""

import os
import signal

import pytest

from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.waiting import eventually

WAIT = 'echo up; until [ -e "go.$JOBGATE_JOB_ID" ]; do sleep 0.2; done\n'
HOGS = "for n in 1 2 3 4 5; do python3 -c 'import time; x = b\"x\" * 200_000_000; time.sleep(60)' & done; wait"


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    # With a pool the nodes' daemons are root, and only then can they add up a job's memory.
    with cluster_for(tmp_path_factory.mktemp("sge"), quick_profile("wynton"), pool=2) as cluster:
        gateway.add_site("sge", cluster)
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    return gateway.account("sge")


def started(account, script, *args):
    job = account.submit(script, *args)
    account.wait_for_log(job, "up")
    return account.wait(job, "running")


def test_out_of_memory(cluster, account):
    ask(cluster, "qconf -mattr queue h_vmem 600M gpu.q")
    try:
        assert account.wait(account.submit(HOGS), reason="out_of_memory")["state"] == "failed"
    finally:
        ask(cluster, "qconf -mattr queue h_vmem INFINITY gpu.q")


def test_a_suspended_and_then_rescheduled_job_runs_to_its_end(cluster, account):
    job = started(account, f"#!/bin/bash\n#$ -r y\n{WAIT}")
    ask(cluster, f"qmod -sj {job['scheduler_job_id']}")
    eventually(lambda: "(s)" in account.wait(job, "running")["detail"])
    ask(cluster, f"qmod -usj {job['scheduler_job_id']}; qmod -rj {job['scheduler_job_id']}")
    account.wait_for_log(job, "up\nup\n")
    (account.workspace / f"go.{job['id']}").touch()
    assert "started it 2 times" in account.wait(job, "completed")["detail"]


def test_a_job_in_an_error_state_is_flagged(cluster, account):
    job = account.wait(account.submit("true", hold=True), "held")
    ask(cluster, f"qalter -o /nonexistent/log {job['scheduler_job_id']}")
    account.control(job, "release")
    assert "Eqw" in account.wait(job, "queued", reason="cannot_start")["detail"]
    account.control(job, "cancel")
    assert account.wait(job)["state"] == "cancelled"


def test_a_disabled_queue_is_named_as_the_reason_and_an_unknown_project_is_refused(gateway, cluster, account):
    ask(cluster, "qmod -d '*'")
    job = account.submit("true")
    eventually(lambda: "is disabled: gpu.q" in account.job(job)["detail"], explain=lambda: account.job(job))
    eventually(lambda: "gpu.q is disabled." in str(gateway.admin.read("/status")["sites"]))
    ask(cluster, "qmod -e '*'")
    assert account.wait(job)["state"] == "completed"
    refusal = gateway.admin.post(f"/accounts/{account.id}/grant", json={"scheduler_account": "physics"})
    assert refusal.json()["errors"][0]["code"] == "unknown_on_cluster"


def test_node_failure(cluster, account):
    job = started(account, 'echo $HOSTNAME $(ps -o ppid=,pgid= $PPID) >"where"\n' + WAIT)
    node, shepherd, group = (account.workspace / "where").read_text().split()
    execd = cluster.daemon(f"sge_execd:{node}")
    execd.kill()
    os.kill(int(shepherd), signal.SIGKILL)
    os.killpg(int(group), signal.SIGKILL)
    execd.start()
    assert account.wait(job, reason="node_failure")["state"] == "failed"


def test_a_closed_account_whose_login_is_refused_leaves_no_job_open(gateway, cluster, account):
    closed = gateway.account("sge", project="Closed")
    jobs = [started(closed, f"{WAIT}exit {status}") for status in (0, 3)]
    workspace = closed.workspace
    jobs += [closed.submit("true", depends_on=[jobs[0]["id"]]) for _ in range(2)]
    with next(cluster.folder.glob("**/etc/sshd*conf*")).open("a") as settings:
        settings.write(f"\nDenyUsers {workspace.relative_to(cluster.home.parent).parts[0]}\n")
    cluster.daemon("sshd").kill()
    cluster.daemon("sshd").start()
    gateway.python(
        # For two of the jobs, the reply to an attempt to submit was lost. Only one of them has reached the scheduler.
        f"unclear = Job.objects.filter(pk__in={[jobs[1]['id'], jobs[3]['id']]})\n"
        "unclear.update(state='submitting', scheduler_job_id='', missing_since='2020-01-01T00:00Z')\n"
        "from accounts.grants.lifecycle import close\n"
        f"close(account=Account.objects.get(pk={closed.id!r}), admin=User.objects.get(is_staff=True))"
    )
    for job in jobs:
        (workspace / f"go.{job['id']}").touch()
    assert [(job["state"], job["reason"], job["exit_code"]) for job in map(closed.wait, jobs)] == [
        ("completed", None, 0),
        ("failed", "exit_code", 3),
        ("failed", "account_expired", None),
        ("lost", "no_trace", None),
    ]


def test_without_accounting_the_folder_tells_or_the_job_is_lost(cluster, account):
    # The record of a task that `qrsh -inherit` ran has the job's name and number, and says nothing of the job's end.
    ask(cluster, "qconf -mattr pe control_slaves TRUE smp && qconf -mattr pe job_is_first_task FALSE smp")
    deleted = started(account, f'#!/bin/bash\n#$ -pe smp 1\nqrsh -inherit "$HOSTNAME" true\n{WAIT}')
    eventually(lambda: "exit_status  0" in cluster.run(f"qacct -j {deleted['scheduler_job_id']}").stdout)
    ask(cluster, "qconf -sconf | sed '1d; s/accounting=true/accounting=false/' >global && qconf -Mconf global")
    ask(cluster, f"qdel {deleted['scheduler_job_id']}")
    failing, slow = account.submit("exit 4"), account.submit(WAIT, {"gpus": 1, "walltime": "20s"})
    assert account.wait(failing, reason="exit_code")["exit_code"] == 4
    assert account.wait(slow, reason="timeout")["state"] == "failed"
    assert "shows its start but no end" in account.wait(deleted, "lost", reason="no_trace")["detail"]
