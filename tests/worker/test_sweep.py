"""The table of due work. `tests/faults/test_production.py` runs it on two workers, and with Redis down."""

import re
import threading
from pathlib import Path
from queue import Queue

import pytest
from django.db import connection

from core.concurrency import THREADS_PER_SITE
from sites.models import Site
from tests.support.waiting import eventually
from worker.app import app
from worker.due_work import EVERY_FEW_SECONDS, EVERY_SWEEP, Work, always
from worker.sweep import start_due_work

ROOT = Path(__file__).parents[2]
TABLE = [*EVERY_SWEEP, *EVERY_FEW_SECONDS]


def test_every_task_that_is_sent_is_registered_and_every_registered_one_is_sent():
    source = "".join(file.read_text() for app in ("jobs", "accounts", "gateway") for file in (ROOT / app).rglob("*.py"))
    calls = re.findall(r"enqueue\((.*)\)", source)
    sent_by_services = {name for call in calls for name in re.findall(r'"(\w+)"', call)}
    registered = {name for name in app.tasks if not name.startswith("celery.")}
    assert {"dispatch", "sweep"} <= sent_by_services <= registered
    assert registered == {"sweep"} | {work.name for work in TABLE}


@pytest.mark.parametrize("work", TABLE, ids=lambda work: work.name)
def test_each_query_gives_arguments_for_a_task(job, work):
    found = list(work.query())
    assert all(isinstance(arguments, tuple) for arguments in found)
    if work.on_site:
        assert {arguments[0] for arguments in found} <= set(Site.objects.values_list("pk", flat=True))
    if work.name == "dispatch":
        assert len(found) == 1


def test_a_query_or_a_service_that_fails_skips_no_later_work(transactional_db, caplog):
    done = threading.Event()
    table = [
        Work("bad_query", lambda: Site.objects.raw("SELECT nothing FROM nowhere"), print),
        Work("bad_service", always, lambda: 1 / 0),
        Work("good", lambda: [()] if Site.objects.count() == 0 else [], done.set),
    ]
    start_due_work(table, use_broker=False)
    assert done.wait(30)
    assert "bad_query" in caplog.text
    eventually(lambda: "bad_service" in caplog.text)


def test_what_the_broker_does_not_take_runs_in_the_workers_own_pool(transactional_db, settings, caplog):
    done, folder = Queue(), settings.HOME / "broker"
    table = [Work("example", lambda: [(1,), (2,)], done.put)]
    start_due_work(table, use_broker=True)
    assert sum("example" in file.read_text() for file in folder.glob("*.msg")) == 2
    away = folder.rename(folder.with_name("away"))
    try:
        start_due_work(table, use_broker=True)
    finally:
        away.rename(folder)
    assert sorted([done.get(timeout=30), done.get(timeout=30)]) == [1, 2]
    assert caplog.text.count("Cannot send a task") == 1  # each try could take a time limit


def test_a_site_on_which_every_task_hangs_holds_its_share_of_threads_and_delays_no_other(transactional_db):
    hung, healthy = (Site.objects.create(name=name, hosts=[name], port=22) for name in ("hung", "healthy"))
    began, ended, served, recovered = [], [], threading.Event(), threading.Event()

    def service(site, login):
        if site == healthy:
            served.set()
            return
        connection.close()  # as before any SSH command
        began.append(login)
        recovered.wait()
        ended.append(login)

    logins = [(hung.pk, number) for number in range(3 * THREADS_PER_SITE)]
    try:
        start_due_work([Work("example", lambda: logins, service, on_site=True)], use_broker=False)
        eventually(lambda: len(began) >= THREADS_PER_SITE)
        start_due_work([Work("example", lambda: [(healthy.pk, 0)], service, on_site=True)], use_broker=False)
        assert served.wait(30)
        assert len(began) == THREADS_PER_SITE
    finally:
        recovered.set()
    eventually(lambda: len(ended) == len(logins))
