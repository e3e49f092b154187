"""One login's SSH connection, shared by the threads of a process."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import paramiko

from sites.ssh.errors import NoAnswer, NotSent
from sites.ssh.framing import FIXED_COMMAND, Answer, Frame
from sites.ssh.lifetime import SharedTransport
from sites.ssh.login import CONNECT_SECONDS, Login, connect

DEADLINE_SECONDS = 20
GRACE_SECONDS = 5
SEND_BYTES = 32_000  # one SSH packet
MAX_OUTPUT_BYTES = 64 << 20
MAX_CHANNELS = 8  # and an urgent one: a stock sshd allows 10, and counts a closed one until it has noticed
SHARED_FAILURE_SECONDS = 1  # until the first caller has stored the pause for the others

Run = Callable[[Mapping[str, str], str], dict[str, Answer]]

BROKEN = (OSError, EOFError, paramiko.SSHException)
# A hardened host's read-only TMOUT would end each `read` that waits.
_ASK_LOGIN_SHELL = "bash -lc '{ export -n TMOUT; export -p; export -pf; } >&9' 9>&1 >/dev/null 2>&1"
# The login shell's order counts, but /etc/profile may have dropped what sshd put on the PATH.
_RESTORE_PATH = """
IFS=:; for jg_dir in $jg_path; do [[ :$PATH: = *:"$jg_dir":* ]] || jg_dropped+=$jg_dir:; done; unset IFS
PATH=$jg_dropped$PATH"""


class CommandOverran(NoAnswer):
    """One command took too long, or printed too much. That says nothing about the login."""


class Connection:
    """Logs in when needed, and again once the transport has broken, been retired, or reached its time limits."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._hosts = deque(login.hosts)
        self._transports: list[SharedTransport] = []  # the last is the current one; the others may still be in use
        self._failure = NotSent()
        self._failed_until = 0.0
        self._connecting = threading.Lock()
        self._asking = threading.Lock()
        self._channels = threading.BoundedSemaphore(MAX_CHANNELS)
        self._urgent_channel = threading.Lock()

    @property
    def is_open(self) -> bool:
        """Return True if a command can be sent without logging in."""
        return any(shared.is_usable for shared in self._transports)

    @property
    def is_connected(self) -> bool:
        """Return True if any transport is open, even one that only finishes its commands."""
        return any(shared.transport.is_active() for shared in self._transports)

    def open(self) -> paramiko.Transport:
        with self._in_use() as shared:
            return shared.transport

    def close(self) -> None:
        for shared in self._transports:
            shared.retire()
            shared.transport.close()

    def run(self, commands: Mapping[str, str], prelude: str = "", *, urgent: bool = False) -> dict[str, Answer]:
        """Run bash commands in order, in one round trip, and return each one's answer under its name.

        One channel is reserved for `urgent` commands, so that they never wait for ordinary ones.
        """
        with self.shell(urgent=urgent) as run:
            return run(commands, prelude)

    @contextmanager
    def shell(self, *, urgent: bool = False) -> Iterator[Run]:
        """Start a shell for one `run`, so that it is ready once the caller has built its commands."""
        with _within_deadline(self._urgent_channel if urgent else self._channels), self.channel() as (shared, channel):
            _with_shell(channel)
            try:
                yield lambda commands, prelude: self._exchange(
                    shared, channel, Frame(commands, f"{shared.environment}\n{prelude}")
                )
            finally:
                with suppress(*BROKEN):
                    channel.close()  # if nothing was run; otherwise `_exchange` has, under its watchdog

    @contextmanager
    def channel(self) -> Iterator[tuple[SharedTransport, paramiko.Channel]]:
        """Open a channel, and keep its transport open until the block ends."""
        with ExitStack() as stack:
            shared = stack.enter_context(self._in_use())
            try:
                channel = self._open_channel(shared)
            except NotSent:
                if shared.is_usable:
                    raise
                stack.close()
                shared = stack.enter_context(self._in_use())  # a kept connection may have died unnoticed
                channel = self._open_channel(shared)
            yield shared, channel

    @contextmanager
    def _in_use(self) -> Iterator[SharedTransport]:
        with _within_deadline(self._connecting):
            if not (self._transports and self._transports[-1].acquire()):
                still_open = [each for each in self._transports if each.transport.is_active()]
                self._transports = [*still_open, self._log_in()]
            shared = self._transports[-1]
        try:
            yield shared
        finally:
            shared.release()

    def _log_in(self) -> SharedTransport:
        # Threads that waited behind a login share its failure. One try each would soon bring a ban.
        if time.monotonic() < self._failed_until:
            raise type(self._failure)(self._failure.details)
        try:
            shared = SharedTransport(connect(replace(self.login, hosts=tuple(self._hosts))))
            shared.environment = self._login_environment(shared)
        except NotSent as failure:
            self._failure = failure
            self._failed_until = time.monotonic() + SHARED_FAILURE_SECONDS
            raise
        return shared

    def _login_environment(self, shared: SharedTransport) -> str:
        """Return code that sets what a login shell sets.

        The scheduler is often on no other PATH, and that shell is slow.
        """
        try:
            channel = _with_shell(self._open_channel(shared))
            answer = self._exchange(shared, channel, Frame({"exports": _ASK_LOGIN_SHELL}))["exports"]
        except (NotSent, NoAnswer) as error:
            shared.transport.close()
            shared.release()
            self._hosts.rotate(-1)  # a login host can take the key and then hang, as on a dead mount
            raise NotSent(f"{error} The account needs a working login shell, and bash.") from error
        exports = shlex.quote(answer.data.decode(errors="surrogateescape"))
        return f"jg_path=$PATH; eval {exports}{_RESTORE_PATH}"

    def _open_channel(self, shared: SharedTransport) -> paramiko.Channel:
        deadline = time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                # paramiko keeps one error for the whole connection: of two refusals at once, one looks like a break.
                with self._asking:
                    return shared.transport.open_session(timeout=CONNECT_SECONDS)
            except BROKEN as error:
                if not isinstance(error, paramiko.ChannelException):
                    shared.transport.close()  # sshd itself does not answer
                elif time.monotonic() < deadline:
                    time.sleep(0.05)  # all of sshd's sessions are taken
                    continue
                raise NotSent(f"The login host opened no channel for {self.login.user}: {error}") from error

    def _exchange(self, shared: SharedTransport, channel: paramiko.Channel, frame: Frame) -> dict[str, Answer]:
        seconds = DEADLINE_SECONDS
        deadline = time.monotonic() + seconds
        # Some of paramiko's waits take no time limit. They last only if sshd itself hangs, and closing ends them.
        watchdog = threading.Timer(seconds + GRACE_SECONDS, shared.transport.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            _send(channel, frame.script, deadline)
            return frame.read(_receive(channel, frame.end, deadline))
        except TimeoutError as error:
            # sshd counts the command's session until it ends, and the wire may be dead. Later commands log in anew.
            shared.retire()
            raise CommandOverran(f"A command of {self.login.user} gave no answer in {seconds} s.") from error
        except BROKEN as error:
            raise NoAnswer(f"The connection of {self.login.user} broke.") from error
        finally:
            with suppress(*BROKEN):
                channel.close()
            watchdog.cancel()


def _with_shell(channel: paramiko.Channel) -> paramiko.Channel:
    try:
        channel.exec_command(FIXED_COMMAND)
    except BROKEN as error:
        raise NotSent(f"The login host started no shell: {error}") from error
    return channel


def _send(channel: paramiko.Channel, script: bytes, deadline: float) -> None:
    for start in range(0, len(script), SEND_BYTES):
        _limit_wait(channel, deadline)
        channel.sendall(script[start : start + SEND_BYTES])
    channel.shutdown_write()


def _receive(channel: paramiko.Channel, end: bytes, deadline: float) -> bytes:
    # stderr needs no draining: the script sends none, and an rc file's fits into the channel's window.
    output = bytearray()
    while len(output) <= MAX_OUTPUT_BYTES:
        _limit_wait(channel, deadline)
        if not (chunk := channel.recv(1 << 20)):
            raise EOFError
        output += chunk
        if end in output[-len(chunk) - len(end) :]:
            return bytes(output)
    raise CommandOverran(f"The answer was longer than {MAX_OUTPUT_BYTES >> 20} MiB.")


def _limit_wait(channel: paramiko.Channel, deadline: float) -> None:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    channel.settimeout(seconds)


@contextmanager
def _within_deadline(lock: "threading.Lock | threading.Semaphore") -> Iterator[None]:
    if not lock.acquire(timeout=DEADLINE_SECONDS):
        raise NotSent("The connection is busy with commands that do not end.")
    try:
        yield
    finally:
        lock.release()
