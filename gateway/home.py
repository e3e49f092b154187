"""The data folder: the embedded database, the broker's messages, mail, and the secret key."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def open_home(path: str) -> Path:
    home = Path(path).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    return home


def is_full(home: Path) -> bool:
    """Try a write, since free blocks say nothing of quotas or inodes."""
    try:
        with tempfile.TemporaryFile(dir=home) as file:
            file.write(bytes(64 << 10))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def new_key() -> str:
    return secrets.token_urlsafe(50)


def secret_keys(home: Path) -> list[str]:
    """Return the present key, then the earlier ones."""
    file = home / "secret_key"
    if not file.exists():
        # Linked into place, so that processes that start together agree on one whole key.
        with _draft(home, [new_key()]) as draft, suppress(FileExistsError):
            file.hardlink_to(draft)
    return file.read_text().strip().splitlines() or [""]


def put_keys_first(home: Path, keys: list[str]) -> None:
    with _draft(home, list(dict.fromkeys([*keys, *secret_keys(home)]))) as draft:
        draft.replace(home / "secret_key")


@contextmanager
def _draft(home: Path, keys: list[str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=home) as folder, Path(folder, "key").open("w") as file:
        os.fchmod(file.fileno(), 0o600)
        file.write("\n".join(keys))
        file.flush()
        os.fsync(file.fileno())
        yield Path(file.name)
