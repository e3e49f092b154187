"""The user's guide as it is written, and clients that others' tools make from the schema."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest

from gateway.api.examples import APPLICATION
from tests.support.clusters import cluster_for
from tests.support.terminal import Terminal, uv

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "docs/guide.md").read_text(), re.MULTILINE))
# What each section must print, and the files that it must leave.
RESULTS = {
    "A first job": (["3 epochs on GPU", "30 epochs on GPU"], {"model.pt": "3 epochs", "long.pt": "30 epochs"}),
    "Data": (["8B", "GPU hours"], {}),
    "A script that you already have": (["ok: 1 GPU (v100)", "1 epochs on GPU"], {}),
    "A project file": (["installed and imported", "2 data/samples.csv"], {}),
    "A sweep": (["completed 1 epochs", "0.005"], {}),
    "A chain with checkpoints": (["10 epochs on GPU", "7 epochs on GPU"], {}),
    "Workflow engines": (["9 epochs on GPU"], {}),
    "Continuous integration": (["1 epochs on GPU"], {}),
}


@pytest.fixture(scope="module")
def account(gateway, tmp_path_factory):
    profile = files("gateway.demo").joinpath("profile.toml").read_text()
    with cluster_for(tmp_path_factory.mktemp("slurm"), profile) as cluster:
        gateway.add_site("demo", cluster)
        yield gateway.account("demo", APPLICATION.value["job_classes"], project="Protein folding")


@pytest.fixture(scope="module")
def terminal(gateway, account, tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("home"))
    shutil.copytree(HERE / "project", terminal.folder, dirs_exist_ok=True)
    terminal.write({".gitignore": "data/\n*.pt\n"})
    with zipfile.ZipFile(terminal.folder / "example_package-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("example_package.py", "GREETING = 'installed and imported'")
        facts = {"METADATA": "Metadata-Version: 2.1\nName: example_package\nVersion: 1\n", "RECORD": ""}
        for name, text in (facts | {"WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"}).items():
            wheel.writestr(f"example_package-1.dist-info/{name}", text)
    terminal.jg("login", gateway.url, input=account.owner.headers["Authorization"] + "\r\n")
    terminal.jg("cp", "train.py", ":")
    return terminal


def tool(requirement):
    """The folder of its commands."""
    where = uv(ROOT, "tool", "run", "--python", sys.executable, "--from", requirement, "sh", "-c", "echo $PATH")
    return Path(where.partition(":")[0])


@pytest.mark.parametrize("section", [name for name, text in SECTIONS.items() if "```sh" in text])
def test_the_guide(terminal, section):
    interpreters = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", SECTIONS[section], re.MULTILINE | re.DOTALL)
    printed = "".join(terminal.run(*interpreters[kind], code).stdout for kind, code in blocks)
    words, left = RESULTS[section]
    assert not [each for each in words if each not in printed], printed
    assert all(text in (terminal.folder / name).read_text() for name, text in left.items())


def follows_a_job(gateway, account, command, folder, language):
    token = account.owner.headers["Authorization"].split()[1]
    told = json.loads(subprocess.check_output([*command, gateway.url, token, account.id], cwd=folder))
    assert told == {
        "refusal": "walltime_too_long",
        "state": "failed",
        "exit_code": 3,
        "log": f"hello from {language}\n",
    }


def test_a_generated_python_client(gateway, account, tmp_path):
    commands = tool("openapi-python-client==0.27.1")
    (tmp_path / "options.json").write_text('{"post_hooks": [], "package_name_override": "generated"}')
    options = ["--meta", "none", "--config", "options.json", "--fail-on-warning"]
    generate = [commands / "openapi-python-client", "generate", "--path", ROOT / "openapi/schema.yaml", *options]
    subprocess.run(generate, cwd=tmp_path, check=True)
    shutil.copy(HERE / "generated/follow.py", tmp_path)
    follows_a_job(gateway, account, [commands / "python", "follow.py"], tmp_path, "Python")


def test_a_generated_typescript_client(gateway, account, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    shutil.copytree(HERE / "generated", tmp_path, dirs_exist_ok=True)
    for command in (
        ["npm", "ci", "--prefer-offline", "--no-audit", "--ignore-scripts", "--cache", ROOT / ".cache/npm"],
        ["node_modules/.bin/openapi-typescript", ROOT / "openapi/schema.yaml", "-o", "schema.ts"],
        ["node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "follow.ts"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    follows_a_job(gateway, account, ["node", "follow.js"], tmp_path, "TypeScript")
