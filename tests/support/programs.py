"""Programs that jobs run in the tests. Each is installed once, beside the sandbox's packages."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.terminal import uv

ROOT = Path(__file__).parents[2]


def _installed(names, install):
    cache = Path(os.environ.get("JOBGATE_SANDBOX_CACHE") or ROOT / ".cache/sandbox")
    folder = cache / f"{names[0]}-{hashlib.sha256(repr([sys.base_prefix, *names]).encode()).hexdigest()[:8]}"
    cache.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "complete").touch()
    return folder / "bin"


def from_pypi(*packages):
    """Return the `bin` folder of an environment that has the packages."""

    def install(folder):
        uv(ROOT, "venv", "--python", sys.executable, folder, umask=0o022)
        uv(ROOT, "pip", "install", "--compile-bytecode", "--python", folder, *packages, umask=0o022)

    return _installed(packages, install)


def from_conda_forge(package):
    def install(folder):
        if not shutil.which("micromamba"):
            pytest.skip("micromamba is not on PATH")
        create = [
            "micromamba",
            "create",
            "-qy",
            "-r",
            ROOT / ".cache/conda",
            "-p",
            folder,
            "-c",
            "conda-forge",
            package,
        ]
        subprocess.run(create, check=True, capture_output=True, umask=0o022)

    return _installed([package], install)
