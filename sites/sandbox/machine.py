"""The ground that a sandbox's daemons share: a locked folder, unpacked programs, Unix accounts and ports."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sites.sandbox.daemon import Daemon, holds_within
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.launching import SYSTEM_PATH, Launch, dismiss, unprivileged
from sites.sandbox.packages import unpacked
from sites.sandbox.ports import Ports

USER = "jobgate"
HOST_NAME = "login"
OWN_NAMES = ("bin", "etc", "home", "log", "modulefiles", "id_ed25519", "known_hosts")
LOCK_WAIT_SECONDS = 5  # the keepers of an owner that was just killed hold the lock a moment longer
# Schedulers' files cannot quote a path, and that of a Unix socket has 107 bytes at most.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]{1,56}")


def silent(message: str) -> None:
    """Ignore a progress message."""


class Machine:
    """`folder` is the real path. `base` is the same folder by a path that is short and needs no quoting."""

    def __init__(
        self, folder: Path, packages: Sequence[Sequence[str]], *, cache: Path, progress: Callable[[str], None]
    ) -> None:
        if re.search(r"[:\n]", str(folder)):
            raise SandboxUnavailable(f"A Unix home cannot have a colon or line break in its path, as {folder} has.")
        self.folder = folder
        self.daemons: dict[str, Daemon] = {}
        with ExitStack() as self._cleanup:
            self._lock = self._take_folder()
            (folder / "sandbox.json").unlink(missing_ok=True)  # a killed owner's, whose process id is anyone's by now
            self.base = folder if PLAIN_PATH.fullmatch(str(folder)) else self._short_link()
            cache = Path(os.environ.get("JOBGATE_SANDBOX_CACHE") or cache).resolve()
            trees = [unpacked(group, cache, progress) for group in packages]
            self._trees = [self.link(f"trees/{tree.name}", tree) for tree in trees]
            self._pattern = unprivileged([folder, *(tree for tree in trees if folder not in tree.parents)])
            self.uid = self._pattern.uid
            if self._pattern.ignore_permissions:
                progress(f"Only root can reach {folder} or its packages, so what runs there overrides file permissions")
            self.ports = Ports(folder / "ports.json")
            self._cleanup.callback(self.ports.release)
            libraries = ("usr/lib/*-linux-*", "lib/*-linux-*", "usr/lib/*/slurm-wlm", "usr/lib/gridengine")
            self._libraries = ":".join(map(str, self.find_all(*libraries)))
            self.directory("log")
            self.empty_directory("bin")
            self.set_accounts({USER: folder}, shell="/bin/sh")
            self.set_hosts({HOST_NAME: "127.0.0.1"})
            self._cleanup = self._cleanup.pop_all()

    def close(self, *, gently: Sequence[str]) -> None:
        """Kill everything, once the daemons named in `gently` have had time to save their state."""
        with self._cleanup:
            try:
                for name in self.daemons.keys() & gently:
                    self.daemons[name].stop()
            finally:
                dismiss(*(process for daemon in self.daemons.values() for process in daemon.keepers))

    def _take_folder(self) -> int:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not (self.folder / "lock").exists() and any((self.folder / name).exists() for name in OWN_NAMES):
                raise SandboxUnavailable(f"{self.folder} holds files that are not a sandbox's. Choose an empty folder.")
            lock = self._cleanup.enter_context((self.folder / "lock").open("a"))
            if os.getuid() == 0:
                self.folder.chmod(self.folder.stat().st_mode | 0o055)
        except OSError as error:
            raise SandboxUnavailable(f"Cannot use {self.folder}: {error.strerror}. Choose another folder.") from error
        if not holds_within(LOCK_WAIT_SECONDS, lambda: try_lock(lock.fileno())):
            raise SandboxUnavailable(f"A sandbox already runs in {self.folder}. Stop it, or choose another folder.")
        return lock.fileno()

    def _short_link(self) -> Path:
        """Make a short link to the folder, with the same name at each start, since queued jobs remember it.

        It goes when this process does.
        """
        link = Path(f"/tmp/jobgate-{os.getuid()}-{hashlib.sha256(bytes(self.folder)).hexdigest()[:12]}")
        if link.is_symlink() and link.lstat().st_uid == os.getuid():
            link.unlink()
        link.symlink_to(self.folder)
        remove = ["/bin/sh", "-c", 'read line; /bin/rm -f "$0"', str(link)]
        remover = subprocess.Popen(remove, stdin=subprocess.PIPE, pass_fds=[self._lock], start_new_session=True)
        self._cleanup.callback(remover.communicate, b"\n")
        return link

    def directory(self, name: str, *, owner: int | None = None, mode: int = 0o755) -> Path:
        path = self.base / name
        if not path.exists():
            if path.parent != self.base:
                self.directory(str(Path(name).parent))
            path.mkdir()
            path.chmod(mode)
        self._give(path, owner)
        return path

    def empty_directory(self, name: str, *, owner: int | None = None, mode: int = 0o755) -> Path:
        shutil.rmtree(self.base / name, ignore_errors=True)
        return self.directory(name, owner=owner, mode=mode)

    def write(self, name: str, text: str, *, owner: int | None = None, mode: int = 0o644) -> Path:
        path = self._vacate(name)
        path.touch(mode, exist_ok=False)
        path.write_text(text)
        path.chmod(mode)
        self._give(path, owner)
        return path

    def write_once(self, name: str, text: str, *, owner: int | None = None, mode: int = 0o644) -> Path:
        path = self.base / name
        return path if path.exists() and path.stat().st_size else self.write(name, text, owner=owner, mode=mode)

    def link(self, name: str, target: Path) -> Path:
        path = self._vacate(name)
        path.symlink_to(target)
        return path

    def _vacate(self, name: str) -> Path:
        path = self.directory(str(Path(name).parent)) / Path(name).name
        path.unlink(missing_ok=True)
        return path

    def _give(self, path: Path, owner: int | None) -> None:
        if owner is not None and os.getuid() == 0:
            os.lchown(path, owner, owner)

    def find_all(self, *patterns: str) -> Iterator[Path]:
        return (path for pattern in patterns for tree in self._trees for path in sorted(tree.glob(pattern)))

    def find(self, *patterns: str) -> Path:
        """Find an unpacked file."""
        for path in self.find_all(*patterns):
            return path
        raise SandboxUnavailable(f"This system's packages have no {patterns[0]}. Try Debian 12 or 13, or Ubuntu 24.04.")

    def require_several_users(self) -> None:
        if os.getuid() != 0 or Launch(["true"], 0, hide=["/run"]).run().returncode:
            raise SandboxUnavailable(
                "A pool of Unix accounts needs root, and in a container the right to mount (CAP_SYS_ADMIN). "
                "Run it so, or leave the pool out."
            )

    def set_accounts(self, homes: Mapping[str, Path], *, shell: str) -> None:
        """Set the accounts that the sandbox's programs see in place of the machine's, with consecutive uids."""
        self.uids = {name: uid for uid, name in enumerate(homes, self.uid)}
        gids = self.uids if os.getuid() == 0 else {USER: os.getgid()}
        passwd = [f"{name}:*:{self.uids[name]}:{gids[name]}::{home}:{shell}\n" for name, home in homes.items()]
        self.write("etc/passwd", "".join(passwd) + "root:*:0:0::/:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n")
        self.write("etc/group", "".join(f"{name}:*:{gid}:\n" for name, gid in gids.items()) + "root:*:0:\n")

    def set_hosts(self, addresses: Mapping[str, str]) -> None:
        self.write("etc/hosts", "".join(f"{address} {name}\n" for name, address in addresses.items()))

    @property
    def accounts_env(self) -> dict[str, str]:
        return {
            "LD_PRELOAD": str(self.find("usr/lib/*/libnss_wrapper.so")),
            "NSS_WRAPPER_PASSWD": f"{self.base}/etc/passwd",
            "NSS_WRAPPER_GROUP": f"{self.base}/etc/group",
        }

    @property
    def programs_env(self) -> dict[str, str]:
        """Return the environment of an unpacked program.

        Slurm binds to the host name's address, so that has to be on loopback.
        """
        return self.accounts_env | {
            "LD_LIBRARY_PATH": self._libraries,
            "NSS_WRAPPER_HOSTS": f"{self.base}/etc/hosts",
            "NSS_WRAPPER_HOSTNAME": HOST_NAME,
        }

    def command(self, name: str, *argv: str | Path, env: Mapping[str, str]) -> Path:
        """Write a script that runs an unpacked program whatever its caller's environment."""
        settings = {variable: shlex.quote(value) for variable, value in (self.programs_env | dict(env)).items()}
        settings["LD_LIBRARY_PATH"] += '"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
        exports = "".join(f"export {variable}={value}\n" for variable, value in settings.items())
        return self.write(name, f'#!/bin/sh\n{exports}exec {shlex.join(map(str, argv))} "$@"\n', mode=0o755)

    def launch(self, *argv: str | Path, env: Mapping[str, str] | None = None, root: bool = False) -> Launch:
        environment = {"PATH": SYSTEM_PATH, **self.programs_env, **(env or {})}
        return replace(
            self._pattern, argv=list(map(str, argv)), uid=0 if root else self.uid, env=environment, cwd=str(self.folder)
        )

    def add_daemon(
        self, name: str, launch: Launch, *, ready: Callable[[], object], stop_signal: signal.Signals = signal.SIGTERM
    ) -> Daemon:
        log = self.folder / "log" / f"{name.replace(':', '-')}.log"
        log.write_text("")
        self.daemons[name] = Daemon(
            name.partition(":")[0], launch, log=log, lock=self._lock, ready=ready, stop_signal=stop_signal
        )
        return self.daemons[name]


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
