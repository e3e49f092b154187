"""Each bundled profile runs a job on a cluster with that site's queues."""

from contextlib import ExitStack
from datetime import datetime, timedelta

import pytest

from sites.profiles.loading import bundled_names, load_profile
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY
from tests.support.waiting import eventually

SHOW = 'echo "${SLURM_JOB_PARTITION:-$QUEUE} $CUDA_VISIBLE_DEVICES"\n'


@pytest.fixture
def account_on(gateway, tmp_path):
    def connect(name, extra="", job_classes=ROOMY):
        cluster = clusters.enter_context(cluster_for(tmp_path / "cluster", quick_profile(name, extra)))
        site = tmp_path.name.lower().replace("_", "-")[-40:].strip("-")
        gateway.add_site(site, cluster)
        return gateway.account(site, job_classes), cluster

    with ExitStack() as clusters:
        yield connect


@pytest.mark.parametrize("name", bundled_names())
def test_runs(account_on, name):
    account, _ = account_on(name)
    job = account.run(SHOW)
    assert job["state"] == "completed", job
    queue, *gpus = job["stdout"].split()
    assert queue == (job["placement"]["queue"] or queue)
    assert queue in load_profile(name).queues
    assert gpus or name == "manchester"  # which hands out its GPUs by other means
    assert job["placement"]["gpus"] == 1


def test_prolog_and_epilog_run_once_even_if_the_script_sources_them(account_on, tmp_path):
    home = tmp_path / "cluster/home/jobgate"
    account, _ = account_on("magdeburg", f'[environment]\nprolog = "{home}/prolog.sh"\nepilog = "{home}/epilog.sh"')
    script = f"#!/bin/bash\nset -e\n. {home}/prolog.sh\nsrun echo $GREETING\nsource {home}/epilog.sh\nexit 4"

    without = account.run(script)
    assert (without["exit_code"], without["stdout"]) == (4, "\n")
    assert without["stderr"].count("set-up line of the site failed") == 2

    (home / "prolog.sh").write_text("set -eu; echo prolog; export GREETING=hello; cd /; exit 3")
    (home / "epilog.sh").write_text("echo epilog; exit 0")
    job = account.run(script)
    assert (job["exit_code"], job["stdout"]) == (4, "prolog\nhello\nepilog\n")


def test_amd_jobs_get_rocm_on_their_paths(account_on):
    account, _ = account_on("toronto", job_classes=[{"gpus": 2, "gpu_memory": "32G", "memory": "64G", "disk": "1G"}])
    job = account.run("echo $PATH $LD_LIBRARY_PATH", {"gpus": 2, "gpu_vendor": "amd", "walltime": "5m"})
    programs, libraries = (paths.split(":") for paths in job["stdout"].split())
    assert "/opt/rocm-5.3.0/bin" in programs
    assert "/opt/rocm-5.3.0/lib" in libraries


def test_one_job_at_a_time_in_order_with_modules_after_their_prerequisites(account_on):
    account, _ = account_on("manchester")
    first = account.submit("until [ -e go ]; do sleep 0.1; done; echo 0 >>order")
    modules = ["libs/cuda/9.0.176", "libs/cuDNN/7.0.3"]
    rest = [account.submit(f"echo {n} $SANDBOX_MODULE_LIBS_CUDNN >>order", modules=modules) for n in (1, 2)]
    account.wait(first, "running")
    for job in rest:
        account.wait(job, "accepted", reason="job_limit")
    (account.workspace / "go").touch()
    assert account.wait(rest[-1])["state"] == "completed"
    assert (account.workspace / "order").read_text() == "0\n1 7.0.3\n2 7.0.3\n"


def test_a_reused_id_is_neither_trusted_nor_cancelled(account_on):
    account, cluster = account_on("vsc5")
    job = account.wait(account.submit("true", hold=True), "held")
    cluster.daemon("slurmctld").kill()
    ask(cluster, f"rm -r {cluster.folder}/slurm/state/*")
    cluster.daemon("slurmctld").start()
    assert ask(cluster, "sbatch --parsable -o /dev/null --wrap 'sleep 600'").strip() == job["scheduler_job_id"]
    eventually(lambda: "has left the scheduler's queue" in account.wait(job, "held")["detail"])
    account.control(job, "cancel")
    assert account.wait(job)["state"] == "cancelled"
    assert ask(cluster, "squeue -h -o %T") == "RUNNING\n"


def test_the_logins_zone_locale_and_output_settings_change_nothing(gateway, tmp_path):
    with cluster_for(tmp_path, quick_profile("vsc5")) as cluster:
        settings = "TZ=XXX-9 LC_ALL=C.UTF-8 SLURM_TIME_FORMAT=relative SQUEUE_PARTITION=none SQUEUE_FORMAT=%i"
        ask(cluster, f"echo 'export {settings}' >>.profile")
        gateway.add_site("abroad", cluster)
        account = gateway.account("abroad")
        job = account.wait(account.submit("sleep 600"), "running")
        wait = datetime.fromisoformat(job["started_at"]) - datetime.fromisoformat(job["created_at"])
        assert abs(wait) < timedelta(minutes=10)
