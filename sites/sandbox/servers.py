"""Redis and PostgreSQL on loopback. Each has a password, since other people may have accounts on this machine."""

import re
import secrets
import shutil
import signal
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

from sites.sandbox.daemon import Daemon, accepts
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.machine import USER, Machine, silent


class Server(ABC):
    """`stop` and `start` keep the port. Leaving the `with` block gives it up."""

    name: ClassVar[str]
    packages: ClassVar[list[str]]
    url: str

    def __init__(self, folder: Path, progress: Callable[[str], None] = silent) -> None:
        self.folder = folder.resolve()
        self._progress = progress
        self._machine: Machine | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        try:
            if self._machine is None:
                self._machine = Machine(
                    self.folder / self.name,
                    [self.packages, ["libnss-wrapper"]],
                    cache=self.folder / "packages",
                    progress=self._progress,
                )
                self._progress(f"Starting {type(self).__name__}")
                password = self._machine.write_once(
                    "password", secrets.token_hex(), owner=self._machine.uid, mode=0o600
                )
                self.daemon = self._add_daemon(self._machine, self._machine.ports.of(self.name), password)
            self.daemon.start()
        except BaseException:
            self.close()
            raise

    def stop(self) -> None:
        self.daemon.stop()

    def close(self) -> None:
        if machine := self._machine:
            self._machine = None
            machine.close(gently=list(machine.daemons))

    @abstractmethod
    def _add_daemon(self, machine: Machine, port: int, password: Path) -> Daemon: ...


class Redis(Server):
    """Keeps nothing on disk: a restart loses every key."""

    name = "redis"
    packages: ClassVar = ["redis-server", "redis-tools"]

    def _add_daemon(self, machine: Machine, port: int, password: Path) -> Daemon:
        self.url = f"redis://:{password.read_text()}@127.0.0.1:{port}/0"
        settings = f'bind 127.0.0.1\nport {port}\nsave ""\nrequirepass {password.read_text()}\n'
        conf = machine.write("etc/redis.conf", settings, owner=machine.uid, mode=0o600)
        launch = machine.launch(machine.find("usr/bin/redis-server"), conf, env={"LD_PRELOAD": ""})
        return machine.add_daemon("redis-server", launch, ready=lambda: answers(port), stop_signal=signal.SIGKILL)


def answers(port: int) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=1) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(64).startswith(b"-NOAUTH")
    except OSError:
        return False


class Postgres(Server):
    """Keeps its data from one start to the next. Its user is a superuser, so tests can make databases."""

    name = "postgres"
    packages: ClassVar = ["postgresql-"]

    def __init__(self, folder: Path, *, durable: bool = False) -> None:
        """Describe a server. Only if `durable` does a commit wait for the disk."""
        super().__init__(folder)
        self._durable = durable

    def _add_daemon(self, machine: Machine, port: int, password: Path) -> Daemon:
        self.url = f"postgresql://{USER}:{password.read_text()}@127.0.0.1:{port}/postgres"
        programs = machine.find("usr/lib/postgresql/*/bin")
        if re.search(r'["$`\\]', str(programs.resolve())):
            raise SandboxUnavailable(
                f"initdb cannot run from a path with a double quote, $, ` or \\, as {programs.resolve()} is. "
                "Set JOBGATE_SANDBOX_CACHE to a plainer one."
            )
        state = machine.directory("state", owner=machine.uid, mode=0o700)
        data = state / "data"
        draft = state / "draft"
        if not data.exists():
            shutil.rmtree(draft, ignore_errors=True)
            options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256", f"--pwfile={password}"]
            machine.launch(programs / "initdb", *options, draft).check()
            draft.rename(data)
        status = data / "postmaster.pid"
        status.unlink(missing_ok=True)  # the folder's lock shows that it is stale
        settings = ["listen_addresses=127.0.0.1", f"port={port}", "unix_socket_directories=", "jit=off"]
        settings += [f"fsync={'on' if self._durable else 'off'}"]
        settings += ["max_connections=300", "dynamic_shared_memory_type=mmap"]  # mmap leaves nothing in /dev/shm
        ready = partial(is_ready, port, status)
        launch = machine.launch(programs / "postgres", "-D", data, *(f"--{setting}" for setting in settings))
        return machine.add_daemon("postgres", launch, ready=ready, stop_signal=signal.SIGINT)


def is_ready(port: int, status: Path) -> bool:
    """Return True once the server is ready.

    After a crash the file still says "ready", but it is rewritten before the port opens.
    """
    try:
        return accepts(port) and status.read_text().split()[-1:] == ["ready"]
    except FileNotFoundError:
        return False
