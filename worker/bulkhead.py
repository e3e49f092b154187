"""Limiting how many of the worker's threads one site can hold, so that a site that hangs delays no other."""

import threading
from collections.abc import Callable, Hashable

from core.concurrency import failures_logged


class Bulkhead:
    """Runs work on its callers' threads, at most `limit` at once, and never two pieces with the same key at once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        self._running: set[Hashable] = set()
        self._waiting: dict[Hashable, Callable[[], None]] = {}  # oldest first

    def run(self, key: Hashable, work: Callable[[], None]) -> None:
        """Run the work now, or return at once and leave it to the next thread that finishes here."""
        with self._lock:
            self._waiting[key] = work
            taken = self._take_next()
        while taken:
            key, work = taken
            with failures_logged(f"run {key}"):
                work()
            with self._lock:
                self._running.remove(key)
                taken = self._take_next()

    def _take_next(self) -> tuple[Hashable, Callable[[], None]] | None:
        if len(self._running) < self._limit:
            for key in self._waiting:
                if key not in self._running:
                    self._running.add(key)
                    return key, self._waiting.pop(key)
        return None
