"""What the cluster says of one file."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from jobs.files.paths import as_bytes, join, readable
from sites.ssh.errors import NoAnswer

KINDS = {"f": "file", "d": "folder", "l": "link"}
LATEST_MTIME = 253_402_300_799  # the end of the year 9999

_RECORD = re.compile(r"(\w) ([0-9]{1,19}) (-?[0-9]{1,19}) ([0-7]{1,4}) [^/]*/(.*)", re.S)


@dataclass(frozen=True)
class Entry:
    exact_path: str
    kind: str
    size: int
    mtime: int
    executable: bool
    record: str

    @property
    def path(self) -> str:
        return readable(self.exact_path)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def exact_name(self) -> str:
        return self.exact_path.rpartition("/")[2]

    @property
    def quoted_path(self) -> str:
        return quote(as_bytes(self.exact_path))

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(min(max(self.mtime, 0), LATEST_MTIME), UTC)

    @property
    def version(self) -> str:
        """Identify this state of the file, by whatever path it was reached.

        The record has the inode and the ctime, which change even where the size and the mtime are kept.
        """
        attributes = self.record.partition("/")[0]
        return hashlib.sha256(as_bytes(attributes)).hexdigest()[:32]


def read_entry(record: str, path: str) -> Entry:
    """Parse a directory entry. `record` is in `jg_format`, and names the entry from `path` on."""
    if not (found := _RECORD.fullmatch(record)):
        raise NoAnswer("The cluster's answer cannot be read. It needs GNU find.")
    kind, size, mtime, mode, name = found.groups()
    executable = kind == "f" and bool(int(mode, 8) & 0o100)
    return Entry(join(path, name), KINDS.get(kind, "other"), int(size), int(mtime), executable, record)
