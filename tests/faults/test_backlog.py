"""One person's many waiting jobs cost the worker nothing, and changing them keeps nobody else from the database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise
from threading import current_thread, main_thread
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.db.models import Count
from django.utils import timezone

from accounts.models import Account, Event
from core.database import PAGE_SIZE
from gateway.api.examples import JOB
from jobs.control import actions
from jobs.dispatch import dispatcher
from jobs.dispatch.dependencies import due_dependencies, review_dependencies
from jobs.dispatch.parking import AWAKE_PER_BACKLOG, wake_stalled_jobs
from jobs.models import Job
from jobs.states import State, Status
from jobs.transitions import transition
from sites.models import Maintenance, Site
from tests.support.database_work import work_of
from tests.support.people import ok

SINGLETON = {"script": "#!/bin/bash\n#SBATCH --dependency=singleton\ntrue\n"}


@pytest.fixture
def reachable(monkeypatch):
    """Claimed jobs stay `submitting`. These tests are about the database, and nothing is sent."""
    monkeypatch.setattr("sites.connections.opened", contextmanager(lambda *_, **__: iter([None])))
    monkeypatch.setattr(dispatcher, "_send", lambda *_: None)
    monkeypatch.setattr(Site, "round_trip_lease", timedelta(hours=1))
    monkeypatch.setattr(dispatcher, "run_in_parallel", lambda site_id, work, **_: next(iter(work.values()))())


def send(person, count, *, after=None, field="depends_on", **fields):
    """With `after`, each waits for the one before it."""
    chain = [{field: [index - 1 if index else after]} if after else {} for index in range(count)]
    jobs = [JOB.value | fields | link for link in chain]
    return [job["id"] for job in ok(person.post("/jobs/bulk", {"jobs": jobs}), 202)["results"]]


def sweep():
    """Do the part of the worker's sweep that concerns waiting jobs."""
    list(actions.due_actions())
    actions.finish_cancels()
    if due_dependencies().exists():
        review_dependencies()
    wake_stalled_jobs()
    for site_id, user in dispatcher.logins_with_work():
        dispatcher.dispatch(Site.objects.get(pk=site_id), user)


def work_of_a_sweep():
    """Return the database's work for one sweep, once all is settled."""
    for _ in range(4):
        sweep()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE jobs_job, jobs_dependency")
    return work_of(sweep, "jobs_%")


def add_history(job_id):
    """Most of a real table is ended jobs. Without them PostgreSQL finds any index as good as the right one."""
    fields = Job.objects.values().get(pk=job_id) | {"state": State.COMPLETED}
    Job.objects.bulk_create(Job(**fields | {"id": uuid4()}) for _ in range(3000))


def counts(field="state"):
    return dict(Job.objects.values_list(field).annotate(Count("pk")).order_by())


def end(job_id, state=State.COMPLETED):
    assert transition(Job.objects.get(pk=job_id), Status(state, "It has ended."))


@pytest.mark.parametrize("reason", ["dependency", "singleton", "job_limit", "maintenance", "site_unreachable"])
def test_a_sweep_does_no_work_for_each_waiting_job(grant_account, student, site, reason, request):
    grant_account(**{"max_running_jobs": 1} if reason == "job_limit" else {})
    if reason != "site_unreachable":
        request.getfixturevalue("reachable")
    (last,) = send(student, 1)
    if connection.vendor == "postgresql":
        add_history(last)
    sweep()
    if reason == "maintenance":
        Maintenance.objects.create(site=site, ends_at=timezone.now() + timedelta(hours=1))
    fields, work = SINGLETON if reason == "singleton" else {}, []
    for _ in range(2):
        *_, last = send(student, 2 * AWAKE_PER_BACKLOG, after=last if reason == "dependency" else None, **fields)
        work.append(work_of_a_sweep())
    assert counts("reason")[reason] >= 4 * AWAKE_PER_BACKLOG
    assert work[1] <= 1.1 * work[0] + 20


@pytest.mark.parametrize("fields", [{}, SINGLETON], ids=["job_limit", "singleton"])
def test_a_long_line_goes_in_order_even_if_its_front_is_cancelled(grant_account, student, reachable, fields):
    grant_account(**{} if fields else {"max_running_jobs": 1})
    (first,) = send(student, 1, **fields)
    send(student, AWAKE_PER_BACKLOG + 1, labels={"part": "front"}, **fields)
    rest = send(student, 3, **fields)
    sweep(), sweep()  # one tells them why they wait, and the next parks them
    assert not dispatcher.due_jobs().filter(pk__in=rest)
    ok(student.post("/jobs/cancel?label=part=front"), 202)
    for before, job in zip([first, *rest], rest, strict=False):
        end(before)
        sweep()
        assert [str(each.pk) for each in Job.objects.filter(state="submitting")] == [job]


def test_a_parked_job_goes_or_fails_when_its_dependency_or_its_account_ends(account, student, reachable):
    good, bad, endless = send(student, 3)
    (goes,), (fails,), (expires,) = (send(student, 1, after=job) for job in (good, bad, endless))
    sweep()
    assert not dispatcher.due_jobs()
    end(good), end(bad, State.FAILED)
    sweep()
    Account.objects.update(expires_at=timezone.now())
    sweep()
    now = [Job.objects.values_list("state", "reason").get(pk=job) for job in (goes, fails, expires)]
    assert now == [("submitting", ""), ("failed", "dependency_failed"), ("failed", "account_expired")]


@contextmanager
def between_transactions(then):
    """Call `then` from another thread before each transaction of this one but the first."""
    begun = []

    def elsewhere():
        then()
        connection.close()

    def begin(*args, **kwargs):
        if current_thread() is main_thread() and not connection.in_atomic_block:
            if begun:
                thread.submit(elsewhere).result()
            begun.append(True)
        return transaction.atomic(*args, **kwargs)

    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.database.atomic", begin)
        yield


@pytest.mark.parametrize("field", ["depends_on", "after"])
def test_others_submit_while_a_long_chain_is_cancelled(transactional_db, account, student, member, reachable, field):
    chain = send(student, 1)
    chain += send(student, 3 * PAGE_SIZE - 1, after=chain[0], field=field)
    sweep()
    end(chain[0], State.RUNNING)
    events = [Event.objects.filter(owner=student.user).count()]

    def meanwhile():
        ok(member.post("/jobs", JOB.value), 202)
        sweep()  # which must neither start nor fail a job of the chain
        events.append(Event.objects.filter(owner=student.user).count())

    with between_transactions(meanwhile):
        assert ok(student.post(f"/jobs/cancel?account={account.pk}"), 202) == {"cancelled": 299, "requested": 1}
    assert len(events) > 5
    assert max(after - before for before, after in pairwise(events)) <= PAGE_SIZE
    assert Job.objects.filter(pk__in=chain, reason="cancelled").count() == 299


def test_others_submit_while_a_long_chain_fails(transactional_db, account, student, member):
    (first,) = send(student, 1)
    send(student, 3 * PAGE_SIZE, after=first)
    review_dependencies()
    end(first, State.FAILED)
    failed = [1]

    def meanwhile():
        ok(member.post("/jobs", JOB.value), 202)
        failed.append(counts()["failed"])

    with between_transactions(meanwhile):
        review_dependencies()
    assert max(after - before for before, after in pairwise(failed)) == PAGE_SIZE
    assert Job.objects.filter(reason="dependency_failed", detail__contains=first).count() == 3 * PAGE_SIZE


def test_the_worker_finishes_a_cancel_whose_request_was_cut_short(account, student, monkeypatch):
    send(student, 3)
    with monkeypatch.context() as patch:
        patch.setattr(actions, "_cancel_in_gateway", lambda *_: 0)
        patch.setattr(actions, "TIME_TO_FINISH", timedelta(0))
        ok(student.post(f"/jobs/cancel?account={account.pk}"), 202)
    assert counts() == {"accepted": 3}
    sweep()
    assert counts() == {"cancelled": 3}
