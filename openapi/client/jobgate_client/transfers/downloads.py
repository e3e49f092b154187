"""Downloading without losing local work. A file appears whole or not at all, and never outside the target."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jobgate_client.errors import JobgateError
from jobgate_client.models import FileEntry
from jobgate_client.projects.manifests import OWN_FILES, Manifest, read_manifest
from jobgate_client.transfers.conflicts import Transfer, conflict_name
from jobgate_client.transfers.fetch import Fetch, fetch_files
from jobgate_client.transfers.history import Baseline, History, digest, fingerprint, open_history
from jobgate_client.transfers.listing import Progress, Remote, Stamp, clean_path, exact_path, is_excluded


@dataclass(frozen=True)
class Plan:
    """What to do with a file once it has been fetched."""

    may_replace: str | None = None
    """The fingerprint that the local file must still have to be replaced."""
    unchanged_digest: str = ""
    """If the fetched content has this digest, the cluster's side has not changed after all."""
    is_by_time: bool = False


class Download(ABC):
    """Merges a file or folder of the workspace into a local one. Subclasses choose the files."""

    def __init__(self, remote: Remote, source: str, target: Path, manifest: Manifest | None) -> None:
        self.remote = remote
        self.source = clean_path(source)
        self.target = target
        self.manifest = manifest
        self.result = Transfer()
        self.is_single_file = False

    def run(self, progress: Progress, exclude: Sequence[str] = ()) -> Transfer:
        tree = self.remote.tree(self.source)
        self.is_single_file = self.source in tree and exact_path(tree[self.source]) == self.source
        own_files = [f"{self.manifest.folder}/{name}" for name in OWN_FILES] if self.manifest else []
        if not self.is_single_file:
            self.target.mkdir(parents=True, exist_ok=True)
        with open_history(self.remote) as history:
            wanted = {}
            for name, entry in tree.items():
                is_skipped = entry.path in own_files or is_excluded(name, exclude) or not self.includes(entry)
                if is_skipped and not self.is_single_file:
                    continue
                path = self.target if self.is_single_file else place(self.target, name)
                if entry.kind == "folder":
                    path.mkdir(parents=True, exist_ok=True)
                elif entry.kind != "file" and not self.is_single_file:
                    self.remote.transport.notify(f"{entry.path} is left out: it is a link, or else not a plain file.")
                    self.result.left_out.append(str(path))
                elif plan := self.plan(entry, path, history):
                    wanted[name] = Fetch(entry, path, partial(self.install, entry, path, plan, history))
            fetch_files(self.remote, self.source, sum(entry.size for entry in tree.values()), wanted, progress)
        return self.result

    @abstractmethod
    def includes(self, entry: FileEntry) -> bool:
        """Return False for an entry of the folder that is to be skipped silently."""

    @abstractmethod
    def plan(self, entry: FileEntry, path: Path, history: History) -> Plan | None:
        """Return None for a file that is not to be fetched."""

    def install(self, entry: FileEntry, path: Path, plan: Plan, history: History, part: Path) -> None:
        """Put the fetched file in place, or beside a local file that must not be replaced."""
        fetched = digest(part)
        size = part.stat().st_size
        seen = fingerprint(path)
        is_same = seen != plan.may_replace and not Baseline(fetched, size).differs_locally(path)
        with history.transaction():
            # Looked at again, as the user or another run may have written the file during the transfer.
            current = fingerprint(path)
            if current is None or (current == plan.may_replace and not path.is_dir()):
                part.replace(path)
                self.result.replaced_older += [str(path)] if plan.is_by_time else []
            elif is_same and current == seen:
                part.unlink()
            elif fetched == plan.unchanged_digest:
                part.unlink()
                self.result.kept.append(str(path))
                return
            else:
                other = path.with_name(conflict_name(path.name, "cluster", fetched))
                part.replace(other)
                self.result.conflicts[str(path)] = str(other)
                return
            baseline = Baseline(fetched, size, entry.version, fingerprint(path) or "")
            history.record(path, exact_path(entry), baseline, target="local")
        self.result.copied.append(str(path))


class Copy(Download):
    """Fetches what is new or has changed on the cluster, as `jg cp` does."""

    def __init__(self, remote: Remote, source: str, target: Path, *, everything: bool, overwrite: bool) -> None:
        super().__init__(remote, source, target, read_manifest(remote, clean_path(source)))
        self.everything = everything
        self.overwrite = overwrite

    def includes(self, entry: FileEntry) -> bool:
        return entry.kind != "link" or not self.manifest or self.manifest.is_written(entry)

    def plan(self, entry: FileEntry, path: Path, history: History) -> Plan | None:
        if self.is_single_file and self.manifest and self.manifest.baseline(entry).version == entry.version:
            self.remote.transport.notify(f"The job did not write {entry.name}: this is the copy that was sent.")
        if (current := fingerprint(path)) is None:
            return Plan()
        if (baseline := history.baseline(path, exact_path(entry))) is None and self.manifest:
            baseline = self._baseline_of_run(self.manifest, entry, path, current)
        if baseline is None:
            return self._plan_by_time(entry, path, current)
        has_changed = baseline.differs_locally(path)
        if entry.version == baseline.version and not has_changed and not (self.everything or self.is_single_file):
            return None
        if self.overwrite or not has_changed:
            return Plan(current)
        if entry.version == baseline.version:
            self.result.kept.append(str(path))
            return None
        return Plan(unchanged_digest=baseline.digest)

    def _baseline_of_run(self, manifest: Manifest, entry: FileEntry, path: Path, current: str) -> Baseline:
        """Take the start of the run as the baseline. A local file from before then is older than what the job wrote."""
        baseline = manifest.baseline(entry)
        info = path.stat()
        if manifest.is_written(entry) and info.st_ctime < manifest.local_time:
            return baseline._replace(fingerprint=current)
        return baseline

    def _plan_by_time(self, entry: FileEntry, path: Path, current: str) -> Plan | None:
        """Decide on a pair that this machine has not copied before."""
        local = Stamp.of(path.stat())
        looks_same = local == Stamp.of(entry)
        if looks_same and not (self.everything or self.is_single_file):
            return None
        if self.overwrite or (looks_same and self.everything):
            return Plan(current)
        return Plan(current, is_by_time=True) if self.remote.is_later(entry.mtime, local.mtime) else Plan()


def place(root: Path, name: str) -> Path:
    """Return the local path for a name from the gateway, and refuse one that leads outside `root`."""
    path = root / name
    if Path(name).anchor or ".." in Path(name).parts or "\0" in name:
        raise JobgateError(f"The gateway names a file outside {root}: {name}. Tell its administrators.")
    if not path.resolve().is_relative_to(root.resolve()):
        raise JobgateError(f"{path} leads outside {root}, by a link. Remove the link, or choose another target.")
    return path
