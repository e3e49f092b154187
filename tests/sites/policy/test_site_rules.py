"""Each bundled site's own rules, and how a job is asked for there."""

import pytest

from sites.profiles.loading import parse_profile
from tests.sites.checking import accepted, check, codes, grid_engine_site, qsub, sbatch


@pytest.mark.parametrize(
    ("site", "resources", "options"),
    [
        (
            "magdeburg",
            {"gpus": 2, "cpus": 10, "tasks": 2, "memory": "20G", "walltime": "90s"},
            "--partition=gpu --gres=gpu:v100:2 --nodes=1 --ntasks=2 --ntasks-per-node=2 --cpus-per-task=5 --mem=20G "
            "--time=00:02:00",
        ),
        (
            "toronto",
            {"gpu_memory": "8G", "memory": "20G", "walltime": "3d"},
            "--partition=biggpunodes --gres=gpu:1 --constraint='GeForce_GTX_1080|GeForce_GTX_1080_Ti' --nodes=1 "
            "--mem=20G --time=3-00:00:00",
        ),
        (
            "vsc5",
            {"gpus": 1},
            "--partition=zen3_0512_a100x2 --qos=zen3_0512_a100x2 --gres=gpu:1 --time=01:00:00",
        ),
        (
            "vsc5",
            {"gpus": 4, "gpu_memory": "44G", "cpus": 32, "memory": "100G"},
            "--partition=zen2_0256_a40x2 --qos=zen2_0256_a40x2 --gres=gpu:2 --nodes=2 "
            "--cpus-per-task=16 --mem=50G --time=01:00:00",
        ),
        (
            "wynton",
            {"gpus": 3, "memory": "30G", "disk": "5G", "walltime": "1h"},
            "-q gpu.q -pe smp 3 -l h_rt=01:00:00 -l mem_free=10G -l scratch=5G",
        ),
        (
            "wynton",
            {"gpu_memory": "48G", "compute_capability": "6.1", "walltime": "1h"},
            "-q gpu.q -l gpu_mem=45413M -l compute_cap=61 -l h_rt=01:00:00 -l mem_free=1G",
        ),
        (
            "wynton",
            {"gpu_memory": "80G", "walltime": "1h"},
            "-q gpu.q -l gpu_mem=81920M -l h_rt=01:00:00 -l mem_free=1G",
        ),
        (
            "wynton",
            {"gpus": 2, "tasks": 8, "walltime": "1h"},
            "-q gpu.q -pe mpi_onehost 2 -l h_rt=01:00:00 -l mem_free=1G",
        ),
        (
            "wynton",
            {"gpus": 8, "walltime": "1h"},
            "-q gpu.q -pe mpi 8 -l h_rt=01:00:00 -l mem_free=1G -l excl=true -R y",
        ),
        ("wynton", {"queue": "4gpu.q", "memory": "8G", "walltime": "1h"}, "-q 4gpu.q -l h_rt=01:00:00 -l mem_free=8G"),
        (
            "wynton",
            {"gpu_model": "A40", "walltime": "1h"},
            "-q gpu.q -l h='qb3-atgpu*' -l h_rt=01:00:00 -l mem_free=1G",
        ),
        ("manchester", {"gpus": 1, "walltime": "14d"}, "-l nvidia_k20 -l h_rt=336:00:00"),
    ],
)
def test_a_job_is_asked_for_in_the_sites_own_words(site, resources, options):
    assert " ".join(accepted(site, **resources).directives) == options


@pytest.mark.parametrize(
    ("site", "resources", "code", "says"),
    [
        ("magdeburg", {"gpus": 1, "gpu_memory": "40G"}, "no_matching_gpu", "32G"),
        ("magdeburg", {"gpus": 9}, "too_many_gpus", "Ask for 8 GPUs."),
        ("magdeburg", {"gpus": 1, "cpus": 11}, "too_many_cpus", "Ask for 10 CPUs."),
        ("magdeburg", {"gpus": 8, "tasks": 41}, "too_many_tasks", "Ask for 40 tasks."),
        ("magdeburg", {"gpus": 2, "nodes": 2}, "too_many_nodes", "Ask for 1 node."),
        ("magdeburg", {"gpus": 8, "memory": "512G"}, "too_much_memory", "500G"),
        ("magdeburg", {"gpus": 1, "disk": "8T"}, "too_much_disk", "7T"),
        ("magdeburg", {"cpus": 4}, "gpu_required", "hpc18"),
        ("toronto", {"gpu_memory": "24G"}, "no_matching_gpu", "vendor amd"),
        ("toronto", {"gpu_memory": "10G", "compute_capability": "7.5"}, "no_matching_gpu", "8G"),
        ("toronto", {"gpu_memory": "8G", "gpus": 2}, "too_many_gpus", "2 nodes"),
        ("toronto", {"gpus": 1, "queue": "cpunodes"}, "no_matching_gpu", "smallgpunodes"),
        ("toronto", {"gpus": 1, "memory": "31G"}, "too_much_memory", "30G"),
        ("toronto", {"walltime": "73h"}, "walltime_too_long", "3d"),
        ("vsc5", {"gpus": 2, "nodes": 2}, "whole_nodes_required", "Ask for 4 GPUs, or for 1 node."),
        ("vsc5", {"gpus": 3}, "whole_nodes_required", "4 GPUs"),
        ("vsc5", {"gpus": 1, "queue": "zen2_0256_a4-x2"}, "unknown_queue", "the queue zen2_0256_a40x2."),
        ("vsc5", {"gpu_model": "a40", "gpus": 2, "cpus": 17}, "too_many_cpus", "16"),
        ("vsc5", {"gpu_model": "a40", "cpus": 9}, "too_many_cpus", "with 1 GPU 8 CPUs"),
        ("vsc5", {"gpus": 1, "memory": "300G"}, "too_much_memory", "256G"),
        ("vsc5", {"script": sbatch("-p zen2_0256_a4-x2 -q zen2_0256_a40x2 -G1")}, "unknown_queue", "a40x2"),
        ("vsc5", {"script": sbatch("-p zen3_0512_a100x2 -q zen2_0256_a40x2 -G1")}, "qos_mismatch", "--qos=zen3"),
        ("wynton", {"gpus": 1}, "walltime_required", "14d"),
        ("wynton", {"gpus": 6, "walltime": "1h"}, "whole_nodes_required", "8 GPUs"),
        ("wynton", {"gpus": 2, "queue": "4gpu.q", "walltime": "1h"}, "whole_nodes_required", "4 GPUs"),
        ("wynton", {"gpus": 0, "queue": "gpu.q", "walltime": "1h"}, "gpu_required", "gpu.q"),
        ("wynton", {"script": qsub("-q 4gpu.q -pe smp 4 -l h_rt=9")}, "parallel_environment_forbidden", "-pe"),
        ("wynton", {"script": qsub("-q gpu.q -pe mpi 2 -l h_rt=9")}, "whole_nodes_required", "4 GPUs"),
        ("manchester", {"gpus": 2}, "too_many_gpus", "1 GPU"),
        ("manchester", {"gpu_model": "Tesla M2070"}, "no_matching_gpu", "retired"),
        ("manchester", {"script": qsub("-l nvidia_m2050")}, "no_matching_gpu", "retired"),
    ],
)
def test_a_breach_is_refused_with_its_fix(site, resources, code, says):
    verdict = check(site, **resources)
    assert codes(verdict.errors) == [code]
    assert says in str(verdict.errors[0])
    assert (verdict.placement, verdict.directives, verdict.launch) == (None, [], None)


def test_every_breach_is_reported_at_once_with_its_line():
    errors = check("toronto", sbatch("-G1 -c 30", "--mem=600G", "-t 4-0", "--uid=0")).errors
    assert {error.code: error.line for error in errors} == {
        "too_many_cpus": 2,
        "too_much_memory": 3,
        "walltime_too_long": 4,
        "option_refused": 5,
    }


@pytest.mark.parametrize(
    ("site", "resources", "warnings"),
    [
        ("magdeburg", {"gpus": 1, "gpu_memory": "32G", "memory": "64G"}, []),
        ("magdeburg", {"gpus": 1, "memory": "65G"}, ["memory_above_share"]),
        ("magdeburg", {"gpus": 2, "memory": "128G"}, ["check_scaling"]),
        ("magdeburg", {"gpu_memory": "16G"}, ["smaller_gpu_advised"]),
        ("magdeburg", {"gpus": 1, "script": "# srun\necho use srun\n./train # not srun"}, ["srun_missing"]),
        ("magdeburg", {"gpus": 1, "script": "cd x && time /usr/bin/srun ./train"}, []),
        ("toronto", {"gpus": 1, "cpus": 2}, ["default_resources"]),
        ("toronto", {"gpu_memory": "4G", "cpus": 2, "memory": "4G"}, ["gpu_memory_nominal"]),
        ("toronto", {"queue": "biggpunodes"}, ["gpu_not_requested"]),
        ("wynton", {"walltime": "1h", "script": "export CUDA_VISIBLE_DEVICES=$SGE_GPU"}, ["gpu_not_requested"]),
        ("manchester", {"script": "module load libs/cuda/9.0.176"}, ["gpu_not_requested"]),
        ("manchester", {"script": "# nvidia-smi\nmake"}, []),
        ("wynton", {"gpus": 1, "walltime": "2h", "script": "true"}, []),
        ("wynton", {"gpus": 1, "walltime": "121m", "script": "true"}, ["fewer_nodes_eligible"]),
        ("wynton", {"compute_capability": "9.0", "walltime": "1h", "script": "true"}, ["gpu_unverified"]),
    ],
)
def test_advice_is_given_where_it_applies(site, resources, warnings):
    assert codes(accepted(site, **resources).warnings) == warnings


@pytest.mark.parametrize(
    ("resources", "queue", "model"),
    [
        ({"gpus": 1}, "smallgpunodes", None),
        ({"gpus": 2}, "smallgpunodes", "gtx1050ti"),
        ({"gpu_memory": "5G"}, "smallgpunodes", "rtx2060"),
        ({"gpu_memory": "10G"}, "biggpunodes", "gtx1080ti"),
        ({"gpu_model": "GeForce GTX 1080"}, "biggpunodes", "gtx1080"),
        ({"gpu_model": "1080 Ti"}, "biggpunodes", "gtx1080ti"),
        ({"gpus": 2, "gpu_vendor": "AMD", "cpus": 8, "memory": "64G"}, "amdgpunodes", "mi100"),
        ({"cpus": 2}, "cpunodes", None),
    ],
)
def test_the_smallest_gpu_that_fits_is_taken(resources, queue, model):
    placement = accepted("toronto", **resources).placement
    assert (placement.queue, placement.gpu_model) == (queue, model)


def test_the_reason_names_every_model_that_the_job_may_get():
    why = accepted("toronto", gpus=1).placement.why
    assert why == "The gtx1050ti (4G) is the smallest GPU that fits. The rtx2060 may be given instead."


def test_a_setup_job_needs_no_gpu_but_is_capped():
    verdict = accepted("magdeburg", "pip install torch", fields={"setup": True})
    assert (verdict.placement.gpus, verdict.placement.memory_mib, verdict.warnings) == (0, 8192, [])
    errors = check("magdeburg", fields={"setup": True}, gpus=1, cpus=5, memory="9G", walltime="2h").errors
    assert codes(errors) == ["setup_too_large"] * 4


def test_a_queue_may_allow_less_time_than_the_site():
    site = parse_profile('based_on = "vsc5"\nqueues.zen3_0512_a100x2.max_walltime = "2h"')
    assert [accepted(site, gpus=1, walltime=time).placement.gpu_model for time in ("2h", "3h")] == ["a100", "a40"]


@pytest.mark.parametrize(
    ("spelling", "gpu", "written", "gpus"),
    [
        ('gpu_resource = "gpu"', "", "-q cuda.q -l gpu=1", 1),
        ('gpu_resource = "cuda"', "", "-q cuda.q -l cuda=2", 2),
        ('gpu_resource = "accelerator"', "", "-q cuda.q -pe threads 8 -l accelerator=3", 3),
        ('gpu_resource = "gpu"\ngpus_as = "flag"', "", "-q cuda.q -l gpu", 1),
        ('gpu_resource = "gpu"\ngpus_as = "count_per_slot"', "", "-q cuda.q -pe threads 2 -l gpu=2", 4),
        ("", 'resource = "nvidia_v100"', "-q cuda.q -l nvidia_v100=2", 2),
        ('gpus_as = "queue"', "", "-q cuda.q -pe threads 4", 1),
        ('gpus_as = "slots"', "", "-q cuda.q -pe threads 4", 4),
    ],
)
def test_each_spelling_of_gpus_is_read_and_written_by_a_profile_alone(spelling, gpu, written, gpus):
    site = grid_engine_site(spelling, gpu)
    verdict = accepted(site, qsub(written))
    assert verdict.placement.gpus == gpus
    assert verdict.directives == accepted(site, gpus=gpus, cpus=verdict.placement.cpus).directives
    assert " ".join(verdict.directives) == f"{written} -l h_rt=01:00:00"
