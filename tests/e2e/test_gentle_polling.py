"""A site that is polled rarely, hides jobs from the control account, and has its own deadline and quota command."""

import re

import pytest

from tests.support.clusters import ask, cluster_for
from tests.support.waiting import eventually

PROFILE = """
format = 1
name = "gentle"
scheduler = "{kind}"
poll_interval = "{poll}"
early_polls_per_minute = 600
workspace_root = "~/jobgate"
defaults = {{ walltime = "30m", memory = "1G" }}
gpus.v100 = {{ memory = "32G", gres_type = "v100" }}
queues.gpu.nodes = [{{ count = 1, gpu = "v100", gpus = 4, cpus = 16, memory = "100G" }}]
sge.gpu_resource = "gpu"
"""
NEVER_AGAIN = "1h"
UNTIL_TOLD = "until [ -e go.$JOBGATE_JOB_ID ]; do sleep 0.1; done"


def profile(kind, poll):
    text = PROFILE.format(kind=kind, poll=poll)
    return text if kind == "sge" else text.replace('sge.gpu_resource = "gpu"\n', "")


def change(gateway, kind, poll, more=""):
    file = gateway.folder / "changed.toml"
    file.write_text(profile(kind, poll) + more)
    gateway.cli("site", "update", kind, "--profile", file)


@pytest.fixture(scope="module")
def slurm(gateway, tmp_path_factory):
    options = {"pool": 3, "slurm_conf": {"PrivateData": "jobs"}}
    with cluster_for(tmp_path_factory.mktemp("slurm"), profile("slurm", NEVER_AGAIN), **options) as cluster:
        gateway.add_site("slurm", cluster, "--user", "pool3", "--pool", "pool1,pool2")
        cluster.accounts = [gateway.account("slurm") for _ in range(2)]
        yield cluster


@pytest.fixture(scope="module")
def sge(gateway, tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("sge"), profile("sge", NEVER_AGAIN)) as cluster:
        gateway.add_site("sge", cluster)
        cluster.accounts = [gateway.account("sge")]
        yield cluster


def let_go(account, job):
    (account.workspace / f"go.{job['id']}").touch()


def calls_to_controller(cluster, name):
    found = re.search(rf"{name} .*count:(\d+)", ask(cluster, "sdiag"))
    return int(found[1]) if found else 0


def note_calls(cluster, program, first=""):
    """Put a line before the sandbox's script for the program. Return the file that lists the calls."""
    log, script = cluster.folder / f"{program}.calls", cluster.folder / "bin" / program
    log.touch()
    log.chmod(0o666)
    script.write_text(script.read_text().replace("\n", f'\necho "$*" >>{log}; {first}\n', 1))
    return log


@pytest.mark.parametrize("kind", ["slurm", "sge"])
def test_starts_ends_cancels_and_children_are_known_without_a_regular_poll(request, kind):
    account, *_ = request.getfixturevalue(kind).accounts
    held = account.wait(account.submit("true", hold=True), "held")
    eventually(lambda: "until it is released" in account.job(held)["detail"])  # the site's one regular poll is over
    child = "sbatch --hold -t 5 --wrap true" if kind == "slurm" else "qsub -h -l h_rt=300 -b y true"
    job = account.wait(account.submit(f"{UNTIL_TOLD}; {child}; exit 3"), "running")
    let_go(account, job)
    assert account.wait(job)["exit_code"] == 3
    (child,) = eventually(lambda: account.owner.read(f"/jobs?parent={job['id']}")["results"])
    for waiting in (held, child):
        account.control(waiting, "cancel")
    if kind == "slurm":  # Grid Engine keeps no record of a deleted job that never ran, which takes later polls
        assert [account.wait(each)["state"] for each in (held, child)] == ["cancelled"] * 2


def test_a_hint_changes_no_state(slurm):
    account, other = slurm.accounts
    job = account.wait(account.submit(UNTIL_TOLD), "running")
    own = other.wait(other.submit(UNTIL_TOLD), "running")
    hints = other.workspace.parent / "hints"
    ask(slurm, f"cat >>{hints}", input=f"ended {job['id']}\n\0$(exit)\nended {own['id']}\n", user="pool2")
    before = calls_to_controller(slurm, "REQUEST_JOB_USER_INFO")
    eventually(lambda: calls_to_controller(slurm, "REQUEST_JOB_USER_INFO") >= before + 2)
    assert (account.job(job)["state"], other.job(own)["state"]) == ("running", "running")
    let_go(account, job), let_go(other, own)
    account.wait(job, "completed"), other.wait(own, "completed")


def test_neither_a_poll_nor_a_cancel_fetches_the_whole_queue_or_asks_the_accounting(gateway, slurm):
    change(gateway, "slurm", "1s")
    accounting = note_calls(slurm, "sacct")
    whole = calls_to_controller(slurm, "REQUEST_JOB_INFO")
    jobs = [account.submit(UNTIL_TOLD) for account in slurm.accounts]
    for account, job in zip(slurm.accounts, jobs, strict=True):
        account.wait(job, "running")
    assert not ask(slurm, "squeue -h --user=pool1", user="pool3")
    for account, job in zip(slurm.accounts, jobs, strict=True):
        account.control(job, "cancel")
        account.wait(job, "cancelled")
    assert (calls_to_controller(slurm, "REQUEST_JOB_INFO"), accounting.read_text()) == (whole, "")


@pytest.mark.parametrize("spelling", ["gres", "gpus", "gpus-per-node"])
def test_a_step_may_ask_for_any_gpu_in_a_job_that_asked_for_a_type(gateway, slurm, spelling):
    change(gateway, "slurm", "1s", f'slurm.gpus_as = "{spelling}"\n')
    job = slurm.accounts[0].run("srun --gpus-per-node=1 printenv CUDA_VISIBLE_DEVICES", {"gpus": 1})
    assert (job["stdout"], job["stderr"]) == ("0\n", "")


def test_a_site_sets_its_deadline_and_how_disks_are_measured(gateway, slurm):
    account, _ = slurm.accounts

    def measured(more):
        change(gateway, "slurm", "1s", more)
        gateway.python("from django.utils import timezone; Account.objects.update(disk_due_at=timezone.now())")
        return lambda: account.owner.read(f"/accounts/{account.id}/usage")["disk_used_mib"]

    used = measured("disk.command = \"echo '  7168*  1000'\"\n")
    eventually(lambda: used() == 7)
    used = measured('disk.measure = false\ntimeouts.command = "5s"\n')
    eventually(lambda: used() is None)
    account.owner.put(f"/accounts/{account.id}/files/data", content=bytes(2 << 20)).raise_for_status()
    assert used() is None

    busy = slurm.folder / "busy"
    busy.touch()
    note_calls(slurm, "squeue", f"while [ -e {busy} ]; do sleep 0.2; done")
    job = account.submit("true")
    try:
        eventually(lambda: "gave no answer in 5 s" in gateway.admin.get("/status").text)
    finally:
        busy.unlink()
    account.wait(job, "completed")
