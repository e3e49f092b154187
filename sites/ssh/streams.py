"""A command whose input and output flow while it runs. Streams have connections of their own, and as many as they
need, so that they take no session from a poll or from each other."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import paramiko

from sites.ssh.connection import MAX_CHANNELS, Connection
from sites.ssh.errors import NoAnswer
from sites.ssh.framing import SCRIPT_ENDED
from sites.ssh.login import Login
from sites.ssh.shell import BROKEN, GRACE_SECONDS

# The script's length comes first, so that the rest of the input is left for the script.
FIXED_COMMAND = """bash --norc -c 'read -r n; eval "$(head -c "$n")"'"""
CHUNK_BYTES = 256 << 10
MAX_RECORD_BYTES = 1 << 20


class Stream:
    """`patience` is how long the command may keep us waiting. The time between our calls is not limited."""

    def __init__(self, channel: paramiko.Channel, patience: float) -> None:
        self.patience = patience
        self._channel = channel
        self._owns_channel = True
        self._ahead = bytearray()
        self._stuck_at: float | None = None
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def start(self, script: str) -> None:
        with self._waiting():
            self._channel.exec_command(FIXED_COMMAND)
        self._send_script(script)

    def start_in_kept_shell(self, script: str) -> None:
        """Start a script on the channel of a `Shell`, which outlives this stream."""
        self._owns_channel = False
        self._send_script(f"{script}\nexit {SCRIPT_ENDED}")

    def _send_script(self, script: str) -> None:
        marker = secrets.token_hex(8)
        # The braces make half a script a syntax error.
        code = f"{{ exec 2>/dev/null; unset TMOUT; printf {marker}\n{script}\n}}".encode(errors="surrogateescape")
        self.send(b"%d\n%s" % (len(code), code))
        self.read_until(marker.encode())  # past banners and rc-file noise

    def send(self, data: bytes) -> bool:
        """Send input. Return False if the command has ended, whose output may then say why."""
        with self._waiting():
            done = 0
            with suppress(BrokenPipeError):
                while done < len(data):
                    done += self._send_packet(data[done : done + self._channel.out_max_packet_size])
        return done == len(data)

    def end_input(self) -> None:
        with self._waiting():
            self._channel.shutdown_write()

    def read(self, most: int = CHUNK_BYTES) -> bytes:
        """Read some output, which is empty at its end."""
        if self._ahead:
            return self._take(most)
        with self._waiting():
            return self._channel.recv(most)

    def read_exactly(self, count: int) -> bytes:
        """Read `count` bytes, or fewer at the end of the output.

        Handing on each SSH packet by itself would slow a download.
        """
        parts = []
        while count and (part := self.read(count)):
            parts.append(part)
            count -= len(part)
        return b"".join(parts)

    def read_until(self, end: bytes) -> bytes:
        while (length := self._ahead.find(end)) < 0:
            with self._waiting():
                if len(self._ahead) > MAX_RECORD_BYTES or not (more := self._channel.recv(CHUNK_BYTES)):
                    raise EOFError
            self._ahead += more
        return self._take(length + len(end))[:length]

    def exit_status(self) -> int:
        """Return the exit status, or -1 if the connection broke first."""
        with self._waiting():
            return self._channel.recv_exit_status()

    def close(self) -> None:
        if self._owns_channel:
            with suppress(NoAnswer), self._waiting():
                self._channel.close()
        self._closed.set()

    def _send_packet(self, data: bytes) -> int:
        try:
            if sent := self._channel.send(data):
                return sent
        except OSError:
            if not self._channel.closed:
                raise
        raise BrokenPipeError

    def _take(self, count: int) -> bytes:
        taken = bytes(self._ahead[:count])
        del self._ahead[:count]
        return taken

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        self._channel.settimeout(self.patience)
        self._stuck_at = time.monotonic() + self.patience + GRACE_SECONDS
        try:
            yield
        except TimeoutError as error:
            raise NoAnswer(f"The cluster gave no answer in {self.patience:g} s.") from error
        except BROKEN as error:
            raise NoAnswer("The connection to the cluster broke.") from error
        finally:
            self._stuck_at = None

    def _watch(self) -> None:
        """Close the connection once a wait is overdue.

        Some of paramiko's waits take no time limit. They last only if sshd itself hangs, and closing ends them.
        """
        while not self._closed.wait(GRACE_SECONDS):
            if (stuck_at := self._stuck_at) and stuck_at < time.monotonic():
                self._channel.get_transport().close()


@dataclass
class _Lane:
    connection: Connection
    streams: int = 0


class StreamConnections:
    """The connections that carry one login's streams. The caller bounds the number of streams."""

    def __init__(self, login: Login) -> None:
        self.first = Connection(login)
        self._lanes = [_Lane(self.first)]
        self._lock = threading.Lock()

    @property
    def is_connected(self) -> bool:
        return any(lane.connection.is_connected for lane in self._lanes)

    @contextmanager
    def channel(self, *, of_kept_shell: bool = False) -> Iterator[paramiko.Channel]:
        self.first.open()  # so that a refused key is tried once, and not once for each lane
        with self._lock:
            if not (lane := next((each for each in self._lanes if each.streams < MAX_CHANNELS), None)):
                self._lanes.append(lane := _Lane(Connection(self.first.login)))
            lane.streams += 1
        try:
            connection = lane.connection
            with connection.channel_of_kept_shell() if of_kept_shell else connection.channel() as channel:
                yield channel
        finally:
            with self._lock:
                lane.streams -= 1

    def close(self) -> None:
        for lane in self._lanes:
            lane.connection.close()
