"""Why a job waits, signals, and pooled service accounts, on a Slurm with accounting and several Unix users."""

import os
import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from jobs.children.search import CLOCK_TOLERANCE
from sites.sandbox import keeper
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.waiting import eventually

QUEUE = "zen3_0512_a100x2"
A100 = {"gpus": 1, "gpu_model": "a100", "walltime": "10m"}


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    options = {"accounting": True, "pool": 3, "slurm_conf": {"PrivateData": "jobs"}}
    with cluster_for(tmp_path_factory.mktemp("pool"), quick_profile("vsc5"), **options) as cluster:
        gateway.add_site("pooled", cluster, "--pool", "pool1,pool2")
        yield cluster


@pytest.fixture(scope="module")
def accounts(gateway, cluster):
    return [gateway.account("pooled") for _ in range(2)]


@pytest.fixture
def account(accounts):
    return accounts[0]


def test_each_account_has_a_unix_user_of_its_own_until_the_pool_is_empty(gateway, cluster, accounts):
    first, second = accounts
    assert first.run("id -un; touch secret")["stdout"] == "pool1\n"
    prying = second.run(f"id -un; ls {first.workspace}")
    assert (prying["stdout"], prying["exit_code"]) == ("pool2\n", 2)

    third = gateway.account("pooled")
    job = third.submit("true")
    eventually(lambda: "no free service account" in third.job(job)["detail"])
    assert third.owner.read(f"/accounts/{third.id}")["state"] == "provisioning"
    assert third.control(job, "cancel")["state"] == "cancelled"


def test_a_job_that_went_past_the_gateway_is_reported_and_cannot_speak_for_another(gateway, cluster, accounts):
    first, second = accounts
    victim = first.wait(first.submit("true", hold=True), "held")
    name = "jg-" + victim["id"].replace("-", "")
    sbatch = f"sbatch --parsable -p {QUEUE} -q {QUEUE} -o /dev/null --wrap true"
    # One that is submitted right after a job has ended would be taken for that job's.
    ended = datetime.fromisoformat(second.run("true")["ended_at"])
    eventually(lambda: datetime.now(UTC) > ended + CLOCK_TOLERANCE + timedelta(seconds=2))
    command = f"{sbatch} -H -J {name}; {sbatch} -H -J $'x\\n1|N/A|pool1|FAILED|0|0|0|0|x|y'"
    external = ask(cluster, command, user="pool2").split()

    def reported():
        events = gateway.admin.read(f"/events?kind=account.stray_jobs&subject={second.id}")["results"]
        return " ".join(event["data"]["detail"] for event in events)

    eventually(lambda: len(external) == 2 and all(external_job in reported() for external_job in external))
    assert "To: admin@example.edu" in eventually(lambda: gateway.mail(external[0], "did not send"))[0]
    assert gateway.admin.read(f"/events?kind=account.stray_jobs&subject={first.id}")["results"] == []
    first.control(victim, "release")
    assert first.wait(victim, "completed")["scheduler_job_id"] == victim["scheduler_job_id"]


def test_a_project_that_makes_its_own_login_hang_delays_no_other(cluster, accounts):
    first, second = accounts
    gate = cluster.home_of("pool2") / "gate"
    ended = second.wait(second.submit("until [ -e go ]; do sleep 0.2; done"), "running")
    hang = "echo >>~/waiters; while [ -e ~/gate ]; do sleep 0.2; done\n"
    ask(cluster, "touch gate waiters; cat >.bashrc", input=hang, user="pool2")
    for process in (Path(f"/proc/{pid}") for pid in keeper.descendants(cluster.daemon("sshd").keepers[-1].pid)):
        with suppress(OSError):  # the shells that the gateway keeps have read the file already
            if process.stat().st_uid == gate.stat().st_uid and b"jg_length" in (process / "cmdline").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)
    try:
        (second.workspace / "go").touch()
        stuck = second.submit("true")
        eventually(lambda: gate.with_name("waiters").read_text().count("\n") >= 2)  # the dispatcher and the poll
        assert first.run("true")["state"] == "completed"
        assert (second.job(stuck)["state"], second.job(ended)["state"]) == ("submitting", "running")
    finally:
        gate.unlink()
    assert [second.wait(job)["state"] for job in (ended, stuck)] == ["completed", "completed"]


def test_a_waiting_job_says_why_and_when(cluster, account):
    job = account.wait(account.submit("true", A100, hold=True), "held")
    ask(cluster, f"scontrol update job={job['scheduler_job_id']} StartTime=2099-01-02T03:04:00")
    account.control(job, "release")
    eventually(
        lambda: "expects to start it at 2099-01-0" in account.job(job)["detail"], explain=lambda: account.job(job)
    )
    eventually(lambda: account.wait(job, "queued", reason=None)["detail"].startswith("Its earliest start time has not"))


def test_a_release_that_the_scheduler_refuses_is_given_up(gateway, cluster, account):
    job = account.wait(account.submit("true", hold=True), "held")
    ask(cluster, f"scontrol hold {job['scheduler_job_id']}")
    eventually(lambda: "administrators have put it on hold" in account.job(job)["detail"])
    account.control(job, "release")
    account.wait(job, "held", requested=None)
    [event] = account.owner.read(f"/events?kind=job.release_refused&subject={job['id']}")["results"]
    assert "denied" in event["data"]["detail"]


def test_a_mistyped_pool_account_is_warned_of_and_can_be_replaced(gateway, cluster):
    assert "refused the key" in gateway.add_site("mistyped", cluster, "--pool", "poll1").stderr
    account = gateway.account("mistyped")
    eventually(lambda: "refused the key" in account.owner.read(f"/accounts/{account.id}")["detail"])
    taken = gateway.cli("site", "update", "mistyped", "--pool", "pool1", check=False)
    assert (taken.returncode, "pool1 also belongs to the site pooled" in taken.stderr) == (1, True)
    gateway.cli("site", "update", "mistyped", "--pool", "pool3")
    assert account.workspace.is_relative_to(cluster.home_of("pool3"))


def test_a_wait_that_cannot_end_is_flagged(cluster, account):
    ask(cluster, f"scontrol update partition={QUEUE} MaxTime=5")
    try:
        job = account.wait(account.submit("true", A100), "queued", reason="cannot_start")
        assert "PartitionTimeLimit" in job["detail"]
    finally:
        ask(cluster, f"scontrol update partition={QUEUE} MaxTime=3-0")


@pytest.mark.parametrize("flags", ["--batch --signal=TERM", "--full --signal=USR1", "--batch --signal=INT", ""])
def test_a_signal_reaches_the_script_exactly_once(cluster, account, flags):
    """With no flags, scancel sends TERM to every process."""
    script = """#!/usr/bin/env python3
import signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, wanted := {signal.SIGTERM, signal.SIGUSR1, signal.SIGINT})
print("up", flush=True)
print(signal.Signals(signal.sigwaitinfo(wanted).si_signo).name, signal.sigtimedwait(wanted, 1))
"""
    job = account.submit(script)
    account.wait_for_log(job, "up")
    ask(cluster, f"scancel {flags} {account.wait(job, 'running')['scheduler_job_id']}")
    account.wait(job)
    assert account.log(job) == f"up\nSIG{flags.partition('=')[2] or 'TERM'} None\n"


def test_jobs_are_followed_where_the_control_account_cannot_see_them(gateway, cluster, account):
    gateway.cli("site", "update", "pooled", "--user", "pool2", "--pool", "pool1")
    assert "pool1" not in ask(cluster, "squeue -h -t all -o %u", user="pool2")
    job = account.wait(account.submit("until [ -e go ]; do sleep 0.2; done"), "running")
    (account.workspace / "go").touch()
    assert account.wait(job)["state"] == "completed"
