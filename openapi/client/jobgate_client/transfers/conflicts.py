"""The result of a transfer, and what it does with a target that it must not replace."""

import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field

from jobgate_client.errors import FilesDiffer

MAX_NAME_BYTES = 255
MOST_NAMED = 10


@dataclass
class Transfer:
    """What happened to each file, by the target's path."""

    copied: list[str] = field(default_factory=list)
    replaced_older: list[str] = field(default_factory=list)  # of `copied`: targets known only by their times
    kept: list[str] = field(default_factory=list)  # only the target has changed
    left_out: list[str] = field(default_factory=list)  # links and other entries that are not plain files
    conflicts: dict[str, str] = field(default_factory=dict)  # with the path that the source's version got

    def report(self, notify: Callable[[str], None], *, is_single_file: bool) -> int:
        """Return how many files were copied. Raise FilesDiffer for a conflict, or if the one file named was kept."""
        if self.replaced_older:
            notify(f"Replaced the older {some_of(self.replaced_older)}.")
        kept = f"Kept {some_of(self.kept)}: changed since the last copy, while the source was not."
        if self.kept and not is_single_file:
            notify(kept)
        elif self.kept:
            raise FilesDiffer(kept, self.kept)
        if self.conflicts:
            pairs = some_of([f"{path} (the source's is {other})" for path, other in self.conflicts.items()])
            what = f"Kept both versions of {pairs}: the target has changed too, or is newer."
            raise FilesDiffer(what, list(self.conflicts), len(self.copied))
        return len(self.copied)


def some_of(names: list[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def conflict_name(name: str, origin: str, digest: str) -> str:
    """Name the second version of a file. The same content gets the same name, and patterns like *.pt still match."""
    stem, extension = posixpath.splitext(name)
    tail = f".from-{origin}-{digest[:8]}{extension[:20]}"
    while len(os.fsencode(stem + tail)) > MAX_NAME_BYTES:
        stem = stem[:-1]
    return stem + tail
