"""Waking other processes that wait for something, so that they need not keep looking. A wakeup may get lost."""

import os
import select
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

JOB_STATES = "job_states"

Wait = Callable[[float], object]  # returns at the next wakeup, or after so many seconds


def announce(topic: str) -> None:
    """Wake the topic's listeners on all hosts, once the current transaction has committed."""
    transaction.on_commit(lambda: _announce_now(topic), robust=True)


def _announce_now(topic: str) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"NOTIFY {topic}")
    else:
        wake_on_this_host(topic)


@contextmanager
def listening(topic: str) -> Iterator[Wait]:
    if connection.vendor != "postgresql":
        with listening_on_this_host(topic) as wait:
            yield wait
        return
    # It has a connection of its own, as the pool's are lent to others in between.
    driver = connection.Database  # type: ignore[attr-defined]
    with connection.wrap_database_errors, driver.connect(**connection.get_connection_params(), autocommit=True) as own:
        own.execute(f"LISTEN {topic}".encode())
        yield lambda seconds: list(own.notifies(timeout=seconds, stop_after=1))


def _folder(topic: str) -> Path:
    return Path(settings.HOME, "wakeups", topic)


def wake_on_this_host(topic: str) -> None:
    for pipe in _folder(topic).glob("*.pipe"):
        try:
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            pipe.unlink(missing_ok=True)  # its process is gone
            continue
        with suppress(OSError):  # a full pipe wakes it, too
            os.write(descriptor, b"!")
        os.close(descriptor)


@contextmanager
def listening_on_this_host(topic: str) -> Iterator[Wait]:
    """Listen on a named pipe. Unlike a socket's, its path may be long."""
    _folder(topic).mkdir(parents=True, exist_ok=True)
    os.mkfifo(draft := _folder(topic) / uuid.uuid4().hex)
    descriptor = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
    pipe = draft.rename(draft.with_suffix(".pipe"))  # only now, or it would be taken for a dead process's
    readable = select.poll()
    readable.register(descriptor, select.POLLIN)
    try:
        yield lambda seconds: readable.poll(seconds * 1000) and os.read(descriptor, 1 << 16)
    finally:
        pipe.unlink(missing_ok=True)
        os.close(descriptor)
