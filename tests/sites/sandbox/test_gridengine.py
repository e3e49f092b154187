import os

import pytest

from sites.profiles.loading import load_profile, parse_profile
from sites.sandbox import Cluster
from sites.sandbox.keeper import descendants

OTHER_SITE = """
format = 1
name = "other"
scheduler = "sge"
sge = {{ gpus_as = "{gpus_as}", memory_resource = "h_vmem", other_resources = ["ib"] {resource} }}
gpus.t4 = {{ memory = "16G" }}
queues."gpu.q".nodes = [{{ count = 1, gpu = "t4", gpus = 4, cpus = 8, memory = "64G" }}]
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, running):
    folder = tmp_path_factory.mktemp("sge") / "with a space" / ("long" * 30)
    with running(Cluster(folder, load_profile("wynton"))) as cluster:
        yield cluster


def output_of(cluster, options, script="echo $SGE_GPU"):
    result = cluster.run(f"rm -f out; qsub -sync y -w e -j y -o out {options} >&2 && cat out", input=script)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize(
    ("options", "gpus"),
    [("", 0), ("-q gpu.q -pe smp 2", 2), ("-q 4gpu.q", 4), ("-q gpu.q -pe mpi 8 -l excl=true -R y", 4)],
)
def test_slots_are_gpus(cluster, options, gpus):
    assert len(output_of(cluster, options).replace(",", " ").split()) == gpus


def test_floors_choose_the_node_and_memory_is_the_profiles(cluster):
    options = "-q gpu.q -l compute_cap=80,gpu_mem=20000M,mem_free=400G,scratch=10G"
    assert output_of(cluster, options, "echo $HOSTNAME").startswith("qb3-atgpu")
    assert cluster.run(f"qsub -w v -b y {options} -l 'h=!qb3-atgpu*' true").returncode == 1


def test_jobs_on_one_node_get_different_gpus(cluster, eventually):
    script = "echo $SGE_GPU >> given; until [ -e release ]; do sleep 0.05; done"
    cluster.run("touch given; qsub -t 1-2 -q gpu.q@node1 -pe smp 2", input=script)
    eventually(lambda: len((cluster.home / "given").read_text().split()) == 2)
    cluster.run("touch release")
    assert sorted((cluster.home / "given").read_text().split()) == ["0,1", "2,3"]


def test_the_shebang_is_ignored_and_qacct_knows_the_outcome(cluster, eventually):
    cluster.run("qsub -N seven", input="#!/bin/false\nexit 7\n")
    eventually(lambda: cluster.run("qacct -j seven | grep exit_status").stdout.split()[:2] == ["exit_status", "7"])


def test_hosts_report_their_gpus(cluster):
    assert "gpu.ndev=4" in cluster.run("qconf -se node1").stdout


def test_only_sshd_has_a_port(cluster, listening):
    sshd = set(cluster.daemon("sshd").pids())
    assert listening(sshd) == {"0100007F"}
    others = {pid for pid, name in descendants(os.getpid()).items() if name.startswith("sge_")}
    assert len(others) > len(cluster.layout.nodes)
    assert listening(others) == set()


def test_a_job_waits_through_a_restart_of_the_master(cluster):
    job = cluster.run("qsub -terse -h -b y true").stdout
    cluster.daemon("sge_qmaster").kill()
    assert cluster.run("qstat").returncode == 1
    cluster.daemon("sge_qmaster").start()
    assert cluster.run(f"qstat -j {job}").returncode == 0


def test_a_gpu_may_be_a_flag_and_a_module_may_need_another(tmp_path, running):
    with running(Cluster(tmp_path, load_profile("manchester"))) as cluster:
        assert output_of(cluster, "-l nvidia_k20") == "0"
        assert cluster.run("module load libs/cuDNN/7.0.3").returncode == 1
        assert cluster.run("module load libs/cuda/8.0.44 && module load libs/cuDNN/7.0.3").returncode == 0


@pytest.mark.parametrize(
    ("gpus_as", "options", "gpus"),
    [
        ("count", "-l cuda=3 -pe smp 2", "0,1,2"),
        ("count_per_slot", "-l cuda=2 -pe smp 2", "0,1,2,3"),
        ("queue", "", "0"),
    ],
)
def test_other_spellings_of_gpus(tmp_path, running, gpus_as, options, gpus):
    resource = "" if gpus_as == "queue" else ', gpu_resource = "cuda"'
    with running(Cluster(tmp_path, parse_profile(OTHER_SITE.format(gpus_as=gpus_as, resource=resource)))) as cluster:
        assert output_of(cluster, f"-q gpu.q -l h_vmem=256M,ib {options}") == gpus
        assert output_of(cluster, "", "echo without a memory request") == "without a memory request"
