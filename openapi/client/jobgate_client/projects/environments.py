"""A project's environment in the workspace: built once for each content of its file, and shared by later jobs."""

import hashlib
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.jobs import has_ended
from jobgate_client.models import Account, Job
from jobgate_client.projects.settings import FILE_NAME, Environment, read_text, read_toml
from jobgate_client.transfers.history import digest
from jobgate_client.transfers.listing import Progress, clean_path

FOLDER = ".jobgate/environments"
LABEL = "environment"  # of the jobs that use one, or build it
BUILD_LABEL = "builds"
MOST_NESTED = 20

# `ready` is written last, so that a build that failed or was cut short is never used.
BUILD = """#!/bin/bash
home=$JOBGATE_WORKSPACE/$1
mkdir -p "${home%/*}" && exec 9>>"$home.lock" || exit
flock 9 # against another member's build; some file systems have no locks
[ ! -e "$home/ready" ] || exit 0
python3 -m venv --clear "$home" && printf '%s\\n' "${@:2}" >"$home/requirements.txt" &&
    "$home/bin/python" -m pip install --no-cache-dir --requirement "$home/requirements.txt" &&
    touch "$home/ready" && exit
rm -rf "$home"
exit 1
"""


@dataclass(frozen=True)
class Prepared:
    name: str  # of its folder or file
    build: Job | None = None  # that is under way


def prepare_venv(client: Client, account: Account, root: Path, environment: Environment) -> Prepared:
    """Return the environment, and submit a setup job if it is neither built nor being built."""
    assert environment.requirements
    local_files: dict[str, Path] = {}
    lines = _requirements_in(_existing(root / environment.requirements, "requirements"), local_files)
    name = hashlib.sha256(repr([lines, environment.modules]).encode()).hexdigest()[:16]
    # In this order, so that a build that ends meanwhile is seen in one of the two.
    latest = next(client.jobs.search(account=account.id, label=f"{BUILD_LABEL}={name}", limit=1), None)
    if latest and not has_ended(latest):
        return Prepared(name, latest)
    workspace = client.workspace(account.id)
    if workspace.remote.file(f"{FOLDER}/{name}/ready"):
        return Prepared(name)
    for path, file in local_files.items():
        workspace.upload(file, path, overwrite=True)
    build = client.jobs.submit(
        key=f"build {account.id} {name} after {latest and latest.id}",  # the same for two runs at once
        account=account.id,
        name="Build the environment",
        script=BUILD,
        args=[f"{FOLDER}/{name}", *lines],
        modules=environment.modules,
        setup=True,
        labels={BUILD_LABEL: name, LABEL: name},
    )
    return Prepared(name, build)


def prepare_image(client: Client, account: Account, root: Path, image: str, progress: Progress) -> str:
    """Return an image's path in the workspace. A local one is sent once for each size and time that it has."""
    if image.startswith(":"):
        return clean_path(image[1:])
    file = _existing(root / image, "image")
    info = file.stat()
    path = f"{FOLDER}/{hashlib.sha256(repr([file.name, info.st_size, info.st_mtime_ns]).encode()).hexdigest()[:16]}.sif"
    workspace = client.workspace(account.id)
    if not workspace.remote.file(path):
        workspace.upload(file, path, overwrite=True, progress=progress)
    return path


def in_image(command: list[str], image: str, account: Account, *, has_gpus: bool) -> list[str]:
    workspace = account.workspace or ""
    options = ["--bind", workspace, *(["--nv"] if has_gpus else [])]
    return ["apptainer", "exec", *options, posixpath.join(workspace, image), *command]


def _requirements_in(file: Path, local_files: dict[str, Path], depth: int = 0) -> list[str]:
    """Return a file's requirements as lines for pip, with those of the files that it includes.

    Other files that it names, such as wheels, are added to `local_files` by the path that they need in the workspace.
    """
    if file.suffix.lower() == ".toml":
        found = read_toml(file).get("project", {}).get("dependencies")
        if not (isinstance(found, list) and all(isinstance(each, str) for each in found)):
            raise JobgateError(f"{file.name} has no list project.dependencies. Add one, or name a requirements.txt.")
        return found
    if depth > MOST_NESTED:
        raise JobgateError(f"{file.name} includes itself.")
    lines = []
    for written in read_text(file).replace("\\\n", "").split("\n"):
        line = re.sub(r"(^|\s)#.*", "", written).strip()
        if included := re.fullmatch(r"(?:-r\s*|--requirement[\s=]+)([^:]+)", line):
            lines += _requirements_in(file.parent / included[1], local_files, depth + 1)
        elif re.fullmatch(r"(-e\s*)?\./?", line):
            continue  # the project itself is where the job starts
        elif named := re.fullmatch(r"(-c\s*|--constraint[\s=]+)([^:]+)|(?:-e\s*)?(\.[^:]*|[^:]*\.whl)", line):
            if not (local := file.parent / (named[2] or named[3])).is_file():
                raise JobgateError(
                    f"{file.name}: {line!r} is no file. Build a wheel of a local package, and name that."
                )
            local_files[path := f"{FOLDER}/file-{digest(local)[:16]}/{local.name}"] = local
            lines.append(f"{named[1] or ''}${{JOBGATE_WORKSPACE}}/{path}")
        elif line:
            lines.append(line)
    return lines


def _existing(path: Path, key: str) -> Path:
    if not path.is_file():
        raise JobgateError(f"{FILE_NAME}: environment.{key}: there is no file {path.name}.")
    return path
