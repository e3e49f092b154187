"""Generated scripts go through jobgate and through the real qsub, and the resources agree."""

import math
import re
from random import Random

import pytest

from sites.sandbox import Cluster
from sites.schedulers.gridengine.directives import option_tables
from tests.sites.checking import accepted, check, grid_engine_site, profile, qsub
from tests.support.clusters import running

SCRIPTS = 25
CHOICES = [
    ["-q gpu.q", "-q gpu.*", "-l q=gpu.q"],
    ["", "-pe smp 2", "-pe smp 4 -pe smp 3", "-pe mpi_onehost 2", "-pe smp 1"],
    ["-l h_rt=3600", "-l h_rt=0:90:0", "-l h_rt=::90", "-l h_rt=1:00:00,h_rt=2:00:00", "-l h_rt=99 -l h_rt=24:00:00"],
    ["-l mem_free=.5G", "-l mem_free=2g", "-l mem_free=1500M", "-l mem_free=700m", "-l mem_free=3000000000"],
    ["", "-cwd", "-j y", "-N 'train'", "-S /bin/bash", "-m bea", "-r n", "-l scratch=1G", "-l gpu_mem=8G"],
]
DECOYS = ["# #$ -pe smp 4", "##$ -pe smp 4", " #$ -l h_rt=1", "", "true", "#$", "#SBATCH -t 1"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running(Cluster(tmp_path_factory.mktemp("sge"), profile("wynton"))) as cluster:
        yield cluster


def generated(seed):
    random = Random(seed)
    options = [option for option in map(random.choice, CHOICES) if option]
    random.shuffle(options)
    lines = ["#!/bin/bash"]
    while options:
        line = random.choice(["#$ ", "#$", "#$\t"]) + options.pop()
        line += f" {options.pop()}" if options and random.random() < 0.3 else ""
        lines += [
            line + random.choice(["", "", "# -pe smp 4", " # it's"]),
            *random.sample(DECOYS, random.randint(0, 1)),
        ]
    return "\n".join(lines) + "\n"


def requested(cluster, script, directives=()):
    """What the scheduler holds for the job, with each figure as the number that it made of it."""
    done = cluster.run(
        f"id=$(qsub -terse -h -w e {' '.join(directives)}) || exit; qstat -xml -j $id; qdel $id; true", input=script
    )
    assert done.returncode == 0, (done.stderr, script)
    figures = dict(re.findall(r"<CE_name>(\w+)<.*?<CE_doubleval>([\d.]+)<", done.stdout, re.DOTALL))
    slots = re.search(r"<JB_pe_range>.*?<RN_min>(\d+)<", done.stdout, re.DOTALL)
    slots = int(slots[1]) if slots else 1
    return {
        "gpus": slots,
        "memory_mib": slots * math.ceil(float(figures["mem_free"]) / 2**20),
        "walltime_seconds": float(figures["h_rt"]),
    }


@pytest.mark.parametrize("seed", range(SCRIPTS))
def test_a_script_and_its_directives_ask_for_what_jobgate_says(cluster, seed):
    script = generated(seed)
    verdict = accepted("wynton", script)
    as_written = requested(cluster, script)
    assert {field: getattr(verdict.placement, field) for field in as_written} == as_written, script
    assert requested(cluster, "true\n", verdict.directives) == as_written, verdict.directives


@pytest.mark.parametrize("tasks", ["5", "1:500", "1-10:3", "2-2"])
def test_an_array_has_the_tasks_that_qsub_gives_it(cluster, tasks):
    script = qsub("-q gpu.q -l h_rt=60", f"-t {tasks}")
    first, last, step = re.search(
        r"tasks: +(\d+)-(\d+):(\d+)", cluster.run("qsub -verify", input=script).stdout
    ).groups()
    assert accepted("wynton", script).launch.tasks == list(range(int(first), int(last) + 1, int(step)))


@pytest.mark.parametrize(
    "options",
    [
        "-l h_rt=1:30",
        "-l h_rt=$T",
        "-l mem_free=lots",
        "-l nonesuch=1",
        "-lh_rt=10",
        "-pe smp",
        "-pe nonesuch 2",
        "-q 4gpu.q -pe smp 4",
        "-q nonesuch.q",
        "-j",
    ],
)
def test_what_never_starts_on_grid_engine_is_refused(cluster, options):
    script = qsub("-l h_rt=60", options)
    assert cluster.run("qsub -w v", input=script).returncode != 0
    assert [error.line for error in check("wynton", script).errors] == [3]


@pytest.mark.parametrize(
    "resources",
    [
        {"gpus": 1, "gpu_memory": "48G"},
        {"gpus": 1, "gpu_model": "a40"},
        {"gpus": 2, "gpu_memory": "8G", "compute_capability": "6.1", "disk": "10G"},
        {"gpus": 2, "tasks": 8},
        {"gpus": 4, "queue": "4gpu.q", "memory": "30G"},
        {"gpus": 8},
        {"gpus": 1, "fields": {"modules": ["cuda/7.5"], "array": "1-9:2%2"}},
        {"cpus": 4, "fields": {"setup": True}},
        {"script": "#SBATCH -G1 -a 0-3 --signal=B:USR1@60\nsrun true"},
    ],
    ids=str,
)
def test_an_accepted_job_can_start(cluster, resources):
    directives = accepted("wynton", walltime="1h", **resources).directives
    assert "found suitable queue" in cluster.run(f"qsub -w v {' '.join(directives)}", input="true\n").stdout


def test_a_sixth_site_needs_only_a_profile(tmp_path):
    site = grid_engine_site('gpu_resource = "gpu_card"')
    directives = accepted(site, qsub("-l gpu_card=2 -pe threads 6")).directives
    with running(Cluster(tmp_path, site)) as cluster:
        script = 'echo "$QUEUE $NSLOTS"; qstat -r -u "$USER" | grep -o "gpu_card=[0-9]*"\n'
        done = cluster.run(f"qsub -sync y -cwd -j y -o out {' '.join(directives)} >&2 && cat out", input=script)
    assert done.stdout.split() == ["cuda.q", "6", "gpu_card=2"]


def test_every_option_of_qsub_is_in_a_table(cluster):
    listed = set(re.findall(r"^ +\[(-[\w@]+)", cluster.run("qsub -help").stdout, re.MULTILINE))
    # Debian's build also lists some options of qconf and qrsub, by mistake.
    strays = {"-Ap", "-astnode", "-at", "-dul", "-he", "-mattr", "-srqs"}
    assert len(listed) > 40
    assert listed - strays - {*option_tables.UNDERSTOOD, *option_tables.HARMLESS, *option_tables.REFUSED} == set()
