"""A Slurm site with a submit filter, a mandatory constraint, a plugin's option and defaults of its own."""

import shutil
import subprocess
import time

import pytest

from tests.support.clusters import ask, cluster_for
from tests.support.waiting import eventually

PROFILE = """
format = 1
name = "strict"
scheduler = "slurm"
poll_interval = "1s"
defaults.walltime = "10m"
gpus.t4.memory = "16G"
queues.gpu.nodes = [{ count = 1, gpu = "t4", gpus = 4, cpus = 32, memory = "128G" }]
[slurm]
cpus_as = "cpus-per-gpu"
memory_as = "mem-per-cpu"
options = ["-C gpu"]
plugin_options = ["--image"]
"""
FILTER = """
function slurm_job_submit(job)
    if job.time_limit == 7 then
        slurm.log_user("The standby queue is temporarily unavailable.")
        return slurm.ERROR
    end
    if job.min_mem_per_node or job.cpus_per_task ~= slurm.NO_VAL16 or job.features ~= "gpu" then
        slurm.log_user("Give -C gpu, and neither --mem nor --cpus-per-task.")
        return slurm.ERROR
    end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""
LOGIN_FILE = "export SBATCH_EXPORT=NONE SBATCH_EXCLUSIVE=exclusive; declare -rx TMOUT=1 2>/dev/null\n"
# A SPANK plugin that adds the option --image, and nothing else.
PLUGIN = """
const char plugin_name[] = "image", plugin_type[] = "spank";
const unsigned int plugin_version = VERSION;
struct option { const char *name, *argument, *usage; int has_argument, value; void *callback; };
int spank_option_register(void *, struct option *);
int slurm_spank_init(void *handle) {
    static struct option image = {"image", "NAME", "An image.", 1, 0, 0};
    return spank_option_register(handle, &image);
}
"""


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strict")
    with cluster_for(folder, PROFILE, slurm_conf={"DefCpuPerGPU": 2}) as cluster:
        (folder / "etc/job_submit.lua").write_text(FILTER)
        for file in (".profile", ".bashrc"):
            ask(cluster, f"cat >>{file}", input=LOGIN_FILE)
        cluster.daemon("slurmctld").stop()
        cluster.daemon("slurmctld").start()
        gateway.add_site("strict", cluster)
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    return gateway.account("strict", [{"gpus": 2, "memory": "16G", "disk": "1G"}])


def test_scripts_and_requests_pass_the_filter(account, cluster):
    for options in ("-C gpu --mem=1G", "-C gpu -c 2", ""):
        assert "Give -C gpu" in cluster.run(f"sbatch {options} --wrap true").stderr
    report = "echo $SLURM_CPUS_ON_NODE $SLURM_MEM_PER_CPU"
    jobs = {
        "2 1024\n": account.submit(f"#SBATCH --gres=gpu:1\n{report}", {}),
        "3 2048\n": account.submit(f"#SBATCH -C gpu -G 1 --cpus-per-gpu=3 --mem-per-cpu=2G\n{report}", {}),
        "8 2048\n": account.submit(report, {"gpus": 2, "cpus": 8, "memory": "16G"}),
    }
    for expected, job in jobs.items():
        assert account.wait(job, "completed")["placement"]["cpus"] == int(expected[0])
        assert account.log(job) == expected


def test_a_plugins_option_reaches_the_plugin(account, cluster):
    if not shutil.which("gcc"):
        pytest.skip("It needs gcc.")
    major, minor, micro = map(int, ask(cluster, "sbatch --version").split()[1].split("."))
    plugin, version = cluster.home.parent.parent / "etc/image.so", major << 16 | minor << 8 | micro
    build = ["gcc", "-shared", "-fPIC", "-nostdlib", f"-DVERSION={version}", "-o", plugin, "-x", "c", "-"]
    subprocess.run(build, input=PLUGIN, text=True, check=True)
    plugin.with_name("plugstack.conf").write_text(f"required {plugin}\n")
    job = account.run("#SBATCH -G 1 --image 'my image'\nenv | grep -i 'option_image_image' | cut -d= -f2", {})
    assert set(job["stdout"].splitlines()) == {"my image"}


def test_a_change_of_the_schedulers_defaults_is_noticed(gateway, account, cluster):
    def errors():
        request = {"account": account.id, "script": "#SBATCH --gres=gpu:1 --mem-per-cpu=8G\ntrue"}
        return [error["code"] for error in account.owner.make("/jobs/check", request)["errors"]]

    assert errors() == []
    ask(cluster, "scontrol update partition=gpu JobDefaults=DefCpuPerGPU=4")
    gateway.python("Site.objects.update(job_defaults_asked_at='2000-01-01T00:00Z')")  # as if an hour had passed
    account.run("true")
    eventually(lambda: errors() == ["exceeds_grant"])


def test_the_logins_sbatch_variables_change_no_job(account):
    job = account.run("srun printenv SEED SLURM_JOB_CPUS_PER_NODE", env={"SEED": "7"})
    assert job["stdout"] == "7\n2\n"


def test_the_logins_idle_timeout_ends_no_slow_upload(account):
    def slowly():
        yield b"first "
        time.sleep(2.5)  # the pause is the input
        yield b"second"

    reply = account.owner.put(f"/accounts/{account.id}/files/slow", content=slowly(), headers={"Content-Length": "12"})
    assert (reply.status_code, (account.workspace / "slow").read_text()) == (201, "first second")


def test_a_filters_words_make_no_job_wait(account):
    job = account.wait(account.submit("true", {"gpus": 1, "walltime": "7m"}), reason="scheduler_refused")
    assert "standby queue" in job["detail"]


def test_no_job_is_sent_again_without_end(gateway, cluster, account):
    sbatch = cluster.folder / "bin/sbatch"
    real = sbatch.rename(sbatch.with_name("real-sbatch"))
    try:
        sbatch.write_text("#!/bin/sh\necho 'This connection may not submit.'; exit 1\n")
        sbatch.chmod(0o755)
        job = account.wait(account.submit("true"), "submitting", reason="outcome_unknown")
        row = f"Job.objects.filter(pk='{job['id']}')"
        eventually(
            lambda: gateway.python(f"print({row}.filter(futile_attempts__gt=0).update(futile_attempts=8))") == "1\n"
        )
        assert "may not submit" in account.wait(job, reason="scheduler_refused")["detail"]
    finally:
        real.replace(sbatch)
