"""From `site discover` to a GPU job on a Grid Engine, in each way that a site may ask for a GPU."""

import pytest

from sites.doctor import access, basics, profile, trial_jobs
from sites.profiles.loading import parse_profile
from tests.support.clusters import ask, cluster_for
from tests.support.connecting import (
    add_site,
    details,
    discovered,
    findings,
    open_account,
    site_command,
    stored_site,
    work_until,
)
from tests.support.people import ok

PROFILE = """\
format = 1
name = "lab"
scheduler = "sge"
sge = { gpus_as = "slots", memory_resource = "mem_free", gpu_memory_resource = "gpu_mem", multi_node_pe = "mpi" }
gpus.v100 = { memory = "32G", usable_memory = "32510M" }
gpus.novel = { memory = "20G", usable_memory = "20100M" }

[queues."gpu.q"]
max_walltime = "2d"
nodes = [
    { count = 1, gpu = "v100", gpus = 2, cpus = 8, memory = "64G" },
    { count = 1, gpu = "novel", gpus = 2, cpus = 8, memory = "64G" },
]
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("sge"), PROFILE) as cluster:
        yield cluster


def test_a_new_cluster_has_no_accounting_to_read_which_is_only_a_warning(db, cluster):
    assert "There is none to read" in details(findings(stored_site(cluster), basics.accounting), "warning")


def test_the_discovered_profile_runs_a_gpu_job(transactional_db, cluster, tmp_path, tutor, administrator):
    text = discovered(cluster)
    profile = parse_profile(text)
    assert profile.sge == cluster.profile.sge
    v100, unknown = profile.gpus["v100"], profile.gpus["gpu"]
    assert (v100.memory, v100.usable_memory, v100.compute_capability, v100.hosts) == (32768, 32510, "7.0", "node1")
    assert (unknown.memory, unknown.compute_capability, unknown.hosts) == (20480, None, "node2")
    assert 'memory = "20G"  # CHECK: Rounded up from the 20100 MiB' in text
    assert profile.queues["gpu.q"].max_walltime == 2 * 86400

    add_site(cluster, tmp_path, text)
    open_account(tutor, administrator, gpu_memory="32G")
    request = {"script": "echo $HOSTNAME $CUDA_VISIBLE_DEVICES", "resources": {"gpus": 2, "gpu_memory": "32G"}}
    job = work_until(tutor, ok(tutor.post("/jobs", request), 202), "completed")
    assert b"".join(tutor.get(f"/jobs/{job['id']}/logs")) == b"node1 0,1\n"

    done = site_command("doctor", "lab", "--job")
    assert done.exit_code == 0, done.stdout
    assert "ran on node2, with GPU 0" in done.stdout


def test_the_doctor_takes_a_discovered_host_that_hands_out_more_memory_than_it_has(db, cluster):
    ask(cluster, "qconf -mattr exechost complex_values mem_free=128G node1")
    try:
        text = discovered(cluster)
        found = findings(stored_site(cluster, profile_text=text), profile.profile)
    finally:
        ask(cluster, "qconf -mattr exechost complex_values mem_free=64G node1")
    assert 'memory = "128G"' in text
    assert [finding.outcome for finding in found] == ["ok"], found


def test_a_key_that_cannot_be_read_is_not_blamed_on_the_cluster(db, cluster):
    site = stored_site(cluster, control_key_file=str(cluster.key), key_file=str(cluster.folder / "gone"))
    (finding,) = findings(site, access.keys)
    assert "Cannot use the key" in finding.detail
    assert f"site update {site.name}" in finding.fix


def test_a_profile_in_another_sites_spelling(db, cluster):
    text = PROFILE.replace('"slots"', '"count", gpu_resource = "gpu_card", pe = "threads"').replace("2d", "3d")
    failures = details(findings(stored_site(cluster, profile_text=text), profile.profile, trial_jobs.dry_runs))
    assert "sge.gpu_resource is gpu_card, which `qconf -sc` does not list" in failures
    assert "sge.pe is threads, but the parallel environments are mpi, smp" in failures
    assert "may run 2d, but the profile allows 3d" in failures
    assert 'refuses a job of jobgate: Unable to run job: unknown resource "gpu_card"' in failures


@pytest.mark.parametrize(
    ("name", "definition", "value", "gpus_as"),
    [
        ("gpu_card", "INT <= YES JOB", 2, "count"),
        ("ngpus", "INT <= YES YES", 2, "count_per_slot"),
        ("nvidia_v100", "BOOL == YES NO", "true", "flag"),
    ],
)
def test_a_resource_for_gpus_is_found(db, cluster, name, definition, value, gpus_as):
    add = f"qconf -sc >before; (cat before; echo '{name} {name} {definition} 0 0') >after; qconf -Mc after"
    ask(cluster, f"{add} && qconf -aattr exechost complex_values {name}={value} node1")
    try:
        site = stored_site(cluster, profile_text=discovered(cluster))
        found = findings(site, trial_jobs.dry_runs)
    finally:
        ask(cluster, f"qconf -dattr exechost complex_values {name} node1 && qconf -Mc before")
    profile = site.profile
    assert (profile.sge.gpus_as, profile.sge.gpu_resource or profile.gpus["v100"].resource) == (gpus_as, name)
    assert [nodes.gpus for nodes in profile.queues["gpu.q"].nodes] == [2, 0]
    assert [finding.outcome for finding in found] == ["ok"] * 2, found
