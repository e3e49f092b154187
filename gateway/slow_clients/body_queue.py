"""Letting the small bodies from one address arrive a few at a time.

Whether a body is slow shows only after a wait, which takes two threads. Thousands of those at once would leave the
interpreter no time for anyone else.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from core.errors import Problem, Unavailable
from gateway.api.codes import HttpCode

AT_ONCE = 64
MAX_QUEUED = 1000
PENALTY_SECONDS = 5


@dataclass
class _Queue:
    turns: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(AT_ONCE))
    length: int = 0
    refused_until: dict[int, float] = field(default_factory=dict)


_queues: dict[str, _Queue] = {}
_lock = threading.Lock()


@contextmanager
def turn_to_arrive(address: str, credentials: str) -> Iterator[None]:
    """Wait for a turn. If the block raises Unavailable, so do the queued requests with the same credentials."""
    client = hash(credentials)
    with _lock:
        queue = _queues.get(address) or _queues.setdefault(address, _Queue())
        _refuse_if(queue.length >= MAX_QUEUED or _is_refused(queue, client))
        queue.length += 1
    try:
        with queue.turns:
            _refuse_if(_is_refused(queue, client))
            try:
                yield
            except Unavailable:
                with _lock:
                    now = time.monotonic()
                    queue.refused_until = {each: end for each, end in queue.refused_until.items() if end > now}
                    queue.refused_until[client] = now + PENALTY_SECONDS
                raise
    finally:
        with _lock:
            queue.length -= 1
            if not queue.length:
                del _queues[address]


def _is_refused(queue: _Queue, client: int) -> bool:
    return queue.refused_until.get(client, 0) > time.monotonic()


def _refuse_if(condition: bool) -> None:
    if condition:
        detail = "Too many request bodies are arriving from this address."
        raise Unavailable(Problem(HttpCode.TOO_MANY_REQUESTS, detail, "Try again shortly."))
