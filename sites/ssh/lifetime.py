"""How long an SSH connection is kept."""

import threading
import time
from contextlib import suppress

import paramiko

from sites.ssh.shell import Shell

MAX_IDLE_SHELLS = 2
IDLE_SECONDS = 5 * 60
GREATEST_AGE_SECONDS = 30 * 60  # a new login reads the account's exports and groups anew


class SharedTransport:
    """A transport that closes itself once it is idle, old or retired, but never while it is in use."""

    def __init__(self, transport: paramiko.Transport) -> None:
        """Share a transport. The caller is its first user, and must call `release`."""
        self.transport = transport
        self.environment = ""  # shell code that sets the login's exports
        self.idle_shells: list[Shell] = []
        self._users = 1
        self._is_retired = False
        self._opened_at = self._used_at = time.monotonic()
        self._changed = threading.Condition()
        threading.Thread(target=self._close_when_done, daemon=True).start()

    @property
    def is_usable(self) -> bool:
        return self.transport.is_active() and self._seconds_left() > 0

    def acquire(self) -> bool:
        """Count one more user. Return False if the transport takes no more."""
        with self._changed:
            if not self.is_usable:
                return False
            self._users += 1
            return True

    def release(self) -> None:
        with self._changed:
            self._users -= 1
            self._used_at = time.monotonic()
            self._changed.notify()

    def keep(self, shell: Shell) -> None:
        if shell.is_open and len(self.idle_shells) < MAX_IDLE_SHELLS:
            self.idle_shells.append(shell)
        else:
            shell.close()

    def close_idle_shells(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle_shells.pop().close()

    def retire(self) -> None:
        """Take no new users, and let the present ones finish."""
        with self._changed:
            self._is_retired = True
            self._changed.notify()

    def _seconds_left(self) -> float:
        if self._is_retired:
            return 0
        now = time.monotonic()
        idle_since = now if self._users else self._used_at
        return min(idle_since + IDLE_SECONDS, self._opened_at + GREATEST_AGE_SECONDS) - now

    def _close_when_done(self) -> None:
        with self._changed:
            while self._users or self.is_usable:
                self._changed.wait(None if self._users else self._seconds_left())
        self.transport.close()
