"""Sharing a limited number of places among people, within one process."""

import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from core.errors import Code, Problem, Unavailable


class FairShare:
    """A person may hold as many places as are free: the first gets half of them, the next half of the rest, and so on.

    A group, such as an account's members, gets three quarters at most.
    """

    def __init__(self, what: str, total: int, code: Code) -> None:
        self.what = what
        self.total = total
        self.code = code
        self._taken = 0
        self._by_person: Counter[Hashable] = Counter()
        self._by_group: Counter[Hashable] = Counter()
        self._freed = threading.Condition()

    @contextmanager
    def take(
        self, person: Hashable, *, group: Hashable = None, count: int = 1, wait_seconds: float = 0
    ) -> Iterator[None]:
        """Hold `count` places, or raise Unavailable."""
        with self._freed:
            if not self._freed.wait_for(lambda: not self._obstacle(person, group, count), wait_seconds):
                detail = self._obstacle(person, group, count)
                raise Unavailable(Problem(self.code, detail, "Try again when one has ended."))
            self._add(person, group, count)
        try:
            yield
        finally:
            with self._freed:
                self._add(person, group, -count)
                self._freed.notify_all()

    def _obstacle(self, person: Hashable, group: Hashable, count: int) -> str:
        held = self._by_person[person]
        if held + count > self.total - self._taken:
            return f"You have your whole share of {self.what}." if held else f"There are too many {self.what}."
        if group is not None and self._by_group[group] + count > self.total * 3 // 4:
            return f"The account has its whole share of {self.what}."
        return ""

    def _add(self, person: Hashable, group: Hashable, count: int) -> None:
        self._taken += count
        for counter, key in ((self._by_person, person), (self._by_group, group)):
            counter[key] += count
            if not counter[key]:
                del counter[key]
