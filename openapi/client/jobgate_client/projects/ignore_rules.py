"""Which files of a project are ignored: what `.jgignore` names, and what `.gitignore` names unless git tracks it."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from jobgate_client.errors import JobgateError

Patterns = list[tuple[Path, GitIgnoreSpec]]  # strongest first, each with the folder that its patterns start from


class Rules(NamedTuple):
    jgignore: Patterns
    gitignore: Patterns


class Ignored:
    """Ask about a folder before its contents. The patterns need neither git nor a repository."""

    def __init__(self, root: Path, notify: Callable[[str], None]) -> None:
        top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
        personal = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git" / "ignore"
        self._root = root
        self._notify = notify
        self._rules = {top: _rules_of(top, Rules([], _read(top, top / ".git" / "info" / "exclude", personal)))}
        self._tracked: set[Path] = set()  # with the folders above them
        self._only_tracked: set[Path] = set()  # ignored folders that are entered for their tracked files
        if (top / ".git").exists():
            self._add_tracked(root)

    def __call__(self, path: Path) -> bool:
        if path.name == ".git":
            return True
        rules = self._rules_in(path.parent)
        if (is_ignored := _verdict(rules.jgignore, path)) is None:
            is_ignored = path.parent in self._only_tracked or bool(_verdict(rules.gitignore, path))
            if is_ignored and path in self._tracked:
                self._only_tracked.add(path)
                is_ignored = False
        if not is_ignored and not path.is_symlink() and (path / ".git").exists():  # such as a submodule
            self._add_tracked(path)
        return is_ignored

    def is_asked_for(self, path: Path) -> bool:
        """Return True if git tracks the file, or a `!` line of `.jgignore` names it."""
        return path in self._tracked or _verdict(self._rules_in(path.parent).jgignore, path) is False

    def _rules_in(self, folder: Path) -> Rules:
        if folder not in self._rules:
            self._rules[folder] = _rules_of(folder, self._rules_in(folder.parent))
        return self._rules[folder]

    def _add_tracked(self, folder: Path) -> None:
        # In a git hook, these variables name the outer repository.
        env = {
            name: value
            for name, value in os.environ.items()
            if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        }
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
        try:
            listed = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            why = os.fsdecode(getattr(error, "stderr", b"")).partition("\n")[0] or error
            self._notify(f"git cannot list the files of {folder}, so tracked ones may be left out: {why}")
            return
        for name in filter(None, listed.split(b"\0")):
            path = folder / os.fsdecode(name)
            while path != self._root and path not in self._tracked:
                self._tracked.add(path)
                path = path.parent


def _verdict(patterns: Patterns, path: Path) -> bool | None:
    """Return True if the patterns ignore the path, False if a `!` line takes it in, and None if none matches."""
    slash = "/" if patterns and path.is_dir() and not path.is_symlink() else ""
    for folder, spec in patterns:
        if (verdict := spec.check_file(path.relative_to(folder).as_posix() + slash).include) is not None:
            return verdict
    return None


def _rules_of(folder: Path, above: Rules) -> Rules:
    return Rules(
        _read(folder, folder / ".jgignore") + above.jgignore, _read(folder, folder / ".gitignore") + above.gitignore
    )


def _read(folder: Path, *files: Path) -> Patterns:
    patterns = []
    for file in filter(Path.is_file, files):
        try:
            lines = file.read_text("utf-8-sig", "surrogateescape").split("\n")
            patterns.append((folder, GitIgnoreSpec.from_lines(lines)))
        except ValueError as error:
            raise JobgateError(f"{file}: {error}. Correct that line.") from None
    return patterns
