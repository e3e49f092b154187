"""Totals and pages are the same as reading every job would give."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.contrib import admin
from django.db import connection
from django.utils import timezone

from core.errors import Conflict
from jobs.control.lost_jobs import settle_lost
from jobs.models import Job
from jobs.states import State
from jobs.usage import rollup
from jobs.usage.demand_report import demand_on
from jobs.usage.gpu_hours import hours, jobs_by_site_and_state, usage_of, why_over_budget
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok


@pytest.fixture
def accounts(account, grant_account, student, member):
    """The member has left the second, and so sees only their own jobs there."""
    accounts, dice, now = [account, grant_account(gpu_hours=1000)], random.Random(0), timezone.now()

    def job():
        state = dice.choice(["completed", "completed", "failed", "lost", "running"])
        sent = now - timedelta(days=dice.uniform(0, 150))
        return Job(
            account=dice.choice(accounts),
            site=account.site,
            owner=dice.choice([student.user, member.user]),
            state=state,
            created_at=sent,
            started_at=dice.choice([None, sent + timedelta(seconds=dice.randrange(9999))]),
            ended_at=None if state == "running" else sent + timedelta(hours=9),
            gpu_seconds=dice.randrange(9999),
            measured_gpu_seconds=dice.randrange(999),
            idle_gpu_seconds=dice.randrange(99),
            placement=dice.choice(
                [
                    {"gpus": 1, "gpu_model": "v100", "memory_mib": 999},
                    {"gpus": 3, "gpu_model": None, "memory_mib": None},
                ]
            )
            | {"site": "demo", "queue": None, "nodes": 1, "cpus": 1, "walltime_seconds": 60, "why": ""},
            tasks_at_once=1,
            gpus_at_once=1,
            size=1,
        )

    Job.objects.bulk_create(job() for _ in range(120))
    return accounts


def figures(account):
    """Sums of seconds are floats, so the waits are compared as the report shows them."""
    today = timezone.now().date()
    demands = [demand_on([account.site], since=today - timedelta(days=days)) for days in (0, 3, 30, 77, 90, 365)]
    tables = [rows for demand in demands for rows in (demand.accounts, *demand.tables.values())]
    rows = [vars(row) | {"waited_seconds": round(row.waited_seconds)} for rows in tables for row in rows]
    return usage_of(account), why_over_budget(account, 10**9), +jobs_by_site_and_state(), rows


def test_the_sums_stay_the_same_while_jobs_are_rolled_up(accounts, monkeypatch):
    account, before = accounts[1], figures(accounts[1])
    monkeypatch.setattr(rollup, "AT_ONCE", 60)
    for left in (60, Job.objects.filter(state="running").count()):
        rollup.roll_up()
        assert rollup.not_rolled_up().count() == left
        assert figures(account) == before
    jobs, usage = list(account.jobs.all()), usage_of(account)
    assert usage.jobs == len(jobs)
    assert usage.gpu_hours_used == hours(sum(job.gpu_seconds for job in jobs if job.ended_at))
    assert usage.gpu_hours_reserved == hours(sum(job.gpu_seconds for job in jobs if not job.ended_at))
    assert {day.date: day.jobs for day in usage.days} == Counter(job.ended_at.date() for job in jobs if job.ended_at)
    since = timezone.now().date() - timedelta(days=77)
    assert demand_on([account.site], since=since).total.jobs == Job.objects.filter(created_at__date__gte=since).count()


def test_a_settled_job_counts_once_under_its_new_state(accounts, administrator):
    rollup.roll_up()
    account = accounts[1]
    usage, budget, _, demand = figures(account)
    job, stale = (account.jobs.filter(state="lost").earliest("created_at") for _ in range(2))
    settle_lost(job=job, admin=administrator.user, outcome=State.COMPLETED)
    for _ in range(2):
        assert figures(account) == (usage, budget, Counter(Job.objects.values_list("site", "state")), demand)
        rollup.roll_up()
        with pytest.raises(Conflict):
            settle_lost(job=stale, admin=administrator.user, outcome=State.FAILED)


def test_pages_have_each_visible_job_once_and_in_order(accounts, member):
    seen, path = [], "/jobs?limit=25"
    while path:
        page = ok(member.get(path))
        seen += [job["id"] for job in page["results"]]
        path = page["next"] and page["next"].partition("/api/v1")[2]
    visible = Job.objects.exclude(account=accounts[1], owner=accounts[1].owner).order_by("-created_at")
    assert seen == [str(job.pk) for job in visible]


def test_the_admin_says_when_it_has_not_counted_all(accounts, administrator, monkeypatch):
    monkeypatch.setattr("gateway.admin.pages.jobs.JobAdmin.list_per_page", 10)
    desk = AdminBrowser(administrator.user)
    assert "More than 50 jobs" in desk.read("/admin/jobs/job/")
    assert "120 jobs" in desk.read("/admin/jobs/job/?p=12")


@pytest.mark.parametrize("term", ["ilo", "4711"])
def test_on_postgresql_the_admins_search_needs_no_scan_of_all_jobs(accounts, term):
    Job.objects.filter(pk=Job.objects.earliest("created_at").pk).update(name="PILOT", scheduler_job_id="4711")
    found, _ = admin.site.get_model_admin(Job).get_search_results(None, Job.objects.all(), term)
    assert [job.name for job in found] == ["PILOT"]
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET LOCAL enable_seqscan = off")  # the table is small
        assert "jobs_by_part_of_name" in found.explain()
