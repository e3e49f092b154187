"""One login's SSH connection, shared by the threads of a process."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

import paramiko

from sites.ssh.errors import CommandOverran, NoAnswer, NotSent
from sites.ssh.framing import Answer, Frame
from sites.ssh.lifetime import SharedTransport
from sites.ssh.login import CONNECT_SECONDS, Login, connect
from sites.ssh.shell import BROKEN, Shell

MAX_CHANNELS = 8  # and an urgent one: a stock sshd allows 10, and counts a closed one until it has noticed
SHARED_FAILURE_SECONDS = 1  # until the first caller has stored the pause for the others

Run = Callable[[Mapping[str, str], str], dict[str, Answer]]
Session = TypeVar("Session", Shell, paramiko.Channel)

# A hardened host's read-only TMOUT would end each `read` that waits.
_ASK_LOGIN_SHELL = "bash -lc '{ export -n TMOUT; export -p; export -pf; } >&9' 9>&1 >/dev/null 2>&1"
# The login shell's order counts, but /etc/profile may have dropped what sshd put on the PATH.
_RESTORE_PATH = """
IFS=:; for jg_dir in $jg_path; do [[ :$PATH: = *:"$jg_dir":* ]] || jg_dropped+=$jg_dir:; done; unset IFS
PATH=$jg_dropped$PATH"""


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
        """Hold a shell that works, or raise NotSent."""
        turn = self._urgent_channel if urgent else self._channels
        with self._within_deadline(turn), self._session(self._take_shell) as (shared, shell):
            try:
                yield lambda commands, prelude: self._exchange(
                    shared, shell, Frame(commands, f"{shared.environment}\n{prelude}")
                )
            finally:
                shared.keep(shell)

    @contextmanager
    def channel_of_kept_shell(self) -> Iterator[paramiko.Channel]:
        """Lend a shell's channel for a script that reads no input. Unless the block fails, the shell is kept."""
        with self._session(self._take_shell) as (shared, shell):
            try:
                yield shell.channel
            except BaseException:
                shell.close()
                raise
            shared.keep(shell)

    @contextmanager
    def channel(self) -> Iterator[paramiko.Channel]:
        with self._session(self._open_channel) as (_, channel):
            yield channel

    @contextmanager
    def _session(self, attempt: Callable[[SharedTransport], Session]) -> Iterator[tuple[SharedTransport, Session]]:
        """Get one of sshd's sessions, and keep its transport open until the block ends."""
        with ExitStack() as stack:
            shared = stack.enter_context(self._in_use())
            try:
                session = self._once_free(attempt, shared)
            except NotSent:
                if shared.is_usable:
                    raise
                stack.close()
                shared = stack.enter_context(self._in_use())  # a kept connection may have died unnoticed
                session = self._once_free(attempt, shared)
            yield shared, session

    @contextmanager
    def _in_use(self) -> Iterator[SharedTransport]:
        with self._within_deadline(self._connecting):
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
            with closing(self._once_free(self._take_shell, shared)) as shell:
                answer = self._exchange(shared, shell, Frame({"exports": _ASK_LOGIN_SHELL}))["exports"]
        except (NotSent, NoAnswer) as error:
            shared.transport.close()
            shared.release()
            self._hosts.rotate(-1)  # a login host can take the key and then hang, as on a dead mount
            raise NotSent(f"{error} The account needs a working login shell, and bash.") from error
        exports = shlex.quote(answer.data.decode(errors="surrogateescape"))
        return f"jg_deadline={self.login.deadline_seconds} jg_path=$PATH; eval {exports}{_RESTORE_PATH}"

    def _take_shell(self, shared: SharedTransport) -> Shell:
        with suppress(IndexError):
            while not (shell := shared.idle_shells.pop()).is_open:
                shell.close()
            if shell.responds():
                return shell
            shared.retire()
            raise NotSent(f"The login host no longer answers {self.login.user}.")
        return Shell(self._open_channel(shared))

    def _open_channel(self, shared: SharedTransport) -> paramiko.Channel:
        # paramiko keeps one error for the whole connection: of two refusals at once, one looks like a break.
        with self._asking:
            return shared.transport.open_session(timeout=CONNECT_SECONDS)

    def _once_free(self, attempt: Callable[[SharedTransport], Session], shared: SharedTransport) -> Session:
        """Try again for a while if all of sshd's sessions are taken."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                return attempt(shared)
            except BROKEN as error:
                if not isinstance(error, paramiko.ChannelException):
                    shared.transport.close()  # sshd itself does not answer
                elif time.monotonic() < deadline:
                    time.sleep(0.05)
                    if attempt == self._open_channel:  # which, unlike a shell's taker, has no use for idle ones
                        shared.close_idle_shells()
                    continue
                raise NotSent(f"The login host opened no channel for {self.login.user}: {error}") from error

    def _exchange(self, shared: SharedTransport, shell: Shell, frame: Frame) -> dict[str, Answer]:
        seconds = self.login.deadline_seconds
        try:
            return frame.read(shell.exchange(frame.script, frame.end, seconds))
        except TimeoutError as error:
            # sshd counts the command's session until it ends, and the wire may be dead. Later commands log in anew.
            shared.retire()
            raise CommandOverran(f"A command of {self.login.user} gave no answer in {seconds} s.") from error
        except BROKEN as error:
            raise NoAnswer(f"The connection of {self.login.user} broke.") from error

    @contextmanager
    def _within_deadline(self, lock: "threading.Lock | threading.Semaphore") -> Iterator[None]:
        if not lock.acquire(timeout=self.login.deadline_seconds):
            raise NotSent("The connection is busy with commands that do not end.")
        try:
            yield
        finally:
            lock.release()
