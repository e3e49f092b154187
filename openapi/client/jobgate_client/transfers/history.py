"""What this machine last copied to and from workspaces. It shows which side of a file has changed since."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from jobgate_client.errors import JobgateError
from jobgate_client.transfers.listing import Remote

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS copies (local, remote, digest, size, version, fingerprint, PRIMARY KEY (local, remote));
CREATE INDEX IF NOT EXISTS by_remote ON copies (remote);
"""


class Baseline(NamedTuple):
    """A file when both sides last had the same content. A part that is not known is empty, and matches nothing."""

    digest: str = ""
    size: int = -1
    version: str = ""
    fingerprint: str = ""

    def differs_locally(self, path: Path) -> bool:
        """Return True if the local file's content may have changed since."""
        if fingerprint(path) == self.fingerprint:
            return False
        return not (path.is_file() and path.stat().st_size == self.size and digest(path) == self.digest)


def fingerprint(path: Path) -> str | None:
    """Return a text that changes whenever the local file does, or None if there is no such file."""
    try:
        info = path.stat()
    except OSError:
        return None
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class History:
    """The baseline of each pair of a local file and a file of one workspace."""

    def __init__(self, database: sqlite3.Connection, remote: Remote) -> None:
        self._database = database
        self._remote = remote

    def baseline(self, local: Path, remote_path: str) -> Baseline | None:
        query = "SELECT digest, size, version, fingerprint FROM copies WHERE local = ? AND remote = ?"
        row = self._database.execute(query, self._key(local, remote_path)).fetchone()
        return Baseline(*row) if row else None

    def record(self, local: Path, remote_path: str, baseline: Baseline, *, target: Literal["local", "remote"]) -> None:
        """Store the pair's baseline, and forget the target's other sources: it is no longer a copy of those."""
        key = self._key(local, remote_path)
        self._database.execute(f"DELETE FROM copies WHERE {target} = ?", [key[0] if target == "local" else key[1]])
        self._database.execute("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?)", [*key, *baseline])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep other transfers of this user from recording, and so from replacing local files, meanwhile."""
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def _key(self, local: Path, remote_path: str) -> tuple[bytes, bytes]:
        address = f"{self._remote.transport.url}{self._remote.base}/{remote_path}"
        return os.fsencode(local.parent.resolve() / local.name), os.fsencode(address)


@contextmanager
def open_history(remote: Remote) -> Iterator[History]:
    file = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "jobgate" / "copies.sqlite3"
    location = str(file)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch()
    except OSError as error:  # containers often have no home folder to write in
        remote.transport.notify(f"This copy is not recorded in {file}: {error.strerror}. Set XDG_STATE_HOME.")
        location = ":memory:"
    try:
        with closing(sqlite3.connect(location, timeout=60, isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            yield History(database, remote)
    except sqlite3.Error as error:
        raise JobgateError(f"{file} cannot be used: {error}. Try again, or delete that file.") from error
