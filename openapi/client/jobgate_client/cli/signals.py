"""Ctrl-C and TERM, as one exception."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


def _handle(handler: Callable[[int, object], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _stop(number: int, _frame: object) -> None:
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
