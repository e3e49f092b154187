import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.sites.checking import check, sbatch

JOBGATE = Path(sys.executable).with_name("jobgate")


@pytest.fixture
def run(tmp_path):
    def run(name, content, *options, site="magdeburg", python=()):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        command = [sys.executable, *python, JOBGATE, "check", "--site", site, *options, name]
        return subprocess.run(command, cwd=tmp_path, input="#SBATCH -G2\nsrun x", capture_output=True, text=True)

    return run


def test_a_refusal_reads_like_a_compilers(run):
    done = run("job.sh", sbatch("--gres=gpu:1", "-c 11"))
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "job.sh:3: error[too_many_cpus]: magdeburg allows 10 CPUs for each GPU; this job asks for 11 with 1 GPU.",
        "     3 | #SBATCH -c 11",
        "  fix: Ask for 10 CPUs.",
        "job.sh: refused, 1 error",
    ]


def test_an_accepted_script_shows_its_placement(run):
    done = run("-", None)
    assert done.returncode == 0
    assert "warning[check_scaling]" in done.stdout
    assert "ok: 2 GPUs (v100)" in done.stdout


def test_json_is_the_verdict_of_the_api(run):
    done = run("job.json", "\ufeff" + json.dumps({"script": "true", "resources": {"gpus": 1}}), "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, check("magdeburg", "true", gpus=1).as_json())


@pytest.mark.parametrize(
    ("name", "content", "site", "code", "says"),
    [
        ("job.json", "{", "vsc5", "invalid_value", "not JSON"),
        ("job.json", "[" * 100_000, "vsc5", "invalid_value", "not JSON"),
        ("job.sh", "true\n# é".encode("latin-1"), "vsc5", "invalid_value", "line 2"),
        ("job.sh", "#" * 2**23 + "#", "vsc5", "script_too_large", "1 MiB"),
        ("absent.sh", None, "vsc5", "invalid_value", "No such file"),
        ("job.sh", "true", "vsc6", "unknown_profile", "vsc6"),
    ],
    ids=["broken", "nested", "latin-1", "large", "absent", "site"],
)
def test_unreadable_input_gets_a_verdict_too(run, name, content, site, code, says):
    done = run(name, content, "--json", site=site)
    (error,) = json.loads(done.stdout)["errors"]
    assert (done.returncode, error["code"]) == (1, code)
    assert says in error["detail"]


def test_a_script_cannot_steer_the_terminal(run):
    assert "--\x1b" not in run("job.sh", sbatch("--\x1b]0;title\x07")).stdout


def test_it_starts_neither_django_nor_ssh(run):
    imported = run("job.sh", "true", python=["-X", "importtime"]).stderr
    assert "sites.policy" in imported
    assert [name for name in ("django", "paramiko", "celery", "rich") if f" {name}\n" in imported] == []


def test_version(pytestconfig):
    version = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]["version"]
    assert subprocess.check_output([JOBGATE, "--version"], text=True) == f"jobgate {version}\n"
