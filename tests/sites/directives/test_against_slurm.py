"""Generated scripts go through jobgate and through the real sbatch, and the resources agree."""

import re
from random import Random

import pytest

from sites.sandbox import Cluster
from sites.schedulers.slurm.directives import option_tables
from sites.schedulers.slurm.directives.syntax import read_size, read_time
from tests.sites.checking import accepted, check, profile, sbatch
from tests.support.clusters import running

SCRIPTS = 25
# Each script takes one choice of each list. Together they stay within the site's limits.
CHOICES = [
    [
        "--gres=gpu", "--gres gpu:2", "--gres=gpu:v100", "--gres=gpu:v100:2", "-G1", "-G 2", "--gpus=v100:3",
        "--gpus-per-node=2", "--gpus-per-n v100:1", "--gres=gpu:4 --gres=gpu:1", "-n 2 --gpus-per-task=1",
        "-n2 --gpus-per-task v100:2", "--gres='gpu:2' -n 2", '--gres="gpu:1" -N1', "--gres=gpu:2 --ntasks-per-node=3",
        "--gres=gpu:1 --tasks-per-node 2 --nodes=1-1",
    ],
    ["", "-c4", "-c 3", "--cpus-per-t=2", "--cpus-per-task 5", "--cpus-per-gpu=4", "-c1 -c 2"],
    ["--mem=2g", "--mem 8GB", "--mem=1500", "--mem=3000K", "--mem-per-cpu=700", "--mem-per-cpu 2G", "--mem-per-g=6G"],
    ["-t90", "-t 3:30", "--time=1:02:03", "--time 2-12", "-t 0-3:05", "--time=1-0:0:1", "-t 5 --time=7"],
    ["", "-J 'a # b'", "--job=x\\#y", "--part gpu", "-pgpu", "--no-requeue", "--mail-type=END,FAIL", "-Q"],
]  # fmt: skip
DECOYS = ["###SBATCH -c 9", "# SBATCH -c 9", " #SBATCH --mem=99G", "", "   ", "# a comment", "#sbatch -G8"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running(Cluster(tmp_path_factory.mktemp("slurm"), profile("magdeburg"))) as cluster:
        yield cluster


def generated(seed):
    random = Random(seed)
    options = [option for option in map(random.choice, CHOICES) if option]
    random.shuffle(options)
    lines = ["#!/bin/bash"]
    while options:
        line = random.choice(["#SBATCH ", "#SBATCH\t", "#SBATCH   "]) + options.pop()
        line += f" {options.pop()}" if options and random.random() < 0.3 else ""
        lines += [line + random.choice(["", "", " # -c 9", "\t#it's"]), *random.sample(DECOYS, random.randint(0, 1))]
    return "\n".join([*lines, "sleep 60", "#SBATCH --mem=77G"]) + random.choice(["", "\n"])


def allocated(cluster, script, directives=()):
    """What Slurm gives the running job."""
    done = cluster.run(
        f"""id=$(sbatch --parsable {" ".join(directives)}) || exit
        for try in $(seq 600); do squeue -hj $id -o %T | grep -q RUNNING && break; sleep 0.05; done
        scontrol -d show job $id; scancel $id""",
        input=script,
    )
    assert done.returncode == 0, (done.stderr, script)
    job = dict(re.findall(r"(\w+)=(\S+)", done.stdout))
    assert job["JobState"] == "RUNNING", script
    resources = dict(entry.split("=") for entry in job.get("AllocTRES", job.get("TRES")).split(","))
    return {
        "nodes": int(resources["node"]),
        "gpus": int(job["JOB_GRES"].rpartition(":")[2]),
        "cpus": int(resources["cpu"]),
        "memory_mib": read_size(resources["mem"]),
        "walltime_seconds": read_time(job["TimeLimit"]),
    }


def assert_agreement(cluster, script):
    verdict = accepted("magdeburg", script)
    as_written = allocated(cluster, script)
    assert {field: getattr(verdict.placement, field) for field in as_written} == as_written, script
    assert allocated(cluster, "#!/bin/bash\nsleep 60\n", verdict.directives) == as_written, verdict.directives


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_a_script_and_its_directives_get_what_jobgate_says(cluster, seed):
    assert_agreement(cluster, generated(seed))


@pytest.mark.parametrize(
    "options",
    [
        "--gres=gpu:1 --exclusive --mem-per-cpu=10",
        "--gres=gpu:1 --mem=0",
        "--gpus-per-node=2 --gres=gpu:1 --mem=1G",
        "--gres=gpu:2 --cpus-per-gpu=3 -n 4 --mem=1G",
        "--gpus=4 --gpus-per-task=2 --mem=1G",
        "-n 4 --ntasks-per-gpu=2 --mem=1G",
        "--gpus=2 --ntasks-per-gpu=2 --mem=1G",
        "-G1 --mincpus=7 --mem=1G",
    ],
)
def test_options_that_act_on_each_other_agree(cluster, options):
    assert_agreement(cluster, sbatch(options, "-t 5", body="sleep 60"))


@pytest.mark.parametrize(
    "options",
    [
        "--mem=1.5G",
        "--mem=1G --mem-per-cpu=1G",
        "-c 2 --cpus-per-gpu=2",
        "--gres=gpu:4",
        "--time=1:2:3:4",
        "--time=1h",
        "--gpus-p=1",
        "--walltime=10",
        "-J two words",
        "--mail-type=SOMETIMES",
        "--mem = 4G",
        "-c $N",
        "--hold=yes",
        "-J 'open",
    ],
)
def test_what_sbatch_refuses_is_refused(cluster, options):
    script = sbatch("--gpus=1", options)
    assert cluster.run("sbatch --test-only", input=script).returncode != 0
    assert [error.line for error in check("magdeburg", script).errors] in ([2], [3])


def test_every_option_of_sbatch_is_in_a_table(cluster):
    listed = re.findall(r"^ +(?:-(\w), +)?--([a-z-]+)", cluster.run("sbatch --help").stdout, re.MULTILINE)
    known = {*option_tables.UNDERSTOOD, *option_tables.HARMLESS, *option_tables.REFUSED}
    assert len(listed) > 80
    assert {name for _, name in listed} - known == set()
    assert {letter: name for letter, name in listed if letter}.items() <= option_tables.SHORT.items()
