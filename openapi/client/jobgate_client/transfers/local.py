"""Which files of a local folder an upload sends."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from jobgate_client.transfers.listing import PARTIAL


def walk(root: Path, notify: Callable[[str], None]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield files and folders, by their path from `root`. A link counts as its file if that is inside `root`."""
    real_root = root.resolve()
    folders = [root]
    while folders:
        for path in sorted(folders.pop().iterdir()):
            if path.name.endswith(PARTIAL):
                continue
            name = path.relative_to(root).as_posix()
            if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(real_root)):
                notify(f"{name} is left out: it is a link, and not to a file of this folder.")
            elif path.is_dir() or path.is_file():
                yield name, path.stat()
                if path.is_dir():
                    folders.append(path)
            elif path.exists():
                notify(f"{name} is left out: it is neither a file nor a folder.")
