"""Which options the scheduler gets: the script's own, the site's spelling for a request, and little else."""

import pytest

from core.errors import Malformed
from sites.profiles.loading import parse_profile
from sites.schedulers.records import QueueDefaults
from tests.sites.checking import accepted, check, codes, grant_of, grid_engine_site, qsub, sbatch

SMALL_GRANT = grant_of({"gpus": 8, "memory": "24G"})


def lab(*lines):
    return parse_profile(
        """
        format = 1
        name = "lab"
        scheduler = "slurm"
        defaults.walltime = "1h"
        gpus.v100 = { memory = "32G" }
        queues.gpu.nodes = [{ count = 2, gpu = "v100", gpus = 4, cpus = 16, memory = "64G" }]
        """
        + "\n".join(lines)
    )


def options(verdict):
    """Those that vary here."""
    usual = ("--partition", "--time", "-q ", "-l h_rt")
    return " ".join(each for each in verdict.directives if not each.startswith(usual))


@pytest.mark.parametrize(
    ("written", "submitted"),
    [
        ("-n 4 --mem-per-cpu=1G", "--ntasks=4 --mem-per-cpu=1G"),
        ("-N 2 -c 4", "--nodes=2 --cpus-per-task=4"),
        ("--gpus-per-node=2 --cpus-per-gpu=4 --mem-per-gpu=8G", "--gpus-per-node=2 --cpus-per-gpu=4 --mem-per-gpu=8G"),
        ("-n 4 --mem=1G", "--nodes=1 --ntasks=4 --mem=1G"),
        ("-n 4 --gres=gpu:1", "--gres=gpu:1 --nodes=1 --ntasks=4"),
        ("-N 1-2 -w node[1-2]", "--nodes=2 --nodelist='node[1-2]'"),
        ("--gres=gpu:1 --gpus=2 --hint=nomultithread", "--gres=gpu:1 --gpus=2 --hint=nomultithread"),
        ("--gpus=5", "--nodes=2 --gpus=5"),
        ("-N 1-2 -n 20", "--nodes=2 --ntasks=20"),
    ],
)
def test_nodes_are_added_only_where_more_nodes_would_bring_more(written, submitted):
    assert options(accepted(lab(), sbatch(written))) == submitted


@pytest.mark.parametrize(
    ("written", "resources", "submitted"),
    [
        ("--gpus-per-node=4 -N 2", {"gpus": 2}, "--nodes=2 --gpus-per-node=1"),
        ("--gpus-per-task=1 -n 4", {"gpus": 2}, "--gres=gpu:2 --nodes=1 --ntasks=4"),
        ("-n 4 --mem-per-cpu=1G", {"memory": "8G"}, "--ntasks=4 --mem-per-cpu=2G"),
        ("-G 2 --cpus-per-gpu=2", {"cpus": 8}, "--nodes=1 --gpus=2 --cpus-per-gpu=4"),
        ("-n 4 --ntasks-per-node=2", {"nodes": 1}, "--nodes=1 --ntasks=4"),
        ("-N 2 --ntasks-per-node=2", {"tasks": 8}, "--nodes=2 --ntasks=8 --ntasks-per-node=4"),
        ("-t 5", {"gpus": 2, "cpus": 8}, "--gres=gpu:2 --cpus-per-task=8"),
    ],
)
def test_the_requests_resources_keep_the_scripts_spelling_where_they_can(written, resources, submitted):
    assert options(accepted(lab(), sbatch(written), **resources)) == submitted


@pytest.mark.parametrize(
    ("spelling", "submitted"),
    [
        ("", "--gres=gpu:2 --nodes=1 --cpus-per-task=8 --mem=16G"),
        ('gpus_as = "gpus"\nmemory_as = "--MEM-per-cpu"', "--nodes=1 --gpus=2 --cpus-per-task=8 --mem-per-cpu=2G"),
        (
            'gpus_as = "gpus-per-node"\ncpus_as = "cpus-per-gpu"\nmemory_as = "mem-per-gpu"',
            "--nodes=1 --gpus-per-node=2 --cpus-per-gpu=4 --mem-per-gpu=8G",
        ),
        ('cpus_as = "none"\nmemory_as = "none"', "--gres=gpu:2 --nodes=1"),
    ],
)
def test_a_request_is_spelled_as_the_profile_says(spelling, submitted):
    assert options(accepted(lab("[slurm]", spelling), gpus=2, cpus=8, memory="16G")) == submitted


@pytest.mark.parametrize(
    ("defaults", "submitted", "memory"),
    [
        (QueueDefaults(memory_per_cpu=2048), "", None),
        (QueueDefaults(memory_per_node=24576), "", None),
        (QueueDefaults(memory_per_cpu=8192, memory_per_gpu=8192), "", None),
        (QueueDefaults(memory_per_cpu=8192), " --mem-per-cpu=6G", 24576),
        (QueueDefaults(), " --mem-per-cpu=6G", 24576),
    ],
    ids=str,
)
def test_memory_is_added_only_if_the_schedulers_default_is_above_the_grant(defaults, submitted, memory):
    verdict = accepted(lab(), sbatch("--gres=gpu:2 -c 4"), grant=SMALL_GRANT, defaults={"gpu": defaults})
    assert (options(verdict), verdict.placement.memory_mib) == (f"--gres=gpu:2 --cpus-per-task=4{submitted}", memory)


def test_the_cpus_that_slurm_adds_for_a_gpu_count_with_their_memory():
    known = {"grant": SMALL_GRANT, "defaults": {"gpu": QueueDefaults(cpus_per_gpu=4)}}
    placement = accepted(lab(), sbatch("--gres=gpu:2 --mem-per-cpu=3G"), **known).placement
    assert (placement.cpus, placement.memory_mib) == (8, 24576)
    assert codes(check(lab(), sbatch("--gres=gpu:2 --mem-per-cpu=4G"), **known).errors) == ["exceeds_grant"]


def test_memory_for_each_cpu_of_a_node_of_unknown_size_is_not_within_a_grant():
    script = sbatch("-p cpunodes --exclusive --mem-per-cpu=1G")
    assert codes(check("toronto", script, grant=grant_of()).errors) == ["exceeds_grant"]


def test_a_sites_own_options_join_the_scripts():
    site = lab(
        "[slurm]",
        'options = ["-C gpu", "--gres scratch:1", "--licenses=fs", "--nv", "-A all"]',
        'other_features = ["ib"]',
        'plugin_options = ["--container-image", "container-writable"]',
    )
    script = sbatch("--gres=gpu:1 -C 'ib&gpu' -L other -A all", "--container-image 'a b\\#c' --container-writable")
    verdict = accepted(site, script)
    assert options(verdict) == (
        "--gres=gpu:1,scratch:1 --constraint='gpu&ib' --container-image='a b#c' --container-writable "
        "--licenses=fs --nv --account=all"
    )
    assert [(warning.code, warning.line) for warning in verdict.warnings] == [("directive_ignored", 2)]
    assert "-l centos=7" in accepted(grid_engine_site('gpu_resource = "gpu"\noptions = ["-l centos=7"]')).directives


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('slurm.options = ["--mem=1G"]', "sets --mem"),
        ('slurm.options = ["--gres=nvme:1,gpu:1"]', "sets --gres"),
        ('slurm.options = ["-C gpu -N 2"]', "more than one"),
        ('slurm.options = ["--mem-per-c 1G"]', "sets --mem-per-cpu"),
        ('slurm.options = ["--tres-per-task=gres/gpu:4"]', "sets --tres-per-task"),
        ('sge.options = ["-l a=1,h_vmem=100G"]', "sets h_vmem"),
        ('slurm.options = ["gpu"]', "not an option"),
        ('slurm.plugin_options = ["--gpus-per"]', "sbatch's own"),
        ('sge.options = ["-l a=1 -pe smp 4"]', "sets -pe"),
    ],
)
def test_a_profile_cannot_add_an_option_that_would_undo_the_check(line, says):
    with pytest.raises(Malformed, match=says):
        lab(line)


@pytest.mark.parametrize(
    ("own", "written", "resources", "submitted"),
    [
        ("mem_free", "-l h_vmem=4G", {}, "-l h_vmem=4G"),
        ("mem_free", "-l mf=1g,h_vmem=4G", {}, "-l mem_free=1g -l h_vmem=4G"),
        ("mem_free", "-l tmem=4G", {}, "-l mem_free=4G"),
        ("h_vmem", "-l mem_free=4G", {}, "-l mem_free=4G -l h_vmem=4G"),
        ("mem_free", "-pe smp 2 -l h_vmem=4G", {"memory": "2G"}, "-pe smp 2 -l h_vmem=1G"),
        ("mem_free", "-pe smp 2 -l h_vmem=4G", {"cpus": 8}, "-pe smp 8 -l h_vmem=1G"),
    ],
)
def test_grid_engines_memory_resources_are_kept(own, written, resources, submitted):
    site = parse_profile(f'based_on = "wynton"\nsge.memory_resource = "{own}"')
    assert options(accepted(site, qsub(f"-l h_rt=60 {written}"), **resources)) == submitted


def test_a_job_gets_a_mig_slice_only_if_it_asks():
    site = parse_profile("""
        format = 1
        name = "lab"
        scheduler = "slurm"
        defaults.walltime = "1h"
        gpus.h100 = { memory = "80G", gres_type = "h100" }
        gpus.small = { memory = "10G", gres_type = "nvidia_h100_80gb_hbm3_1g.10gb" }
        queues.gpu.nodes = [{ gpu = "h100", gpus = 3 }, { gpu = "small", gpus = 7 }]
        queues.mig.nodes = [{ gpu = "small", gpus = 7 }]
    """)
    for request in ({}, {"queue": "gpu"}, {"gpu_vendor": "nvidia"}, {"gpu_memory": "8G"}):
        assert accepted(site, gpus=2, **request).placement.gpu_model == "h100"
    assert "--gres=gpu:h100:1" in accepted(site, sbatch("--gres=gpu:1")).directives
    for request in ({"gpu_model": "small"}, {"queue": "mig"}):
        one, two = (accepted(site, gpus=gpus, **request) for gpus in (1, 2))
        assert (one.placement.gpu_model, codes(one.warnings), codes(two.warnings)) == ("small", [], ["several_slices"])
