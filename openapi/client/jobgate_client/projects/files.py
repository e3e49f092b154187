"""Choosing the files and links of a project that `jg run` sends."""

import os
import re
import shlex
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from jobgate_client.errors import JobgateError
from jobgate_client.projects.ignore_rules import Ignored
from jobgate_client.projects.manifests import OWN_FILES
from jobgate_client.transfers.listing import PARTIAL

MOST_FILES = 20_000

_SECRET_NAME = re.compile(r"\.env(\..*|rc)?|.*\.(env|p12|pfx|ppk)|\.netrc|id_(rsa|dsa|ecdsa|ed25519)(_sk)?", re.I)
_TEMPLATE_NAME = re.compile(r"(^|\.)(example|sample|template|dist)(\.|$)", re.I)
# The header must be followed by a key, so that code which only mentions it is sent. In JSON, a line ends with \n.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\n)+([A-Za-z0-9+/]{20}|Proc-Type:|Version:|Comment:)"
)
_KEY_SEARCH_BYTES = 16 * 2**10


@dataclass
class Project:
    """`files` has folders too. `links` has what each link leads to, from its own folder."""

    root: Path
    files: dict[str, os.stat_result] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)


def scan_project(
    root: Path, inputs: Iterable[str], most_bytes: int, notify: Callable[[str], None], elsewhere: Iterable[str] = ()
) -> Project:
    """Collect what is neither ignored nor `elsewhere`, and `inputs` in any case. `notify` is told of the rest."""
    scan = _Scan(root.resolve(), most_bytes, notify)
    skipped = {scan.root / name for name in elsewhere}
    scan.add_contents(scan.root, lambda path: path in skipped or scan.ignored(path))
    for name in inputs:
        scan.add_input(scan.root / name)
    scan.add_link_targets()
    for name, why in scan.left_out.items():
        if name not in scan.project.files:
            notify(f"{name} is not sent: {why}")
    for name in OWN_FILES:
        scan.project.files.pop(name, None)
    return scan.project


def looks_secret(path: Path) -> bool:
    """Return True for a file of environment variables or credentials, and for a private key."""
    if _SECRET_NAME.fullmatch(path.name) and not _TEMPLATE_NAME.search(path.name):
        return True
    with path.open("rb") as file:
        return bool(_PRIVATE_KEY.search(file.read(_KEY_SEARCH_BYTES)))


class _Scan:
    def __init__(self, root: Path, most_bytes: int, notify: Callable[[str], None]) -> None:
        self.root = root
        self.most_bytes = most_bytes
        self.size = 0
        self.project = Project(root)
        self.ignored = Ignored(root, notify)
        self.left_out: dict[str, str] = {}

    def add_contents(self, start: Path, ignored: Callable[[Path], bool]) -> None:
        folders = [start]
        while folders:
            for path in sorted(folders.pop().iterdir()):
                if not (path.name.endswith(PARTIAL) or ignored(path)):
                    self._add(path)
                    if path.is_dir() and not path.is_symlink():
                        folders.append(path)

    def add_input(self, path: Path) -> None:
        """Add a path that the user named. If it is reached by a link that leads outside, add a copy of it."""
        path.stat()  # a missing input is an error
        for step in [*reversed(path.parents), path]:
            if step.is_relative_to(self.root) and step.is_symlink():
                if self._add_link(step):
                    return self.add_input(step.resolve() / path.relative_to(step))
                self.left_out.pop(self._name(step))
                break
        if path.is_dir():
            if path != self.root:
                self._add_plain(path)
            return self.add_contents(path, lambda path: False)
        return self._add_plain(path) if path.is_file() else self._add(path)

    def add_link_targets(self) -> None:
        """Add the ignored files that links lead to, so that those work. An ignored folder may be huge, and is named."""
        files = self.project.files
        links = self.project.links
        to_check = list(links)
        while to_check:
            name = to_check.pop()
            target = Path(os.path.normpath((self.root / name).parent / links[name]))
            target_name = self._name(target)
            if target == self.root or target_name in files or target_name in links:
                continue
            if target.is_symlink() or target.is_file():
                self._add(target)
                to_check += [target_name] if target_name in links else []
            elif target.is_dir() and not any(each.startswith(f"{target_name}/") for each in files):
                self._leave_out(target, f"it is ignored, though the link {name} leads to it.")

    def _add(self, path: Path) -> None:
        if path.is_symlink():
            self._add_link(path)
        elif path.is_file() and not self.ignored.is_asked_for(path) and looks_secret(path):
            self._leave_out(path, "it may hold secrets, and git does not track it.")
        elif path.is_file() or path.is_dir():
            self._add_plain(path)
        elif path.exists():
            self.left_out[self._name(path)] = "it is neither a file nor a folder."

    def _add_link(self, path: Path) -> bool:
        """Add the link, rewritten as a relative one, if it leads to a place inside the project."""
        end = Path(os.path.realpath(path))
        written = path.parent / path.readlink()
        if not end.is_relative_to(self.root):
            self._leave_out(path, f"it is a link to {end}, outside this folder.")
            return False
        next_step = Path(os.path.normpath(Path(os.path.realpath(written.parent), written.name)))
        target = next_step if next_step.is_relative_to(self.root) else end
        self.project.links[self._name(path)] = Path(os.path.relpath(target, path.parent)).as_posix()
        return True

    def _add_plain(self, path: Path) -> None:
        name = self._name(path)
        info = path.stat()
        files = self.project.files
        self.size += 0 if name in files or stat.S_ISDIR(info.st_mode) else info.st_size
        files[name] = info
        if self.size > self.most_bytes or len(files) > MOST_FILES:
            what = f"{MOST_FILES:,} files" if len(files) > MOST_FILES else f"{self.most_bytes / 2**20:g}M (--max-size)"
            fix = "Name data in .jgignore, and send it once with `jg cp`."
            raise JobgateError(f"With {name}, this folder has more than {what}, and each run gets a copy. {fix}")

    def _leave_out(self, path: Path, why: str) -> None:
        name = self._name(path)
        self.left_out[name] = f"{why} To send it, add `-i {shlex.quote(name)}`."

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()
