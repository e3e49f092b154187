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
    """Run one transaction of a series.

    SQLite has one write lock and no queue for it: waiters poll. So the lock is then left free as long as it was held.
    """
    with atomic():
        began = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(time.monotonic() - began)
