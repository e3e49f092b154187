"""A copy of a project in the workspace for one run, made from the last run's copy and the files that changed."""

import json
import secrets
import time
from contextlib import suppress
from pathlib import Path

from jobgate_client.errors import Refused
from jobgate_client.models import FileEntry
from jobgate_client.projects.files import Project
from jobgate_client.projects.manifests import DIGESTS, RUNS, Manifest, write_manifest
from jobgate_client.transfers.history import digest
from jobgate_client.transfers.listing import Progress
from jobgate_client.transfers.send import differing, plain, send_files
from jobgate_client.workspace import Workspace


def new_folder(root: Path) -> str:
    return f"{RUNS}/{_project(root)}/{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


def send_snapshot(workspace: Workspace, project: Project, folder: str, progress: Progress) -> tuple[int, Manifest]:
    """Make `folder` a copy of the project. Return how many files had to be sent, and the run's manifest."""
    root = project.root
    files = project.files
    started = time.time()
    remote = workspace.remote
    cache = f"{RUNS}/{_project(root)}/cache"
    digests = {name: digest(root / name) for name in plain(files)}
    # What is compared is this run's own folder, so other runs may change the cache meanwhile.
    known = _copied(workspace, cache, folder, list(filter(_is_text, digests)))
    changed = differing(files, remote.tree(folder) if known else {})
    changed |= {name: files[name] for name in digests if known.get(name) != digests[name]}
    send_files(remote, root, changed, folder, progress, project.links)
    written = remote.transport.ask(FileEntry, "PUT", remote.url(f"{folder}/{DIGESTS}"), content=json.dumps(digests))
    if sent := list(plain(changed)):
        try:
            workspace.copy(folder, cache, overwrite=True, only=[*filter(_is_text, sent), DIGESTS])
        except Refused as refused:  # such as a file where the cache has a folder
            remote.transport.notify(f"The next run sends everything, as the cache was not updated: {refused}")
            with suppress(Refused):
                workspace.delete(cache, recursive=True)
    return len(sent), write_manifest(remote, folder, digests, local_time=started, cluster_time=written.mtime)


def _copied(workspace: Workspace, cache: str, folder: str, names: list[str]) -> dict[str, str]:
    remote = workspace.remote
    try:
        workspace.copy(cache, folder, overwrite=True, only=[*names, DIGESTS])
        content = bytearray()
        remote.read(f"{folder}/{DIGESTS}", content.extend)
        return dict(json.loads(content))  # unlike msgspec, it reads names that are not UTF-8
    except Refused as refused:
        if refused.code != "file_not_found":
            raise
        return {}


def _project(root: Path) -> str:
    return root.name.encode(errors="replace").decode() or "root"


def _is_text(name: str) -> bool:
    """Return True if the name fits into JSON. Files with other names are sent each time."""
    return name.encode(errors="replace").decode() == name
