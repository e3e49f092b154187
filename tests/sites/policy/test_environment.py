"""Modules, prologs and the other set-up around a script."""

import subprocess

import pytest

from sites.profiles.loading import parse_profile
from tests.sites.checking import accepted, check, codes

CUDA_9, CUDNN_7, CUDNN_6 = "libs/cuda/9.0.176", "libs/cuDNN/7.0.3", "libs/cuDNN/6.0.21"


def test_a_module_is_loaded_after_its_prerequisite():
    assert accepted("manchester", fields={"modules": [CUDNN_7, CUDA_9]}).launch.modules == [CUDA_9, CUDNN_7]


def test_an_only_prerequisite_is_added():
    site = parse_profile('based_on = "vsc5"\nmodules.torch.requires = ["cuda/9.1.85"]')
    assert accepted(site, fields={"modules": ["torch"]}).launch.modules == ["cuda/9.1.85", "torch"]


@pytest.mark.parametrize(
    ("modules", "script", "line"),
    [([CUDA_9, CUDNN_6], "true", None), ([CUDNN_6], "true", None), ([], f"true\nmodule load {CUDA_9} {CUDNN_6}", 2)],
)
def test_a_missing_prerequisite_is_refused(modules, script, line):
    (error,) = check("manchester", script, fields={"modules": modules}).errors
    assert (error.code, error.line) == ("module_requires", line)
    assert "8.0.44" in error.fix


@pytest.mark.parametrize(
    ("site", "modules", "script", "code", "expected"),
    [
        ("manchester", [], "true", "cuda_module_missing", True),
        ("manchester", [], f"module add {CUDA_9} 2>/dev/null", "cuda_module_missing", False),
        ("manchester", [], f"# module load {CUDA_9}", "cuda_module_missing", True),
        ("vsc5", ["gcc/12"], "true", "unknown_module", True),
        ("vsc5", [], "module load cuda/9.1.85 $COMPILER", "unknown_module", False),
        ("vsc5", ["cuda/9.1.85"], "module purge", "modules_purged", True),
        ("vsc5", [], "module purge", "modules_purged", False),
        ("wynton", ["cuda/11.5"], "true", "gpu_excluded", False),
        ("wynton", [], "ml cuda/10.1", "gpu_excluded", True),
    ],
)
def test_modules_get_their_warnings(site, modules, script, code, expected):
    verdict = accepted(site, script, gpus=1, walltime="1h", fields={"modules": modules})
    assert (code in codes(verdict.warnings)) == expected


def test_old_cuda_avoids_the_cards_that_it_fails_on():
    job = {"walltime": "1h", "fields": {"modules": ["cuda/7.5"]}}
    assert "-l h='!qb3-atgpu*'" in accepted("wynton", gpus=1, **job).directives
    assert codes(check("wynton", gpu_model="a40", **job).errors) == ["no_matching_gpu"]


def test_a_site_without_modules_loads_none():
    verdict = accepted("toronto", fields={"modules": ["cuda"]})
    assert (verdict.launch.modules, codes(verdict.warnings)) == ([], ["unknown_module"])


def run(launch, folder, **env):
    (folder / "script").write_text(launch.script)
    lines = [*launch.before, "bash script", *launch.after]
    command = ["bash", "-c", "\n".join(lines)]
    return subprocess.check_output(command, cwd=folder, env={"PATH": "/usr/bin:/bin", **env}, text=True).split()


@pytest.mark.parametrize(
    "line", ["", "source {}", '. "{}"  # site', "[ -f {0} ] && . {0}", "if true; then source {}; fi", "\tbash {}"]
)
def test_a_prolog_and_an_epilog_run_once(tmp_path, line):
    for name in ("prolog", "epilog"):
        (tmp_path / name).write_text(f"echo {name}")
    site = parse_profile(
        f'based_on = "toronto"\n[environment]\nprolog = "{tmp_path}/prolog"\nepilog = "{tmp_path}/epilog"'
    )
    script = "\n".join(["set -e", line.format(tmp_path / "prolog"), "echo job", line.format(tmp_path / "epilog")])
    assert run(accepted(site, script).launch, tmp_path) == ["prolog", "job", "epilog"]


def test_the_gpus_of_a_job_are_made_visible(tmp_path):
    launch = accepted("wynton", "echo $CUDA_VISIBLE_DEVICES", gpus=3, walltime="1h").launch
    assert run(launch, tmp_path, SGE_GPU="2,0,6") == ["2,0,6"]


def test_only_a_job_on_amd_gets_the_rocm_paths(tmp_path):
    script = 'echo "${PATH%%:*}" "$LD_LIBRARY_PATH"'
    on_amd = accepted("toronto", script, gpu_vendor="amd").launch
    assert run(on_amd, tmp_path) == ["/opt/rocm-5.3.0/bin", "/opt/rocm-5.3.0/lib"]
    assert run(accepted("toronto", script, gpus=1).launch, tmp_path) == ["/usr/bin"]
