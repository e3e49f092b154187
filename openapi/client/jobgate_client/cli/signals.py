"""Ctrl-C and TERM, as one exception."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def _handle(handler: Callable[[int, FrameType | None], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _stop(number: int, frame: FrameType | None) -> None:
    # An exception while httpx takes or frees a lock would leave it taken, and the request to cancel would hang.
    if frame and frame.f_globals.get("__name__") == "httpcore._synchronization":
        threading.Timer(0.01, os.kill, [os.getpid(), number]).start()
    else:
        raise Stopped(number)


def stop_on_signals() -> None:
    _handle(_stop)


@contextmanager
def unhurried() -> Iterator[None]:
    """Defer one signal until the block is done. A second one is not deferred."""
    noted: list[int] = []

    def note(number: int, _frame: object) -> None:
        noted.append(number)
        stop_on_signals()

    _handle(note)
    try:
        yield
    finally:
        stop_on_signals()
    if noted:
        raise Stopped(noted[0])
