"""Sending Celery tasks by name, as `worker/due_work.py` lists them. A message may be lost: the sweep sends it again."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from celery import Celery
from django.db import transaction

log = logging.getLogger(__name__)

EXPIRY_SECONDS = 30

Arguments = tuple[int | str, ...]

# Sent from a thread, so that a broker that is down or slow cannot hold up a request.
_sender = ThreadPoolExecutor(1, "enqueue")
_unsent: set[tuple[str, Arguments]] = set()
_lock = threading.Lock()


def enqueue(task: str, *arguments: int | str) -> None:
    """Send a task once the current transaction has committed. The task "sweep" starts all work that is due."""
    transaction.on_commit(lambda: _hand_to_sender(task, arguments))


def _hand_to_sender(task: str, arguments: Arguments) -> None:
    with _lock:
        if (task, arguments) in _unsent:
            return
        _unsent.add((task, arguments))
    _sender.submit(_send_unsent, task, arguments)


def _send_unsent(task: str, arguments: Arguments) -> None:
    with _lock:
        _unsent.remove((task, arguments))
    send_task(task, arguments)


def send_task(task: str, arguments: Arguments) -> bool:
    """Send a task now. Return False if the broker did not take it."""
    try:
        broker().send_task(task, arguments, expires=EXPIRY_SECONDS, retry=False, ignore_result=True)
    except Exception as error:  # each broker has errors of its own
        log.warning("Cannot send a task to the broker: %s", error)
        return False
    return True


@cache
def broker() -> Celery:
    app = Celery(set_as_current=False, fixups=[])
    app.config_from_object("django.conf:settings", namespace="CELERY")
    return app
