"""Debian packages, fetched with the machine's apt and unpacked into a cache. Nothing is installed."""

import contextlib
import fcntl
import hashlib
import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sites.sandbox.errors import CONNECT_INSTEAD, SandboxUnavailable

LISTS_KEEP_SECONDS = 3600

# The machine's hooks would tidy or rebuild its own caches.
APT_CONF = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Install::Pre-Invoke;
#clear AptCli::Hooks;
#clear Binary::apt::AptCli::Hooks;
Debug::NoLocking "true";
Dir::Cache::pkgcache "pkgcache.bin";
Acquire::Languages "none";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
Acquire::IndexTargets::deb::CNF::DefaultEnabled "false";
Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled "false";
Acquire::Retries "1";
Acquire::http::Timeout "15";
"""


def unpacked(packages: Sequence[str], cache: Path, progress: Callable[[str], None]) -> Path:
    """Return a tree that holds `packages` and the libraries they need that this machine lacks."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise SandboxUnavailable(f"The sandbox is made of Debian packages, and there is no apt here. {CONNECT_INSTEAD}")
    release = platform.freedesktop_os_release()
    identity = " ".join([release["ID"], release.get("VERSION_ID", ""), platform.machine(), *packages])
    tree = cache / f"{packages[0]}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    if tree.exists():
        return tree
    with contextlib.suppress(FileExistsError):
        cache.mkdir(parents=True)
        cache.chmod(0o755)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tree.exists():
            apt = Apt(cache / "apt")
            apt.update(progress)
            progress(f"Downloading and unpacking {', '.join(packages)}")
            apt.unpack(apt.closure(packages)).rename(tree)
    return tree


class Apt:
    """The machine's apt sources, with lists and downloads of our own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.update_errors = ""
        for name in ("lists/partial", "archives/partial"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "apt.conf").write_text(APT_CONF)
        self.options = ["-c", f"{folder}/apt.conf", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]

    def update(self, progress: Callable[[str], None]) -> None:
        stamp = self.folder / "updated"
        if not stamp.exists() or time.time() - stamp.stat().st_mtime > LISTS_KEEP_SECONDS:
            progress("Reading apt's package lists")
            # One source that fails is no reason to stop: what counts is whether our packages are found.
            self.update_errors = run(["apt-get", *self.options, "-qq", "update"], self.folder).stderr
            stamp.touch()

    def closure(self, packages: Sequence[str]) -> list[str]:
        """List the packages with the libraries that they need.

        A name that ends in a dash stands for the versioned package behind it, as postgresql- for postgresql-15.
        """
        wanted = [self._versioned(name) if name.endswith("-") else name for name in packages]
        plan = self._ask("apt-get", "install", "-qq", "--print-uris", "--reinstall", "--no-install-recommends", *wanted)
        needed = re.findall(r"^'\S+' ([^_\s]+)_", plan, re.MULTILINE)
        # The other dependencies serve installation scripts. The C library has to match the machine's loader.
        libraries = [name for name in needed if "lib" in name and not re.match(r"libc6|libc-|.*perl", name)]
        return sorted({*wanted, *libraries})

    def unpack(self, packages: list[str]) -> Path:
        work = self.folder / "work"
        shutil.rmtree(work, ignore_errors=True)
        (work / "tree").mkdir(parents=True)
        (work / "tree").chmod(0o755)
        self._ask("apt-get", "download", "-qq", *packages, cwd=work)
        # Unlike `dpkg -x`, this leaves no setuid program behind.
        extract = 'for deb in *.deb; do dpkg-deb --fsys-tarfile "$deb" | tar -xC tree "$@"; rm "$deb"; done'
        options = ["--no-same-owner", "--no-same-permissions", "--exclude=./usr/share/doc", "--exclude=./usr/share/man"]
        result = run(["bash", "-eo", "pipefail", "-c", extract, "extract", *options], work)
        if result.returncode:
            raise SandboxUnavailable(f"Unpacking in {work} failed. Is the disk full?\n{result.stderr}")
        return work / "tree"

    def _versioned(self, prefix: str) -> str:
        dependencies = self._ask("apt-cache", "depends", prefix.removesuffix("-"))
        return str(re.findall(rf"Depends: ({prefix}\d+)$", dependencies, re.MULTILINE)[0])

    def _ask(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        result = run([program, *self.options, *arguments], cwd or self.folder)
        if result.returncode:
            (self.folder / "updated").unlink(missing_ok=True)
            raise SandboxUnavailable(
                "apt could not fetch the sandbox's packages. Check that this machine reaches its Debian or Ubuntu "
                "mirror (on Ubuntu, with `universe` enabled), or connect a real cluster with `jobgate site add`.\n"
                f"{self.update_errors}{result.stderr}"
            )
        return result.stdout


def run(argv: list[str], cwd: Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(argv, cwd=cwd, env=environment, umask=0o022, input="", capture_output=True, text=True)
