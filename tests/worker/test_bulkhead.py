import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from worker.bulkhead import Bulkhead


@pytest.fixture
def hang():
    """Start work that holds a thread until the returned function is called."""
    ends = []
    with ThreadPoolExecutor(4) as threads:

        def start(bulkhead, key):
            began, end = threading.Event(), threading.Event()
            ends.append(end)
            caller = threads.submit(bulkhead.run, key, lambda: (began.set(), end.wait()))
            assert began.wait(30)
            return lambda: (end.set(), caller.result())

        yield start
        for end in ends:
            end.set()


def test_work_past_the_limit_holds_no_thread_and_runs_later_in_order(hang):
    bulkhead, done = Bulkhead(2), []
    finish_first = hang(bulkhead, "first")
    hang(bulkhead, "second")
    for key in "abcab":
        bulkhead.run(key, lambda key=key: done.append(key))
    assert done == []
    finish_first()
    assert done == ["a", "b", "c"]


def test_work_that_is_asked_for_while_it_runs_is_done_once_more_and_delays_no_other(hang):
    bulkhead, done = Bulkhead(2), []
    finish = hang(bulkhead, "slow")
    for key in ("slow", "slow", "other"):
        bulkhead.run(key, lambda key=key: done.append(key))
    assert done == ["other"]
    finish()
    assert done == ["other", "slow"]


def test_work_that_fails_frees_its_place(caplog):
    bulkhead, done = Bulkhead(1), []
    bulkhead.run("task", lambda: 1 / 0)
    bulkhead.run("task", lambda: done.append(True))
    assert done
    assert "ZeroDivisionError" in caplog.text
