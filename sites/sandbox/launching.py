"""Starting a program under a keeper, and never as root unless it has to change to several users."""

import json
import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO

from sites.sandbox import keeper
from sites.sandbox.errors import SandboxUnavailable

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
FIRST_SPARE_UID = 60600  # Debian and systemd allocate none from 60578 to 61183


@dataclass(frozen=True)
class Launch:
    """What to run, as whom, and how that user gets past folders that are closed to it (see `unprivileged`)."""

    argv: list[str]
    uid: int
    env: dict[str, str] = field(default_factory=lambda: {"PATH": SYSTEM_PATH})
    cwd: str = "/"
    hide: list[str] = field(default_factory=list)
    show: list[str] = field(default_factory=list)
    ignore_permissions: bool = False

    def spawn(
        self, stdout: IO[str], stderr: IO[str], *, holding: Sequence[int], stdin: int | None = None, linger: bool
    ) -> subprocess.Popen[bytes]:
        """Start the keeper. It holds the descriptors in `holding`, and with `linger` outlives the program itself."""
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", keeper.__file__, Path(self.argv[0]).name],
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[*holding, stdin] if stdin else holding,
            start_new_session=True,
        )
        assert process.stdin
        process.stdin.write(json.dumps(asdict(self) | {"stdin": stdin, "linger": linger}).encode() + b"\n")
        process.stdin.flush()
        return process

    def attach(self, stdin: IO[str], stdout: IO[str], stderr: IO[str]) -> int:
        """Run to the end on these streams, and return the exit status."""
        with os.fdopen(os.dup(stdin.fileno())) as copy:  # the keeper's own standard input is its lifeline
            process = self.spawn(stdout, stderr, holding=[], stdin=copy.fileno(), linger=False)
        try:
            return process.wait()
        finally:
            dismiss(process)

    def run(self, input: str | None = None) -> subprocess.CompletedProcess[str]:
        with scratch() as stdin, scratch() as stdout, scratch() as stderr:
            stdin.write(input or "")
            stdin.seek(0)
            status = self.attach(stdin, stdout, stderr)
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(self.argv, status, stdout.read(), stderr.read())

    def check(self, input: str | None = None) -> str:
        result = self.run(input)
        if result.returncode:
            raise SandboxUnavailable(
                f"Setting up the sandbox failed in `{' '.join(self.argv)}`:\n{result.stdout}{result.stderr}"
            )
        return result.stdout


def scratch() -> IO[str]:
    return tempfile.TemporaryFile("w+", errors="replace", newline="")


def dismiss(*keepers: subprocess.Popen[bytes]) -> None:
    """Tell the supervisors to kill all their processes, and wait until they have."""
    for process in keepers:
        process.terminate()
    for process in keepers:
        process.wait()
        assert process.stdin
        process.stdin.close()


def unprivileged(folders: list[Path]) -> Launch:
    """Make a pattern for launching programs that reach `folders` without being root.

    Root hands over to a spare uid. Where a parent such as /root is closed to that uid, the program gets its own view of
    the mounts, in which that parent holds only `folders`. A container may forbid this: the uid then keeps the one
    capability that overrides file permissions.
    """
    if os.getuid() != 0:
        return Launch([], os.getuid())
    plain = Launch(["ls", *map(str, folders)], FIRST_SPARE_UID)
    barriers = {folder: closed for folder in sorted(folders) if (closed := first_closed_parent(folder))}
    mounted = replace(plain, hide=sorted(set(map(str, barriers.values()))), show=list(map(str, barriers)))
    for attempt in (mounted, replace(plain, ignore_permissions=True)):
        result = attempt.run()
        if result.returncode == 0:
            return attempt
    raise SandboxUnavailable(
        f"The sandbox does not run jobs as root, and no other user can reach {folders[0]} ({result.stderr.strip()}). "
        "Choose a folder under /tmp or /var/tmp, or run it as an ordinary user."
    )


def first_closed_parent(folder: Path) -> Path | None:
    return next((parent for parent in reversed(folder.parents) if not parent.stat().st_mode & stat.S_IXOTH), None)
