"""Uploading without losing what was written on the cluster."""

import os
import posixpath
import stat
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jobgate_client.errors import JobgateError
from jobgate_client.models import FileEntry
from jobgate_client.transfers.conflicts import Transfer, conflict_name
from jobgate_client.transfers.history import Baseline, History, digest, fingerprint
from jobgate_client.transfers.listing import Progress, Remote, Stamp, clean_path, is_excluded
from jobgate_client.transfers.local import walk
from jobgate_client.transfers.send import differing, plain, send_file, send_files


@dataclass(frozen=True)
class Pair:
    """A local file, as it was before the transfer, and its path in the workspace."""

    path: Path
    info: os.stat_result
    fingerprint: str | None
    target: str


class Upload:
    """Merges a local file or folder into the workspace."""

    def __init__(self, remote: Remote, history: History, *, everything: bool, overwrite: bool) -> None:
        self.remote = remote
        self.history = history
        self.everything = everything
        self.overwrite = overwrite
        self.result = Transfer()
        self.is_single_file = False

    def run(self, source: Path, target: str, progress: Progress, exclude: Sequence[str] = ()) -> None:
        self.is_single_file = not source.is_dir()
        if self.is_single_file:
            self._upload_file(source, clean_path(target), progress)
        else:
            self._upload_folder(source, clean_path(target), progress, exclude)

    def _upload_file(self, source: Path, target: str, progress: Progress) -> None:
        pair = Pair(source, source.stat(), fingerprint(source), target)
        if not stat.S_ISREG(pair.info.st_mode):
            raise JobgateError(f"{source} is neither a file nor a folder.")
        if self._should_send(pair, None if self.overwrite else self.remote.file(target)):
            progress.expect(pair.info.st_size)
            self._record_sent([(pair, send_file(self.remote, source, target, progress))])

    def _upload_folder(self, source: Path, target: str, progress: Progress, exclude: Sequence[str]) -> None:
        remote = self.remote
        files = {name: info for name, info in walk(source, remote.transport.notify) if not is_excluded(name, exclude)}
        exists = remote.is_folder(target)
        there: Mapping[str, FileEntry] = remote.tree(target) if exists else {}
        pairs = {
            name: Pair(source / name, info, fingerprint(source / name), posixpath.join(target, name))
            for name, info in plain(files).items()
        }
        changed = {name: pair for name, pair in pairs.items() if self._should_send(pair, there.get(name))}
        folders = differing({name: info for name, info in files.items() if name not in pairs}, there)
        # Another machine compares times in whole seconds, and would never notice a change later in this second.
        if any(int(pair.info.st_mtime) == int(time.time()) for pair in changed.values()):
            time.sleep(1.01 - time.time() % 1)
        if not files and not exists:
            remote.transport.ask(FileEntry, "POST", f"{remote.base}/folders", json={"path": target})
        send_files(remote, source, folders | {name: pair.info for name, pair in changed.items()}, target, progress)
        arrived = remote.tree(target) if changed else {}
        self._record_sent([(pair, arrived[name]) for name, pair in changed.items() if name in arrived])

    def _should_send(self, pair: Pair, entry: FileEntry | None) -> bool:
        """Return True if the file is to replace the entry. In a conflict, send it under another name instead."""
        if entry is None or entry.kind != "file":
            return True
        baseline = self.history.baseline(pair.path, pair.target)
        changed_here = baseline is not None and baseline.differs_locally(pair.path)
        looks_same = Stamp.of(pair.info) == Stamp.of(entry)
        if looks_same and not (changed_here or self.everything or self.is_single_file):
            return False
        if self.overwrite or (baseline is None and looks_same and self.everything):
            return True
        if baseline is None and self.remote.is_later(int(pair.info.st_mtime), entry.mtime):
            self.result.replaced_older.append(f":{pair.target}")
            return True
        if self._loses_nothing(pair, entry, baseline or Baseline()):
            return True
        if changed_here or baseline is None:
            self._send_beside(pair)
        else:
            self.result.kept.append(f":{pair.target}")
        return False

    def _loses_nothing(self, pair: Pair, entry: FileEntry, baseline: Baseline) -> bool:
        """Return True if the cluster's file has the content that was last copied, or that of the local file."""
        if entry.version == baseline.version:
            return True
        # A new version may only mean new permissions, so the content decides.
        if entry.size not in (baseline.size, pair.info.st_size):
            return False
        return self.remote.digest(pair.target) in (baseline.digest, digest(pair.path))

    def _send_beside(self, pair: Pair) -> None:
        folder, name = posixpath.split(pair.target)
        other = posixpath.join(folder, conflict_name(name, "local", digest(pair.path)))
        send_file(self.remote, pair.path, other, Progress())
        self.result.conflicts[f":{pair.target}"] = f":{other}"

    def _record_sent(self, sent: list[tuple[Pair, FileEntry]]) -> None:
        """Record the files that neither side has changed again since they were sent."""
        baselines = {}
        for pair, entry in sent:
            self.result.copied.append(f":{pair.target}")
            if Stamp.of(pair.info) == Stamp.of(entry) and pair.fingerprint:
                content = digest(pair.path) if fingerprint(pair.path) == pair.fingerprint else ""
                baselines[pair] = Baseline(content, entry.size, entry.version, pair.fingerprint)
        with self.history.transaction():
            for pair, baseline in baselines.items():
                self.history.record(pair.path, pair.target, baseline, target="remote")
