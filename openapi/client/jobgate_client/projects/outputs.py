"""Fetching the outputs of a `jg run`: what its job wrote, and nothing that was only sent along."""

import os
from pathlib import Path

from jobgate_client.models import FileEntry
from jobgate_client.projects.manifests import Manifest
from jobgate_client.transfers.downloads import Download, Plan
from jobgate_client.transfers.history import History, digest, fingerprint
from jobgate_client.transfers.listing import Remote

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
