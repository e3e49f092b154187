"""Jobs that submit jobs, on both schedulers, and three workflow engines as they come from PyPI."""

import pytest

from tests.support.clusters import cluster_for, quick_profile
from tests.support.programs import from_pypi
from tests.support.waiting import eventually

CLASSES = [{"gpus": 1, "memory": "8G", "disk": "1G"}]
DRIVER = {"resources": {}, "driver": True}
DIALECTS = {
    "vsc5": {
        "directives": "#SBATCH --gres=gpu:1 --time=10",
        "submit": "sbatch",
        "small": "sbatch --parsable -p zen3_0512_a100x2 -q zen3_0512_a100x2 --gres=gpu:1 --mem=1G -t 5 -J {name}",
        "large": "--gres=gpu:2 --mem=1G -t 5",
        "after": "-d afterany:",
        "array": "--array=1-2",
    },
    "wynton": {
        "directives": "#$ -N part -cwd -q gpu.q -l h_rt=600",
        "submit": "qsub",
        "small": "qsub -terse -q gpu.q -l h_rt=300 -N {name}",
        "large": "-q gpu.q -pe smp 2 -l h_rt=300",
        "after": "-hold_jid ",
        "array": "-t 1-2",
    },
}
on_slurm = pytest.mark.parametrize("cluster", ["vsc5"], indirect=True)


@pytest.fixture(scope="module", params=DIALECTS)
def cluster(request, gateway, tmp_path_factory):
    name = request.param
    options = {"accounting": True} if name == "vsc5" else {}
    with cluster_for(tmp_path_factory.mktemp(name), quick_profile(name), pool=2, **options) as cluster:
        gateway.add_site(name, cluster)
        cluster.name, cluster.words = name, DIALECTS[name]
        cluster.account = gateway.account(name, CLASSES)
        (cluster.account.workspace / "child.sh").write_text("#!/bin/bash\necho out $1; sleep ${2:-0}; exit $1\n")
        yield cluster


@pytest.fixture
def account(cluster):
    return cluster.account


def children(account, job, count):
    def listed():
        found = account.owner.read(f"/jobs?parent={job['id']}")["results"]
        return len(found) >= count and sorted(found, key=lambda each: int(each["scheduler_job_id"]))

    return eventually(listed, explain=lambda: (account.job(job), account.log(job), account.log(job, "stderr")))


def small(cluster, name):
    return cluster.words["small"].format(name=name)


def test_a_chain_that_submits_itself_is_followed_and_charged(cluster, account):
    before = account.owner.read(f"/accounts/{account.id}/usage")
    script = f"""#!/bin/bash
{cluster.words["directives"]}
echo part >>parts; part=$(wc -l <parts); echo "part $part"; sleep 1
if [ $part = 3 ]; then exit 5; fi
{cluster.words["submit"]} "$0"
"""
    first = account.submit(script, {}, workdir="chain")
    (second,) = children(account, first, 1)
    (third,) = children(account, second, 1)
    assert [account.wait(each)["exit_code"] for each in (first, second, third)] == [0, 0, 5]
    assert (account.job(third)["state"], account.log(third), third["workdir"]) == ("failed", "part 3\n", "chain")
    after = account.owner.read(f"/accounts/{account.id}/usage")
    assert (after["jobs"] - before["jobs"], after["gpu_hours_reserved"]) == (3, 0)
    assert account.job(third)["started_at"]


def test_one_that_breaks_the_grant_is_refused_or_else_cancelled(gateway, cluster, account):
    submit, large = cluster.words["submit"], cluster.words["large"]
    real = f"{cluster.folder}/bin/{submit}"
    script = f"{submit} {large} child.sh 0 600 || echo refused $?\n{real} {large} child.sh 0 600\n"
    job = account.run(script + small(cluster, "fine").replace(submit, real) + " child.sh 0 5", **DRIVER)
    assert job["stdout"].startswith("refused 1\n")
    assert "has at most 1 GPU" in job["stderr"]
    too_large, fine = children(account, job, 2)
    assert "has at most 1 GPU" in account.wait(too_large, "cancelled", reason="child_refused")["detail"]
    assert account.wait(fine, "completed", name="fine")["placement"]["gpus"] == 1
    assert eventually(lambda: gateway.mail(f"are cancelled: {too_large['scheduler_job_id']}"))


def test_dependencies_arrays_and_cancelling_descendants(cluster, account):
    script = f"""first=$({small(cluster, "first")} child.sh 0)
{small(cluster, "array")} {cluster.words["after"]}$first {cluster.words["array"]} child.sh 0
echo sleep 600 | sed '1i #!/bin/bash' | {small(cluster, "long")}
sleep 600"""
    driver = account.submit(script, **DRIVER)
    first, array, long = children(account, driver, 3)
    array = account.wait(array, "completed", task_counts={"completed": 2})
    assert account.job(first)["state"] == "completed"
    assert account.log(array, task=2) == "out 0\n"
    account.wait(long, "running", name="long")
    account.owner.make(f"/jobs/{driver['id']}/cancel", {"descendants": False})
    assert account.wait(driver)["state"] == "cancelled"
    assert account.job(long)["state"] == "running"
    account.control(driver, "cancel")
    assert account.wait(long, "cancelled", reason="cancelled")


def test_children_keep_to_the_limits_and_the_budget(gateway, cluster):
    account = gateway.account(cluster.name, CLASSES, max_running_jobs=1, gpu_hours=1)
    work = "#!/bin/bash\nmkdir alone || exit 9; sleep 2; rmdir alone\n"
    (account.workspace / "work.sh").write_text(work)
    long = small(cluster, "long").replace("-t 5", "-t 120").replace("=300", "=7200")
    job = account.run(f"for n in 1 2 3; do {small(cluster, 'work')} work.sh; done; {long} work.sh", **DRIVER)
    assert "(budget_exceeded)" in job["stderr"]
    assert [account.wait(each)["state"] for each in children(account, job, 3)] == ["completed"] * 3


@on_slurm
def test_the_schedulers_command_runs_the_script_again(cluster, account):
    script = f"""#!/bin/bash
#SBATCH --gres=gpu:1 --time=10
echo run >>runs
[ $(wc -l <runs) = 1 ] || exit 0
command=$(scontrol show job $SLURM_JOB_ID | sed -n 's/^ *Command=//p')
sbatch --wait $command && {cluster.folder}/bin/{small(cluster, "again")} --wait $command
"""
    assert account.run(script, {}, workdir="again")["state"] == "completed"
    assert (account.workspace / "again/runs").read_text() == "run\n" * 3


SUBMITIT = """python -c '
import submitit
executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
executor.update_parameters(timeout_min=5, gpus_per_node=1, mem_gb=1)
print([job.result() for job in executor.map_array(pow, [2, 3], [10, 2])])'
"""
SNAKEMAKE = """cat >Snakefile <<'END'
rule all:
    input: "a.txt", "b.txt"
rule part:
    output: "{name}.txt"
    resources: runtime=5, mem_mb=1000, gres="gpu:1", slurm_partition="zen3_0512_a100x2"
    shell: "echo {wildcards.name} >{output}"
END
snakemake --executor slurm --jobs 2 --slurm-no-account --slurm-init-seconds-before-status-checks 2 >&2 &&
    cat a.txt b.txt
"""
DASK = """python -c '
from dask.distributed import Client
from dask_jobqueue import SLURMCluster
local = {"host": "127.0.0.1", "dashboard_address": None}
with SLURMCluster(cores=1, memory="1GB", walltime="00:05:00", job_extra_directives=["--gres=gpu:1"],
                  scheduler_options=local, worker_extra_args=["--host", "127.0.0.1"], nanny=False) as cluster:
    cluster.scale(jobs=1)
    print(Client(cluster).submit(sum, [1, 2, 39]).result())'
"""


@on_slurm
@pytest.mark.parametrize(
    ("script", "printed", "count"),
    [(SUBMITIT, "[1024, 9]\n", 1), (SNAKEMAKE, "a\nb\n", 2), (DASK, "42\n", 1)],
    ids=["submitit", "snakemake", "dask-jobqueue"],
)
def test_a_workflow_engine_runs_from_a_driver(account, script, printed, count, request):
    programs = from_pypi("submitit", "snakemake", "snakemake-executor-plugin-slurm", "dask-jobqueue")
    job = account.submit(f"PATH={programs}:$PATH\n{script}", workdir=request.node.callspec.id, **DRIVER)
    job = account.wait(job, seconds=240)
    assert (job["state"], account.log(job)) == ("completed", printed), account.log(job, "stderr")
    for child in children(account, job, count):
        assert account.wait(child)["state"] in ("completed", "cancelled")  # dask cancels its workers
