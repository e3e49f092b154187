"""One daemon of a sandbox, with the verbs that fault tests need."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from sites.sandbox import keeper
from sites.sandbox.errors import SandboxUnavailable
from sites.sandbox.launching import Launch, dismiss

PATIENCE_SECONDS = 90
GRACE_SECONDS = 5


def holds_within(seconds: float, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def accepts(address: int | Path) -> bool:
    """Return True if something listens on a port of loopback, or on a Unix socket."""
    with socket.socket(socket.AF_INET if isinstance(address, int) else socket.AF_UNIX) as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", address) if isinstance(address, int) else str(address)) == 0


class Daemon:
    """The verbs reach the daemon's own processes, sshd's sessions among them, but not the jobs and commands it runs."""

    def __init__(
        self,
        program: str,
        launch: Launch,
        *,
        log: Path,
        lock: int,
        ready: Callable[[], object],
        stop_signal: signal.Signals = signal.SIGTERM,
    ) -> None:
        self.log = log
        self.keepers: list[subprocess.Popen[bytes]] = []
        self._launch = launch
        self._lock = lock
        self._ready = ready
        self._stop_signal = stop_signal
        self._program = program

    def start(self) -> None:
        self.spawn()
        self.wait_until_ready()

    def spawn(self) -> None:
        if not self.pids():
            with self.log.open("a") as log:
                self.keepers.append(self._launch.spawn(log, log, holding=[self._lock], linger=True))

    def wait_until_ready(self) -> None:
        def ended() -> bool:
            return self.keepers[-1].poll() is not None

        if not holds_within(PATIENCE_SECONDS, lambda: ended() or self._ready()) or ended():
            last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-12:])
            raise SandboxUnavailable(
                f"{self._program} did not start. Try again in an empty folder. The end of {self.log}:\n{last_lines}"
            )

    def stop(self) -> None:
        keeper.send(self._stop_signal, self.pids())
        self.resume()
        if not holds_within(GRACE_SECONDS, lambda: not self.pids()):
            self.kill()

    def kill(self) -> None:
        while pids := self.pids():
            keeper.send(signal.SIGKILL, pids)

    def pause(self) -> None:
        keeper.send(signal.SIGSTOP, self.pids())

    def resume(self) -> None:
        keeper.send(signal.SIGCONT, self.pids())

    def pids(self) -> list[int]:
        for ended in [process for process in self.keepers if process.poll() is not None]:
            dismiss(ended)
        below = (keeper.descendants(process.pid) for process in self.keepers if process.returncode is None)
        return [pid for names in below for pid, name in names.items() if name.startswith(self._program)]
