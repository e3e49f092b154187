"""`jg cp` and `jg cat`."""

import os
import posixpath
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.files import in_workspace, is_remote, require_same
from jobgate_client.cli.exit_codes import Misuse
from jobgate_client.cli.lookup import connect
from jobgate_client.cli.progress import bar
from jobgate_client.cli.screen import LogScreen, say
from jobgate_client.cli.tables import counted, print_json, size
from jobgate_client.client import Client
from jobgate_client.errors import FilesDiffer, JobgateError
from jobgate_client.transfers.conflicts import some_of
from jobgate_client.transfers.listing import Progress, Remote, clean_path, is_excluded
from jobgate_client.workspace import Workspace


class Place(NamedTuple):
    """A path in a workspace, or with none on this machine. `is_inside` says that it was typed as a folder."""

    workspace: Workspace | None
    path: str
    is_inside: bool

    @property
    def name(self) -> str:
        return posixpath.basename(self.path) if self.workspace else Path(os.path.normpath(self.path)).name

    def is_folder(self) -> bool:
        return bool(self.workspace.remote.is_folder(self.path)) if self.workspace else Path(self.path).is_dir()


def _place(client: Client, text: str) -> Place:
    if not text:
        raise Misuse("A path is empty. Give `.` for this folder, or `:` for the workspace.")
    last = (text.partition(":")[2] if is_remote(text) else text).rpartition("/")[2]
    workspace, path = in_workspace(client, text) if is_remote(text) else (None, text)
    return Place(workspace, path, last in ("", ".", ".."))


def cp(given: Namespace) -> int:
    if "-" in given.sources:
        return _from_standard_input(given)
    if given.target == "-":
        return _to_standard_output(given)
    if not (is_remote(given.target) or all(map(is_remote, given.sources))):
        raise Misuse("One side must be in the workspace. Start that path with a colon, as in `jg cp data :data`.")
    client = connect(given)
    typed_sources = _expanded(client, given.sources)
    typed_sources = [
        each for each in typed_sources if not is_excluded(re.split("[:/]", each.rstrip("/"))[-1], given.exclude)
    ]
    sources = [_place(client, each) for each in typed_sources]
    target = _place(client, given.target)
    is_inside = target.is_inside or len(sources) > 1 or typed_sources != given.sources
    names = Counter(
        each.name for each, typed in zip(sources, typed_sources, strict=True) if not _means_contents(each, typed)
    )
    if twice := [name for name, times in names.items() if times > 1]:
        raise Misuse(
            f"Several sources are named {some_of(twice)}, and would overwrite each other. Copy them one by one."
        )
    count = moved = code = 0
    for source, typed in zip(sources, typed_sources, strict=True):
        path = target.path
        # A folder takes the target's name, so that the same command twice does not nest it.
        if is_inside or (target.is_folder() and not source.is_folder()):
            path = posixpath.join(path, "" if _means_contents(source, typed) else source.name)
        try:
            with bar(source.name) as progress:
                count += _copy(source, target.workspace, path, given, progress)
        except FilesDiffer as error:  # the other sources are still copied
            say(f"error: {error}")
            count = count + error.copied
            code = exit_codes.FAILED
        moved += progress.total
    if count or not code:
        say(f"Copied {counted(count, 'file')}, {size(moved)}." if moved or count != len(sources) else "Copied.")
    if given.json:
        print_json({"files": count, "bytes": moved})
    return code


def cat(given: Namespace) -> int:
    given.sources = [each if is_remote(each) else f":{each}" for each in given.sources]
    return _to_standard_output(given)


def _expanded(client: Client, sources: list[str]) -> list[str]:
    """Expand the patterns in paths of the workspace, as a shell does for local ones. A file of that very name wins."""
    found = []
    for typed in sources:
        place, _, pattern = typed.partition(":")
        if not (is_remote(typed) and set(pattern) & set("*?[")):
            found.append(typed)
            continue
        workspace, start = in_workspace(client, f"{place}:")
        matches = workspace.remote.glob(start, pattern)
        if not matches:
            raise JobgateError(f"Nothing matches {typed}.")
        found += [f"{place}:{path}" for path in matches]
    return found


def _means_contents(source: Place, typed: str) -> bool:
    return source.is_inside and typed.endswith((".", ":"))


def _copy(source: Place, workspace: Workspace | None, path: str, given: Namespace, progress: Progress) -> int:
    if source.workspace and workspace:
        require_same(source.workspace, workspace)
        if given.exclude:
            raise Misuse("--exclude is for copies to or from this machine.")
        if not given.force:
            _require_none_newer(workspace.remote, source.path, clean_path(path))
        workspace.copy(source.path, path, overwrite=True)
        return 1
    if source.workspace:
        return source.workspace.download(
            source.path, path, everything=given.all, overwrite=given.force, progress=progress, exclude=given.exclude
        )
    assert workspace
    return workspace.upload(
        source.path, path, everything=given.all, overwrite=given.force, progress=progress, exclude=given.exclude
    )


def _require_none_newer(remote: Remote, source: str, target: str) -> None:
    """Refuse a copy within the workspace that would replace a file with an older one."""
    if (is_folder := remote.is_folder(target)) is None:
        return
    if is_folder:
        sources = remote.tree(source)
        pairs = [(sources.get(name), entry) for name, entry in remote.tree(target).items()]
    else:
        pairs = [(remote.file(source), entry) for entry in remote.entries(target)]
    newer = [f":{new.path}" for old, new in pairs if old and new.kind == "file" and new.mtime > old.mtime]
    if newer:
        raise FilesDiffer(f"Nothing was copied from :{source}, as the target has a newer {some_of(newer)}.", newer)


def _to_standard_output(given: Namespace) -> int:
    if given.json or not all(map(is_remote, given.sources)):
        raise Misuse("Standard output takes files of the workspace, and no --json. For a local file, write `./-`.")
    client = connect(given)
    typed_sources = _expanded(client, given.sources)
    sources = [in_workspace(client, each) for each in typed_sources]
    for (workspace, path), typed in zip(sources, typed_sources, strict=True):
        if workspace.remote.is_folder(path):
            raise Misuse(f"{typed} is a folder, and standard output takes only files. Name a local folder instead.")
    with closing(LogScreen(sys.stdout)) as screen:
        for workspace, path in sources:
            workspace.remote.read(path, screen.write)
    return 0


def _from_standard_input(given: Namespace) -> int:
    usage = "Standard input goes to one file of the workspace, as in `jg cp - :notes.txt`."
    if len(given.sources) > 1 or not is_remote(given.target):
        raise Misuse(usage)
    target = _place(connect(given), given.target)
    if target.is_inside or target.is_folder():
        raise Misuse(usage)
    assert target.workspace
    # An upload states its size first, and reads the bytes again if it is cut.
    with tempfile.TemporaryDirectory() as folder:
        with (spooled := Path(folder, "input")).open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        with bar(target.name) as progress:
            target.workspace.upload(spooled, target.path, overwrite=True, progress=progress)
    say("Copied.")
    if given.json:
        print_json({"files": 1, "bytes": progress.total})
    return 0
