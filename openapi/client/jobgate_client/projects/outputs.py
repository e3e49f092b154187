"""Fetching the outputs of a `jg run`: what its job wrote, and nothing that was only sent along."""

import os
from pathlib import Path

from jobgate_client.models import FileEntry
from jobgate_client.projects.manifests import Manifest
from jobgate_client.transfers.downloads import Copy, Download, Plan
from jobgate_client.transfers.history import History, digest, fingerprint
from jobgate_client.transfers.listing import Remote, clean_path

Fingerprints = dict[Path, str | None]


def fingerprints_under(output: str) -> Fingerprints:
    """Return the fingerprints of the local files that this output could replace."""
    paths = [Path(folder, name) for folder, _, names in os.walk(output) for name in names]
    return {path: fingerprint(path) for path in [Path(output), *paths]}


class Output(Download):
    """One output. `before` has the local files' fingerprints from the start of the run."""

    manifest: Manifest

    def __init__(self, remote: Remote, manifest: Manifest, path: str, before: Fingerprints) -> None:
        super().__init__(remote, f"{manifest.folder}/{path}", Path(path), manifest)
        self.before = before

    @property
    def is_missing(self) -> bool:
        """Return True if `run` found that the job wrote no file there."""
        return not (self.result.copied or self.result.conflicts)

    def includes(self, entry: FileEntry) -> bool:
        sent = self.manifest.sent_as(entry)
        return sent is None or (entry.version != sent.version and entry.kind != "folder")

    def plan(self, entry: FileEntry, path: Path, history: History) -> Plan | None:
        baseline = self.manifest.baseline(entry)._replace(fingerprint=self.before.get(path) or "")
        if entry.version == baseline.version:
            return None
        current = fingerprint(path)
        unchanged_digest = "" if self.manifest.is_written(entry) else baseline.digest
        return Plan(None if baseline.differs_locally(path) else current, unchanged_digest)

    def install(self, entry: FileEntry, path: Path, plan: Plan, history: History, part: Path) -> None:
        if plan.unchanged_digest and digest(part) == plan.unchanged_digest:
            part.unlink()
        else:
            super().install(entry, path, plan, history, part)


def is_copy_of(entry: FileEntry, original: FileEntry | None) -> bool:
    """Return True if a sweep's task has left its copy of one of the run's files as it was."""
    return original is not None and (entry.size, entry.mtime) == (original.size, original.mtime)


class TaskOutput(Copy):
    """One output of a sweep's task. `original` is the same path in the run's own folder."""

    def __init__(self, remote: Remote, source: str, target: Path, original: str) -> None:
        super().__init__(remote, source, target, everything=False, overwrite=False)
        sent = remote.tree(original).values() if remote.is_folder(original) is not None else ()
        self.originals = {entry.path.removeprefix(clean_path(original)): entry for entry in sent}
        self.is_missing = True

    def plan(self, entry: FileEntry, path: Path, history: History) -> Plan | None:
        if is_copy_of(entry, self.originals.get(entry.path.removeprefix(self.source))):
            return None
        self.is_missing = False
        return super().plan(entry, path, history)
