"""Applying a project's `jobgate.toml` to a job that is about to be sent."""

import posixpath
import subprocess
from pathlib import Path
from typing import Any

from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.progress import bar
from jobgate_client.cli.screen import say
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.models import Account, Job
from jobgate_client.projects import environments
from jobgate_client.projects.settings import FILE_NAME, Settings, read_settings, with_settings

BUILD_LOG_LINES = 40


class BuildFailed(JobgateError):
    """The job that waits for the build fails with it."""


def with_project(client: Client, request: dict[str, Any]) -> tuple[dict[str, Any], Job | None]:
    """Apply this folder's settings to a terminal or an app. Return the request, and the build that it waits for."""
    settings = read_settings(root := Path.cwd())
    if settings == Settings():
        return request, None
    if settings.environment.image and "app" in request:
        raise Misuse(f"An app cannot run in the image of {FILE_NAME}. Start it from another folder.")
    request = with_settings(request, settings)
    del request["mounts"]  # it starts in the workspace itself, where those paths are at hand
    return with_environment(client, client.account(), root, settings, request)


def with_environment(
    client: Client, account: Account, root: Path, settings: Settings, request: dict[str, Any]
) -> tuple[dict[str, Any], Job | None]:
    environment = settings.environment
    labels = request.get("labels", {})
    if environment.image:
        with bar("Sending the image") as progress:
            image = environments.prepare_image(client, account, root, environment.image, progress)
        has_gpus = bool(request["resources"].get("gpus"))
        args = environments.in_image(request["args"] or ["bash", "-i"], image, account, has_gpus=has_gpus)
        return request | {"args": args, "labels": labels | {environments.LABEL: posixpath.basename(image)[:200]}}, None
    if not environment.requirements:
        return request, None
    venv = environments.prepare_venv(client, account, root, environment)
    request = request | {
        "venv": f"{environments.FOLDER}/{venv.name}",
        "labels": labels | {environments.LABEL: venv.name},
    }
    if venv.build:
        say(f"{venv.build.id[:8]} builds the environment from {environment.requirements} first. Later runs share it.")
        request["depends_on"] = [*request.get("depends_on", []), venv.build.id]
    return request, venv.build


def await_build(client: Client, build: Job | None) -> None:
    if build and (ended := client.jobs.wait(build)).state != "completed":
        for stream in ("stdout", "stderr"):
            for line in client.jobs.log(ended, stream, tail=BUILD_LOG_LINES).splitlines():
                say(line)
        raise BuildFailed(f"The environment was not built. {ended.detail} The next run tries again.")


def git_labels(root: Path) -> dict[str, str]:
    """Return the commit, and whether the tree differs from it. Outside a repository there are none."""
    try:
        asked = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--", "."]
        lines = subprocess.run(asked, cwd=root, capture_output=True, check=True).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):
        return {}
    commit = lines[0].decode().removeprefix("# branch.oid ")
    is_dirty = any(not line.startswith(b"#") for line in lines)
    return {"git.commit": commit, "git.dirty": "yes" if is_dirty else "no"} if commit.isalnum() else {}
