"""The list of what `jg run` sent to a run's folder. It tells the job's files from the copies that were sent."""

import posixpath
import time
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate

import msgspec

from jobgate_client.errors import Refused
from jobgate_client.models import FileEntry
from jobgate_client.transfers.history import Baseline
from jobgate_client.transfers.listing import Remote

RUNS = "runs"
MANIFEST = ".jg-manifest.json"
# Size and time miss a file that was swapped for another, or changed twice in a second.
DIGESTS = ".jg-digests.json"
OWN_FILES = (MANIFEST, DIGESTS)


class SentFile(msgspec.Struct, array_like=True):
    digest: str
    size: int
    mtime: int
    version: str
    is_link: bool


class Manifest(msgspec.Struct, dict=True):
    """`files` are by their URL-quoted paths from the run's folder, so that any name fits into JSON."""

    folder: str
    files: dict[str, SentFile]
    local_time: float
    """This machine's clock before the files were read."""
    cluster_time: int
    """The cluster's clock after they had arrived."""

    def sent_as(self, entry: FileEntry) -> SentFile | None:
        """Return what was sent under the entry's name, or the unchanged file that a link that was sent leads to."""
        name = _quoted_name(entry)
        steps = [self.files.get(step) for step in accumulate(name.split("/"), posixpath.join)]
        if entry.version in self._by_version and any(sent and sent.is_link for sent in steps):
            return self._by_version[entry.version]
        return self.files.get(name)

    def is_written(self, entry: FileEntry) -> bool:
        """Return True if the job wrote the file. If not, only its content can still show that it has changed.

        A new version alone is no proof, as `chmod` and `ln` cause one too. Writing also moves the mtime, unless the
        file was sent with the time that the cluster's clock showed when the job wrote it.
        """
        if (sent := self.sent_as(entry)) is None:
            return True
        if entry.version == sent.version:
            return False
        is_within_run = 0 <= sent.mtime - self.cluster_time <= time.time() - self.local_time + 1
        return (entry.size, entry.mtime) != (sent.size, sent.mtime) or is_within_run

    def is_unchanged(self, entry: FileEntry) -> bool:
        """Return True for a folder, and for a file that is as it was sent."""
        return entry.kind == "folder" or entry.version == self.baseline(entry).version

    def baseline(self, entry: FileEntry) -> Baseline:
        sent = self.sent_as(entry)
        return Baseline(sent.digest, sent.size, sent.version) if sent else Baseline()

    @cached_property
    def _by_version(self) -> dict[str, SentFile]:
        return {sent.version: sent for sent in self.files.values()}


def write_manifest(
    remote: Remote, folder: str, digests: Mapping[str, str], *, local_time: float, cluster_time: int
) -> Manifest:
    files = {
        _quoted_name(entry): SentFile(
            digests.get(name, ""), entry.size, entry.mtime, entry.version, entry.kind == "link"
        )
        for name, entry in remote.tree(folder).items()
    }
    manifest = Manifest(folder, files, local_time, cluster_time)
    remote.transport.ask(object, "PUT", remote.url(f"{folder}/{MANIFEST}"), content=msgspec.json.encode(manifest))
    return manifest


def read_manifest(remote: Remote, path: str) -> Manifest | None:
    """Return the manifest of the run whose folder holds the path, if there is one."""
    parts = path.split("/")
    if parts[0] != RUNS or len(parts) < 3:
        return None
    folder = "/".join(parts[:3])
    try:
        manifest = remote.transport.ask(Manifest, "GET", remote.url(f"{folder}/{MANIFEST}"))
    except Refused as refused:
        if refused.code != "file_not_found":
            raise
        return None
    return manifest if manifest.folder == folder else None


def _quoted_name(entry: FileEntry) -> str:
    """Return the entry's path without the leading runs/PROJECT/TIME."""
    return "/".join(entry.quoted_path.split("/")[3:])
