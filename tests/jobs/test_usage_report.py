"""Who used what. `tests/e2e/test_moving_in.py` compares the totals with sacct."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from jobs.models import Job
from jobs.states import State, TaskStatus
from jobs.tracking.array_tasks import write_task_states
from jobs.usage.period_totals import add_ended_jobs
from jobs.usage.usage_report import usage_report
from tests.support.people import ok, refused
from tests.support.visitors import Visitor

HOUR = timedelta(hours=1)


def ran(account, start, length, gpus=1, owner=None, **fields):
    """Store a job as the tracker leaves it. Without a length, it still runs."""
    usual = {"state": "running", "gpu_seconds": 10**7}
    if length is not None:
        usual = {"state": "completed", "ended_at": start + length, "gpu_seconds": gpus * length.total_seconds()}
    return Job.objects.create(
        account=account,
        site=account.site,
        owner=owner or account.owner,
        placement={"gpus": gpus, "walltime_seconds": 100 * 86400},
        started_at=start,
        **{"tasks_at_once": 1, "gpus_at_once": gpus, "size": 0} | usual | fields,
    )


def hours_by_month(caller, query):
    return {row["month"]: row["gpu_hours"] for row in ok(caller.get(f"/usage?by=month&{query}"))["rows"]}


def test_any_period_in_any_zone_agrees_with_the_plain_sum(account, administrator, settings):
    chance, zero = random.Random(1), datetime(2025, 1, 1, tzinfo=UTC)

    def add_jobs():
        for _ in range(40):
            start = zero + timedelta(seconds=chance.randrange(365 * 86400))
            ran(account, start, timedelta(seconds=chance.randrange(40 * 86400)), chance.randrange(4))

    def compare():
        zone = ZoneInfo(settings.TIME_ZONE)
        for _ in range(8):
            first = date(2025, 1, 1) + timedelta(days=chance.randrange(365))
            last = first + timedelta(days=chance.choice([0, 3, 40, 200]))
            begin, end = (datetime(*day.timetuple()[:3], tzinfo=zone) for day in (first, last + timedelta(days=1)))
            jobs = Job.objects.all()
            parts = [min(job.ended_at, end).timestamp() - max(job.started_at, begin).timestamp() for job in jobs]
            seconds = sum(max(0, part) * job.placement["gpus"] for part, job in zip(parts, jobs, strict=True))
            total = usage_report(administrator.user, first=first, last=last, by=["user"]).total
            assert (total.gpu_seconds, total.jobs) == (seconds, sum(begin <= job.started_at < end for job in jobs))

    for zone in ("Europe/Berlin", "Asia/Kathmandu"):
        settings.TIME_ZONE = zone
        add_jobs()
        compare()  # before the worker has seen the jobs, or the zone
        add_ended_jobs()
        add_jobs()
        compare()


def test_arrays_count_by_task_and_running_jobs_so_far(account, administrator):
    january, march = datetime(2025, 1, 31, 23, tzinfo=UTC), datetime(2025, 3, 5, tzinfo=UTC)
    array = ran(account, january, march + HOUR - january, tasks=[0, 1], gpu_seconds=3 * 3600)
    runs = [(january, january + 2 * HOUR), (march, march + HOUR)]
    write_task_states({array: {n: TaskStatus(State.COMPLETED, "", None, 0, *run) for n, run in enumerate(runs)}})
    add_ended_jobs()
    assert hours_by_month(administrator, "from=2025-01-01&to=2025-12-31") == {"2025-01": 1, "2025-02": 1, "2025-03": 1}
    start = timezone.now() - 3 * HOUR
    ran(account, start, None, gpus=2)
    assert ok(administrator.get(f"/usage?from={start:%F}"))["gpu_hours"] == pytest.approx(6, abs=0.2)


def test_groups_and_who_sees_what(account, student, member, tutor, outsider, administrator):
    User.objects.filter(pk=student.user.pk).update(institute="=Physics", name="A Student")
    for person, length in ((student, HOUR), (member, 2 * HOUR)):
        ran(account, datetime(2025, 5, 5, tzinfo=UTC), length, owner=person.user)
    add_ended_jobs()
    query = "from=2025-04-01&to=2025-06-30"
    seen = [ok(who.get(f"/usage?{query}"))["gpu_hours"] for who in (administrator, tutor, student, member, outsider)]
    assert seen == [3, 3, 3, 2, 0]
    (row,) = ok(tutor.get(f"/usage?{query}&by=Institute, tutor,site"))["rows"]
    assert row == {"institute": "=Physics", "tutor": tutor.user.email, "site": "demo", "jobs": 2, "gpu_hours": 3}
    assert tutor.get(f"/usage.csv?{query}&by=institute").text == "\ufeffinstitute,jobs,gpu_hours\r\n'=Physics,2,3.0\r\n"
    page = Visitor(tutor).open(f"/usage?{query}")
    assert ("3 GPU hours from 1 Apr 2025" in page.text, "A Student" in page.text, "rect" in page.tags) == (True,) * 3


def test_bad_queries(administrator):
    for query, field in {"by=room": "by", "from=2025-02-01&to=2025-01-01": "to", "from=0001-01-01": "from"}.items():
        assert refused(administrator.get(f"/usage?{query}"), 400) == [("invalid_value", field)]
    assert "ends before" in Visitor(administrator).client.get("/usage?from=2025-02-01&to=2025-01-01").text


def test_ended_jobs_are_not_read_again(account, administrator):
    ran(account, datetime(2025, 5, 5, tzinfo=UTC), HOUR)
    add_ended_jobs()
    Job.objects.update(gpu_seconds=0)
    assert hours_by_month(administrator, "from=2025-01-01&to=2025-12-31") == {"2025-05": 1}
    with CaptureQueriesContext(connection) as queries:
        add_ended_jobs()
    assert len(queries) == 2
