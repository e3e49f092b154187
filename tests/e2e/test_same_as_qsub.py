"""A script does through the gateway what it does under qsub. `docs/scripts.md` lists what may differ."""

from difflib import unified_diff

import pytest

from tests.support.clusters import cluster_for
from tests.support.comparing import both_ways, header

SEEDS = 12
PROFILE = """
format = 1
name = "grid"
scheduler = "sge"
poll_interval = "1s"
gpus.t4.memory = "16G"
environment.gpu_variable = "SGE_GPU"
queues."gpu.q".nodes = [{ count = 2, gpu = "t4", gpus = 8, cpus = 32, memory = "128G" }]
[sge]
gpu_resource = "gpu"
memory_resource = "mem_free"
disk_resource = "scratch"
multi_node_pe = "mpi"
"""
GRANT = [{"name": "any", "gpus": 4, "memory": "128G", "disk": "10G"}]

CHOICES = [
    ["-l gpu=1", "-l gpu=2"],
    ["", "-pe smp 2", "-pe smp 1", "-pe mpi 3"],
    ["", "-l mem_free=2G", "-l h_vmem=2G", "-l mem_free=1G,h_vmem=3g", "-l h_data=1G,h_rss=2G", "-l s_vmem=2G,vf=1G"],
    ["", "-N fit", "-j y", "-o sub", "-o sub/ -e $JOB_NAME.$TASK_ID.err", "-j y -o :$USER-$JOB_ID.log", "-t 3-3"],
    ["", "-A thesis", "-js 0", "-i in.txt", "-l h_stack=64M", "-l scratch=1G", "-v A=1"],
]  # fmt: skip

REPORT = r"""
echo out
echo err >&2
{
    qstat -xml -j "$JOB_ID" | grep -oE '<CE_(name|doubleval)>[^<]+' | paste - - | sort
    # Left out is what differs between any two jobs, or between two logins.
    env | grep -E '^(SGE_|JOB_NAME|REQ|NSLOTS|NHOSTS|NQUEUES|QUEUE|PE=|RESTARTED|ENVIRONMENT|A=)' |
        grep -vE '^SGE_(JOB_SPOOL_DIR|GPU|O_PATH|O_MAIL)=' | sort
    ulimit -S -v -d -m -s
    ulimit -H -v -d -m -s
    echo "in $PWD, reads $(cat), has $(tr -cd , <<<"$SGE_GPU,"), finds $(grep -c '^report' "$JOB_SCRIPT")"
    grep -r -xE 'out|err' . | sort
    cat "$SGE_STDOUT_PATH" "$SGE_STDERR_PATH"
} | sed -E "s#//#/#; s/(\.[oe])$JOB_ID\b/\1ID/; s/-$JOB_ID\.log/-ID.log/; s/\.3$/.TASK/; s/\.3:/.TASK:/" >draft
mv draft report
"""


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("grid"), PROFILE) as cluster:
        gateway.add_site("grid", cluster)
        yield cluster


@pytest.fixture(scope="module")
def account(gateway, cluster):
    return gateway.account("grid", GRANT)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_generated_script_gets_the_same_resources_limits_variables_and_files(account, cluster, seed):
    directives = header("#$", CHOICES, seed)
    script = f"#!/bin/bash\n#$ -cwd -S /bin/bash -q gpu.q -l h_rt=0:5:0\n{directives}{REPORT}"
    job, through, direct = both_ways(account, cluster, "qsub", script)
    assert not list(unified_diff(direct, through, n=0)), directives
    assert f"NSLOTS={job['placement']['cpus']}" in direct


def test_a_job_that_grid_engine_packs_onto_too_few_nodes_for_its_gpus_fails(account):
    job = account.run("echo ran", {"gpus": 2, "nodes": 2, "cpus": 4, "walltime": "5m"})
    assert (job["state"], job["stdout"]) == ("failed", "")
    assert "1 of 2 nodes" in job["stderr"]
