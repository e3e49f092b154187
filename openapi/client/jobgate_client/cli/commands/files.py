"""`jg files`, `mkdir`, `mv` and `rm`."""

import posixpath
from argparse import Namespace
from pathlib import Path

from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.tables import moment, print_json, print_table, size
from jobgate_client.client import Client
from jobgate_client.transfers.listing import clean_path
from jobgate_client.workspace import Workspace


def is_remote(text: str) -> bool:
    """Return True for a path on the cluster, which as for scp has a colon before any slash."""
    return ":" in text.partition("/")[0] and not Path(text).drive


def in_workspace(client: Client, text: str) -> tuple[Workspace, str]:
    name, _, path = text.partition(":") if is_remote(text) else ("", "", text)
    if not name:
        return client.workspace(), clean_path(path)
    job = find_job(client, name)
    start = client.jobs.request(job).request.get("workdir") or "."
    return client.workspace(job.account), clean_path(f"{start}/{clean_path(path)}")


def require_same(workspace: Workspace, other: Workspace) -> None:
    if workspace.remote.base != other.remote.base:
        raise Misuse("The two are in different accounts. Copy to this machine first.")


def ls(given: Namespace) -> int:
    workspace, path = in_workspace(connect(given), given.path)
    entries = list(workspace.entries(path, recursive=given.recursive))
    if given.json:
        print_json(entries)
        return 0
    rows = [
        [
            size(entry.size) if entry.kind == "file" else None,
            moment(entry.modified_at),
            entry.path.removeprefix(f"{path}/") + {"folder": "/", "link": "@"}.get(entry.kind, ""),
        ]
        for entry in entries
    ]
    print_table(["SIZE", "CHANGED", "NAME"], rows)
    return 0


def mkdir(given: Namespace) -> int:
    client = connect(given)
    made = [workspace.make_folder(path) for workspace, path in (in_workspace(client, each) for each in given.paths)]
    if given.json:
        print_json(made)
    return 0


def mv(given: Namespace) -> int:
    client = connect(given)
    (workspace, source) = in_workspace(client, given.source)
    (other, target) = in_workspace(client, given.target)
    require_same(workspace, other)
    if given.target.endswith(("/", ":")):
        target = posixpath.join(target, posixpath.basename(source))
    moved = workspace.move(source, target, overwrite=given.force)
    if given.json:
        print_json(moved)
    return 0


def rm(given: Namespace) -> int:
    client = connect(given)
    places = [in_workspace(client, each) for each in given.paths]
    for workspace, path in places:
        workspace.delete(path, recursive=given.recursive)
    if given.json:
        print_json([path for _workspace, path in places])
    return 0
