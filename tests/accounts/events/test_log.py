import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from tests.support.people import ok

SLOW, QUICK = EventKind.USER_BLOCKED, EventKind.USER_UNBLOCKED


def test_an_event_that_commits_late_is_not_skipped(transactional_db, student):
    """On SQLite writers take turns, so there the second one waits for the first."""
    written, may_commit = threading.Event(), threading.Event()

    def write(kind):
        with transaction.atomic():
            record_event(kind, subject=student.user, owner_id=student.user.pk)
            if kind == SLOW:
                written.set()
                assert may_commit.wait(30)
        connection.close()

    seen = ok(student.get("/events"))["results"][-1:]

    def read_on():
        seen.extend(ok(student.get(f"/events?after={seen[-1]['id']}"))["results"])
        return [event["kind"] for event in seen[1:]]

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(write, SLOW)
        assert written.wait(30)
        quick = pool.submit(write, QUICK)
        if connection.vendor == "postgresql":
            quick.result()
            assert read_on() == [QUICK]
        may_commit.set()
        slow.result(), quick.result()
    assert sorted(read_on()) == sorted([QUICK, SLOW])
    assert seen[0]["id"] < seen[1]["id"] < seen[2]["id"]
