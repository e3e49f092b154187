"""Changing many jobs a page at a time, so that nobody else waits long for the database."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection
from django.db.transaction import atomic

T = TypeVar("T")

PAGE = 100


def pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + PAGE] for start in range(0, len(items), PAGE))


@contextmanager
def short_transaction() -> Iterator[None]:
    """Run one transaction of a series, then pause for as long as it took.

    Other requests need the interpreter meanwhile, and SQLite's one write lock, for which they can only poll.
    """
    with atomic():
        began = time.monotonic()
        yield
    if not connection.in_atomic_block:
        time.sleep(time.monotonic() - began)
