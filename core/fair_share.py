"""Sharing a limited number of places among people, across all web processes."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from core.errors import Code, Problem, Unavailable
from core.shared_counts import SharedCounter

LOOK_SECONDS = 0.5  # for a place that another process has freed


class FairShare:
    """A person may hold as many places as are free: the first gets half of them, the next half of the rest, and so on.

    A group, such as an account's members, gets three quarters at most.
    """

    def __init__(self, what: str, total: int, code: Code, *, of: Hashable = "") -> None:
        """`of` tells apart shares of the same thing, such as each site's transfers."""
        self.what = what
        self.total = total
        self.code = code
        self._taken = SharedCounter(f"{what} {of}")
        self._freed = threading.Condition()

    @contextmanager
    def take(
        self, person: Hashable, *, group: Hashable = None, count: int = 1, wait_seconds: float = 0
    ) -> Iterator[None]:
        """Hold `count` places, or raise Unavailable."""
        deadline = time.monotonic() + wait_seconds
        with self._freed:
            while detail := self._obstacle(person, group, count):
                if (left := deadline - time.monotonic()) <= 0:
                    raise Unavailable(Problem(self.code, detail, "Try again when one has ended."))
                self._freed.wait(min(left, LOOK_SECONDS))
            self._add(person, group, count)
        try:
            yield
        finally:
            with self._freed:
                self._add(person, group, -count)
                self._freed.notify_all()

    def _obstacle(self, person: Hashable, group: Hashable, count: int) -> str:
        held = self._taken[f"person {person}"]
        if held + count > self.total - self._taken["all"]:
            return f"You have your whole share of {self.what}." if held else f"There are too many {self.what}."
        if group is not None and self._taken[f"group {group}"] + count > self.total * 3 // 4:
            return f"The account has its whole share of {self.what}."
        return ""

    def _add(self, person: Hashable, group: Hashable, count: int) -> None:
        for key in ("all", f"person {person}", f"group {group}"):
            self._taken.add(key, count)
