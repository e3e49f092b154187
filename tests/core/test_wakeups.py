import os

from django.db import transaction

from core import wakeups


def test_a_listener_is_woken_by_a_commit_and_not_by_a_rollback(transactional_db):
    with wakeups.listening("example") as wait:
        with transaction.atomic():
            wakeups.announce("example")
            transaction.set_rollback(True)
        assert not wait(0)
        with transaction.atomic():
            wakeups.announce("example")
        assert wait(60)
        assert not wait(0)


def test_the_pipe_of_a_dead_process_is_removed(settings):
    with wakeups.listening_on_this_host("example") as wait:
        os.mkfifo(left := settings.HOME / "wakeups/example/dead.pipe")
        wakeups.wake_on_this_host("example")
        assert wait(60)
    assert not list(left.parent.iterdir())
