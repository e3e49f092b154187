"""Over generated jobs: every suggested fix is true, and whatever is accepted is within the grant and the profile."""

import re
import shlex
from collections import Counter
from random import Random

import pytest

from core.units import parse_size
from sites.profiles.loading import bundled_names
from tests.sites.checking import check, grant_of, grid_engine_site, profile, qsub, sbatch

SITES = {name: profile(name) for name in bundled_names()} | {
    "counted": grid_engine_site('gpu_resource = "gpu"\nmulti_node_pe = "mpi"'),
    "per_slot": grid_engine_site('gpu_resource = "gpu"\ngpus_as = "count_per_slot"'),
}
JOBS = 400
PHRASES = {
    "gpus": r"(\d+) GPUs?",
    "cpus": r"(\d+) CPUs?",
    "tasks": r"(\d+) tasks?",
    "nodes": r"(\d+) nodes?",
    "memory": r"(\S+) of memory",
    "gpu_memory": r"(\S+) of GPU memory",
    "disk": r"(\S+) of disk",
    "walltime": r"a walltime of (\S+)",
    "queue": r"the queue (\S+)",
    "gpu_model": r"the GPU model (\S+)",
    "gpu_vendor": r"the GPU vendor (\S+)",
    "compute_capability": r"compute capability (\S+)",
}
SBATCH = """
    --gres=gpu:1 --gres=gpu:2 -G3 --gpus-per-task=1 --gpus-per-node=2 -N2 -N1 -n3 -n50 -c4 -c12 --ntasks-per-node=2
    --mem=0 --mem=20G --mem-per-cpu=8G --mem-per-gpu=40G --exclusive -t0 -t90 --cpus-per-gpu=5 --tmp=10G -a0-5
""".split()  # noqa: SIM905
QSUB = ["-q gpu.q", "-q 4gpu.q", "-pe smp 3", "-pe smp 8", "-pe mpi 8", "-pe mpi 6", "-pe threads 4", "-l gpu=2"]
QSUB += ["-l mem_free=30G", "-l h_rt=9999999", "-l h_rt=60", "-l nvidia_k20", "-l excl", "-l gpu_mem=10G", "-t 1-9"]


def jobs(site):
    random = Random(site.name)
    values = {
        "gpus": [0, 1, 1, 2, 3, 4, 6, 8, 9, 300],
        "cpus": [1, 2, 5, 8, 11, 17, 40, 100, 999],
        "tasks": [1, 2, 3, 8, 41],
        "nodes": [1, 1, 2, 3, 9],
        "memory": ["1G", "9G", "20G", "64G", "300G", "2T"],
        "gpu_memory": ["2G", "4G", "8G", "10G", "24G", "44G", "80G"],
        "disk": ["10G", "9T"],
        "walltime": ["90s", "1h", "3h", "4d", "15d"],
        "queue": [*site.queues, "nonesuch"],
        "gpu_model": [*site.gpus, "h200"],
        "gpu_vendor": ["nvidia", "amd"],
        "compute_capability": ["3.5", "7.5", "9.0"],
    }
    often = {"gpus": 0.8, "walltime": 0.8, "cpus": 0.4, "memory": 0.4}
    for _ in range(JOBS):
        job = {name: random.choice(each) for name, each in values.items() if random.random() < often.get(name, 0.12)}
        job["script"] = random.choice(
            ["srun true", "srun true", sbatch(*random.sample(SBATCH, 3)), qsub(*random.sample(QSUB, 2))]
        )
        job["fields"] = {"setup": random.random() < 0.05}
        classes = [
            {
                "gpus": random.choice([0, 1, 2, 4, 8]),
                "gpu_memory": random.choice(["4G", "8G", "32G", "48G"]),
                "memory": random.choice(["8G", "64G", "600G"]),
            }
            for _ in range(random.randint(1, 2))
        ]
        terms = {"max_gpus_in_use": random.choice([None, None, 2]), "restricted": random.choice([[], ["k20"]])}
        yield job | {"grant": random.choice([None, grant_of(*classes, **terms)])}


def suggestions(fix):
    """The changes that a fix's own words ask for."""
    sentence = re.search(r"Ask for (?!an admin)(.*?)\.(?: |$)", fix)
    for choice in sentence[1].split(", or for ") if sentence else []:
        change = {}
        for phrase in choice.split(" and "):
            phrase = re.sub(r".*\(at most (.*) in all\)| in all, not for each \w+", r"\1", phrase)
            (field, value), *_ = [(f, m[1]) for f, pattern in PHRASES.items() if (m := re.fullmatch(pattern, phrase))]
            change[field] = value
        yield change


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_each_suggested_value_makes_its_error_go(site):
    tried = Counter()
    for job in jobs(site):
        for error in check(site, **job).errors:
            for change in suggestions(error.fix):
                after = check(site, **job | change).errors
                assert (error.code, error.field) not in [(each.code, each.field) for each in after], (job, error)
                tried[error.code] += 1
    assert {"too_many_gpus", "too_many_cpus", "no_matching_gpu", "exceeds_grant"} <= set(tried)


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_what_is_accepted_is_within_the_profile_and_the_grant(site):
    verdicts = [(job, verdict) for job in jobs(site) if (verdict := check(site, **job)).ok]
    assert len(verdicts) >= 10
    for job, verdict in verdicts:
        placed, limits = verdict.placement, site.limits
        assert all(getattr(placed, field) == job[field] for field in ("gpus", "nodes") if field in job), job
        assert placed.cpus >= job.get("cpus", 1), job
        assert placed.gpus <= (limits.max_gpus or placed.gpus), job
        assert placed.walltime_seconds <= (limits.max_walltime or placed.walltime_seconds), job
        assert placed.gpus or job["fields"]["setup"] or not limits.gpu_required, job
        if placed.gpus and limits.max_cpus_per_gpu:
            assert placed.cpus <= placed.gpus * limits.max_cpus_per_gpu, job
        queues = [queue for name, queue in site.queues.items() if placed.queue == (None if queue.implicit else name)]
        assert any(holds(nodes, placed, job, site) for queue in queues for nodes in queue.nodes), job
        if grant := job["grant"]:
            assert any(covers(each, verdict, job, site) for each in grant.job_classes), job
            assert placed.gpus <= (grant.max_gpus_in_use or placed.gpus), job
            assert placed.gpu_model != "k20" or grant.restricted, job
        assert all(shlex.split(directive)[0].startswith("-") for directive in verdict.directives)


def holds(nodes, placed, job, site):
    floor = parse_size(job.get("gpu_memory", "0G")) if placed.gpus and not site.unlisted_gpus else 0
    return (
        placed.gpus <= nodes.gpus * placed.nodes
        and placed.cpus <= (nodes.cpus or placed.cpus) * placed.nodes
        and (placed.memory_mib or 0) <= (nodes.memory or 2**31) * placed.nodes
        and (not floor or floor <= site.gpus[nodes.gpu].memory)
    )


def covers(job_class, verdict, job, site):
    placed = verdict.placement
    memory = placed.memory_mib
    if memory is None and (site.scheduler == "slurm" or site.sge.memory_resource):  # it may get whole nodes
        memory = placed.nodes * max(nodes.memory or 2**31 for nodes in site.queues[placed.queue].nodes)
    return (
        placed.gpus <= job_class.gpus
        and (memory or 0) <= job_class.memory
        and parse_size(job.get("gpu_memory", "0G")) <= job_class.gpu_memory
        and parse_size(job.get("disk", "0G")) <= job_class.disk
    )
