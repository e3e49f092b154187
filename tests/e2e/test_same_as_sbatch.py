"""A script does through the gateway what it does under sbatch. `docs/scripts.md` lists what may differ."""

from difflib import unified_diff

import pytest

from sites.schedulers.slurm.directives.syntax import read_size
from tests.support.clusters import cluster_for
from tests.support.comparing import both_ways, header

SEEDS = 24
# The nodes have room for two jobs side by side, so that neither changes how the other is spread.
PROFILE = """
format = 1
name = "lab"
scheduler = "slurm"
poll_interval = "1s"
gpus.t4 = { memory = "16G", gres_type = "t4" }
gpus.a100 = { memory = "40G", gres_type = "a100" }
queues.gpu.nodes = [{ count = 2, gpu = "t4", gpus = 16, cpus = 128, memory = "512G" }]
queues.mixed.nodes = [
    { count = 1, gpu = "t4", gpus = 8, cpus = 64, memory = "256G" },
    { count = 1, gpu = "a100", gpus = 8, cpus = 64, memory = "256G" },
]
"""
# Less memory than a node has, so that jobgate must bound a job that names none.
GRANT = [{"name": "any", "gpus": 32, "gpu_memory": "16G", "memory": "400G", "disk": "1G"}]

CHOICES = [
    [
        "--gres=gpu:1", "--gres=gpu:t4:2", "--gres=gpu:2 -N 2", "--gpus=2", "-G t4:2 -N 1", "--gpus-per-node=2",
        "--gpus-per-node=1 --nodes=2 --ntasks-per-node=2", "--gres=gpu:2 -n 2", "--gres=gpu:2 --ntasks-per-node=2",
        "-n 2 --gpus-per-task=1", "-N 2 --gpus-per-task=1", "--ntasks-per-node=2 --gpus-per-task=t4:2",
        "--gpus=2 --ntasks-per-gpu=2", "-n 4 --ntasks-per-gpu=2",
        "--gres=gpu:1 --gpus=2", "--gres=gpu:1 -n 3", "--gres=gpu:1 -w node[1-2]", "-G 2 -n 4 --ntasks-per-node=2",
    ],
    ["", "", "-c 2", "--cpus-per-task=3", "--cpus-per-gpu=4"],
    ["", "", "--mem=2G", "--mem-per-cpu=700", "--mem-per-cpu=2G", "--mem-per-gpu=3G"],
    ["", "", "-J fit", "-o %x-%j.log", "-e %j.err", "-o %A.%a.%3t.out -e %u-%s.err", "--chdir=sub", "-i in.txt"],
    ["", "", "--open-mode=append", "--hint=nomultithread", "--wckey=", "-m cyclic", "--export=ALL,A=1", "-d singleton"],
]  # fmt: skip

REPORT = r"""
echo out
echo err >&2
report() {
    scontrol -d show job "$SLURM_JOB_ID" | grep -oE '\b(Alloc)?TRES=[^ ]+|JOB_GRES=[^ ]+|TimeLimit=[^ ]+'
    # Left out is what differs between any two jobs.
    env | grep -E '^(SLURM|SBATCH|SRUN|A=)' |
        grep -vE '(_PID|_TIME|NODENAME|NODELIST|_ADDR|_JOB_GPUS|_USER_ENV)=' | sort
    echo "in $PWD, reads $(cat), sees $(tr -cd , <<<"$CUDA_VISIBLE_DEVICES,")"
    grep -r -xE 'out|err' . | sort

    srun bash -c 'echo "task $SLURM_PROCID sees $(tr -cd , <<<"$CUDA_VISIBLE_DEVICES,")"' </dev/null | sort
    for turn in first second; do srun -N 1 -n 1 -o step echo $turn </dev/null; done
    cat step

    srun --exact -N 1 -n 1 bash -c 'touch begun; until [ -e over ]; do sleep 0.05; done' </dev/null &
    until [ -e begun ] || ! kill -0 $!; do sleep 0.05; done
    srun --exact -N 1 -n 1 --immediate echo "steps overlap" </dev/null || echo "steps take turns"
    touch over
    wait
}
report 2>/dev/null | sed "s/$SLURM_JOB_ID/ID/" >"$SLURM_SUBMIT_DIR/draft"
mv "$SLURM_SUBMIT_DIR"/{draft,report}
"""


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    # Job ids that no count or size in a report can be taken for.
    with cluster_for(tmp_path_factory.mktemp("lab"), PROFILE, slurm_conf={"FirstJobId": 700001}) as cluster:
        gateway.add_site("lab", cluster)
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    return gateway.account("lab", GRANT)


def assert_same(account, cluster, directives, **options):
    script = f"#!/bin/bash\n#SBATCH -p gpu -t 5\n{directives}{REPORT}"
    job, through, direct = both_ways(account, cluster, "sbatch", script, **options)
    assert not list(unified_diff(direct, through, n=0)), directives

    facts = dict(line.removeprefix("Alloc").split("=", 1) for line in direct if "=" in line)
    got = dict(entry.split("=") for entry in facts["TRES"].split(","))
    gpus = facts["JOB_GRES"].rpartition(":")[2]
    placed = job["placement"]
    assert (placed["nodes"], placed["cpus"]) == (int(got["node"]), int(got["cpu"])), directives
    assert placed["gpus"] == (int(gpus) if gpus.isdigit() else 0), directives
    assert placed["memory_mib"] in (None, read_size(got["mem"])), directives
    return direct


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_generated_script_gets_the_same_allocation_variables_files_and_steps(account, cluster, seed):
    assert_same(account, cluster, header("#SBATCH", CHOICES, seed))


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ("-n 4 --mem-per-cpu=1G", "steps overlap"),
        ("-n 4", "steps overlap"),
        ("-n 4 --mem=4G", "steps take turns"),
        ("-n 2 --gpus-per-task=1", "task 1 sees ,"),
        ("-p mixed --gpus-per-node=2 -x node4", "SLURM_GPUS_PER_NODE=2"),
        ("-N 1 --sockets-per-node=2 -c 2", "SLURM_NTASKS=2"),
        ("--gpus=4 --gpus-per-task=2", "SLURM_NTASKS=2"),
        ("-n 6 --overcommit", "SLURM_OVERCOMMIT=1"),
        ("-n 3 --ntasks-per-node=2", "SLURM_JOB_NUM_NODES=2"),
        ("--gres=gpu:1 -n 2 --mincpus=7", "SLURM_CPUS_ON_NODE=7"),
    ],
)
def test_options_that_act_on_each_other_are_the_same(account, cluster, options, line):
    assert line in assert_same(account, cluster, f"#SBATCH {options}\n")


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ("--gres=gpu:1 --exclusive --mem-per-cpu=128", "SLURM_GPUS_ON_NODE=16"),
        ("--gres=gpu:1 --exclusive=user", "SLURM_GPUS_ON_NODE=1"),
        ("--gpus=17", "SLURM_JOB_NUM_NODES=2"),
    ],
)
def test_a_job_that_needs_the_nodes_to_itself_is_the_same(account, cluster, options, line):
    assert line in assert_same(account, cluster, f"#SBATCH {options}\n", together=False)


def test_steps_overlap_under_the_memory_that_jobgate_adds(gateway, cluster):
    """The scheduler's own default, 4G, is above this grant."""
    account = gateway.account("lab", [GRANT[0] | {"memory": "2G"}])
    job, through, _ = both_ways(account, cluster, "sbatch", f"#!/bin/bash\n#SBATCH -p gpu -t 5 -n 4\n{REPORT}")
    assert {"steps overlap", "SLURM_MEM_PER_CPU=512"} <= set(through)
    assert job["placement"]["memory_mib"] == 2048


def test_singletons_run_one_after_another(account):
    script = (
        "#SBATCH -t 5 -J chain -d singleton\nmkdir only-one && until [ -e go ]; do sleep 0.1; done && rmdir only-one"
    )
    first, second = (account.submit(script, {}) for _ in range(2))
    account.wait(first, "running")
    account.wait(second, "accepted", reason="singleton")
    (account.workspace / "go").touch()
    assert [account.wait(job)["state"] for job in (first, second)] == ["completed", "completed"]
