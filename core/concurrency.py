"""Running parts of one task in parallel, such as the work for each of a site's service accounts."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache

from django.db import InterfaceError, OperationalError, connection

log = logging.getLogger(__name__)

THREADS_PER_SITE = 64

_lock = threading.Lock()
_unfinished: set[Hashable] = set()


def run_in_parallel(site_id: int, work: Mapping[Hashable, Callable[[], None]], *, seconds: float) -> None:
    """Start each piece of work in the site's thread pool, and wait for all, but no longer than `seconds`.

    A piece whose key is unfinished from an earlier call is left out, so a login that hangs holds one thread.
    """
    futures = []
    with _lock:
        for key, piece in work.items():
            if (site_id, key) not in _unfinished:
                _unfinished.add((site_id, key))
                futures.append(_pool_of(site_id).submit(_run, (site_id, key), piece))
    wait(futures, seconds)


@cache
def _pool_of(site_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS_PER_SITE, f"site-{site_id}")


def _run(key: Hashable, piece: Callable[[], None]) -> None:
    with failures_logged(f"finish the work for {key}"):
        piece()
    with _lock:
        _unfinished.remove(key)
    connection.close()


@contextmanager
def failures_logged(doing: str) -> Iterator[None]:
    """Log a failure of work that the next sweep finds again. A database that is down needs no traceback."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        log.warning("Cannot %s, as the database failed: %s", doing, error)
    except Exception:
        log.exception("Cannot %s", doing)
