"""A bash on the login host that runs one script after another. Keeping it saves two round trips and three processes."""

import threading
import time
from contextlib import suppress

import paramiko

from sites.ssh.errors import CommandOverran, NotSent
from sites.ssh.framing import FIXED_COMMAND, PING, PONG
from sites.ssh.login import CONNECT_SECONDS

GRACE_SECONDS = 5
SEND_BYTES = 32_000  # one SSH packet
MAX_OUTPUT_BYTES = 64 << 20
TRUSTED_SECONDS = 0.5  # a shell that has answered this recently is not asked whether it is still there

BROKEN = (OSError, EOFError, paramiko.SSHException)


class Shell:
    def __init__(self, channel: paramiko.Channel) -> None:
        try:
            channel.exec_command(FIXED_COMMAND)
        except BROKEN as error:
            raise NotSent(f"The login host started no shell: {error}") from error
        self.channel = channel
        self._answered_at = 0.0

    @property
    def is_open(self) -> bool:
        return not (self.channel.closed or self.channel.eof_received)

    def responds(self) -> bool:
        """Find out whether a kept shell still works, before it gets a script whose fate would otherwise be unclear."""
        if self.is_open and time.monotonic() - self._answered_at > TRUSTED_SECONDS:
            with suppress(*BROKEN, CommandOverran):
                self.exchange(PING, PONG, CONNECT_SECONDS)
        return self.is_open

    def exchange(self, script: bytes, end: bytes, seconds: float) -> bytes:
        """Send a script, and return its output up to `end`. Any failure closes the shell."""
        deadline = time.monotonic() + seconds
        # Some of paramiko's waits take no time limit. They last only if sshd itself hangs, and closing ends them.
        watchdog = threading.Timer(seconds + GRACE_SECONDS, self.channel.get_transport().close)
        watchdog.daemon = True
        watchdog.start()
        try:
            for start in range(0, len(script), SEND_BYTES):
                self._limit_wait(deadline)
                self.channel.sendall(script[start : start + SEND_BYTES])
            output = self._receive(end, deadline)
        except BaseException:
            self.close()
            raise
        finally:
            watchdog.cancel()
        self._answered_at = time.monotonic()
        return output

    def close(self) -> None:
        with suppress(*BROKEN):
            self.channel.close()

    def _receive(self, end: bytes, deadline: float) -> bytes:
        # stderr needs no draining: a script sends none, and an rc file's fits into the channel's window.
        output = bytearray()
        while len(output) <= MAX_OUTPUT_BYTES:
            self._limit_wait(deadline)
            if not (chunk := self.channel.recv(1 << 20)):
                raise EOFError
            output += chunk
            if end in output[-len(chunk) - len(end) :]:
                return bytes(output)
        raise CommandOverran(f"The answer was longer than {MAX_OUTPUT_BYTES >> 20} MiB.")

    def _limit_wait(self, deadline: float) -> None:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self.channel.settimeout(seconds)
