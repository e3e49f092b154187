"""The sweep: finding due work in the database, and sending it to the workers as Celery tasks."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from django.db import connection

from core.concurrency import failures_logged
from core.tasks import send_task
from worker.app import THREADS, app
from worker.due_work import EVERY_FEW_SECONDS, EVERY_SWEEP, Work
from worker.heartbeat import record_sweep, show_life
from worker.tasks import run_task

SILENCE_SECONDS = 3

_sweep_requested = threading.Event()
_own_pool = ThreadPoolExecutor(THREADS, "without-broker")


@app.task(name="sweep")
def request_sweep() -> None:
    _sweep_requested.set()


def keep_sweeping() -> NoReturn:
    """Sweep whenever a message asks for it. If none comes, the broker or beat is down, so sweep without them."""
    while True:
        broker_works = _sweep_requested.wait(SILENCE_SECONDS)
        _sweep_requested.clear()
        with failures_logged("sweep"):
            start_due_work(EVERY_SWEEP, use_broker=broker_works)
            if record_sweep():
                start_due_work(EVERY_FEW_SECONDS, use_broker=broker_works)
            show_life()
        _close_failed_connection()


def start_due_work(table: list[Work], *, use_broker: bool) -> None:
    """Send a task for all that is due. Once the broker fails, run the rest in this worker's own pool."""
    for work in table:
        connection.ensure_connection()  # a database that is down ends the sweep, while a query that fails does not
        with failures_logged(f"find what is due for {work.name}"):
            for arguments in work.query():
                use_broker = use_broker and send_task(work.name, arguments)
                if not use_broker:
                    _own_pool.submit(run_task, work, *arguments)
        _close_failed_connection()


def _close_failed_connection() -> None:
    if connection.errors_occurred:  # otherwise it is kept: opening SQLite costs a third of a sweep
        connection.close()
