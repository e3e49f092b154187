"""The demand report's figures, on the page and in CSV."""

import csv
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Account, AccountRequest
from gateway.api.examples import APPLICATION
from jobs.models import Job
from sites.models import Site
from tests.support.people import ok
from tests.support.visitors import Visitor

WIDE = {"gpus": 4, "memory": "65G", "disk": "1G"}


@pytest.fixture
def history(account, student, tutor):
    """Besides the account's class (1 GPU, 32G, 64G): a course of two, and a withdrawn request."""
    wide = APPLICATION.value | {"job_classes": [WIDE]}
    ok(tutor.post("/account-requests", wide | {"students": ["a@example.edu", "b@example.edu"]}), 201)
    ok(student.post(f"/account-requests/{ok(student.post('/account-requests', wide), 201)['id']}/withdraw"))

    def add(gpus, model, memory, *, waited=None, used=None, days_ago=1):
        sent = timezone.now() - timedelta(days=days_ago)
        Job.objects.create(
            account=account,
            site=account.site,
            owner=student.user,
            created_at=sent,
            tasks_at_once=1,
            gpus_at_once=gpus,
            size=1,
            gpu_seconds=10**6 if used is None else used,
            placement={"gpus": gpus, "gpu_model": model, "memory_mib": memory},
            started_at=None if waited is None else sent + timedelta(seconds=waited),
            ended_at=None if used is None else timezone.now(),
        )

    add(1, "v100", 65536, waited=60, used=3600)
    add(1, "v100", 65536, waited=120)
    add(1, "v100", 65536)
    add(3, None, None, waited=7200, used=5400)
    add(0, None, 1024, used=0)
    add(1, "v100", 65536, waited=90_000, used=36_000, days_ago=100)


def rows(caller, query=""):
    return [row[:8] for row in whole_rows(caller, query) if row[1] != "account"]


def whole_rows(caller, query=""):
    return list(csv.reader(Visitor(caller).client.get(f"/report.csv?{query}").text.splitlines()))


def test_the_figures_are_as_the_manual_defines_them(history, administrator):
    assert rows(administrator) == [
        ["site", "by", "range", "classes", "jobs", "gpu_hours", "mean_wait_seconds", "longest_wait_seconds"],
        ["demo", "GPU count", "None", "0", "1", "0.0", "", ""],
        ["demo", "GPU count", "1", "1", "3", "1.0", "90", "120"],
        ["demo", "GPU count", "3 to 4", "3", "1", "1.5", "7200", "7200"],
        ["demo", "GPU memory", "Up to 32G", "1", "3", "1.0", "90", "120"],
        ["demo", "GPU memory", "Not stated", "3", "1", "1.5", "7200", "7200"],
        ["demo", "main memory", "Up to 8G", "0", "1", "0.0", "", ""],
        ["demo", "main memory", "Up to 64G", "1", "3", "1.0", "90", "120"],
        ["demo", "main memory", "Up to 128G", "3", "0", "0.0", "", ""],
        ["demo", "main memory", "Not stated", "0", "1", "1.5", "7200", "7200"],
    ]
    page = Visitor(administrator).open("/report")
    assert "Job classes asked for 4 Jobs 5 GPU hours used 2.5 Mean wait 41m" in page.text
    assert "3 to 4 3 1 1.5 2h up to 2h" in page.text


def test_idle_hours_are_of_measured_jobs_only(history, account, grant_account, administrator):
    assert "None of the 2.5 GPU hours used were measured" in Visitor(administrator).open("/report").text
    Job.objects.filter(gpu_seconds=3600).update(measured_gpu_seconds=1800, idle_gpu_seconds=720)
    Job.objects.filter(gpu_seconds=36_000).update(measured_gpu_seconds=36_000, idle_gpu_seconds=36_000)  # too old
    Job.objects.filter(gpu_seconds=5400).update(account=grant_account())
    Account.objects.filter(pk=account.pk).update(project="=1+1;=<i>")
    heading, *all_rows = whole_rows(administrator)
    measured, unmeasured = (dict(zip(heading, row, strict=True)) for row in all_rows if row[1] == "account")
    figures = ("gpu_hours", "measured_gpu_hours", "idle_gpu_hours")
    assert [[row[name] for name in figures] for row in (measured, unmeasured)] == [
        ["1.0", "0.5", "0.2"],
        ["1.5", "0.0", ""],
    ]
    assert measured["range"] == "'=1+1;'=<i> (student@example.edu)"
    text = Visitor(administrator).open("/report").text
    assert "Of 2.5 GPU hours used, 0.5 were measured, and 0.2 of those were idle." in text
    assert "=1+1;=<i> (student@example.edu) 1 0.5 0.2 40%" in text
    assert "1.5 0 Not measured" in text


def test_the_period_limits_jobs_and_requests(history, administrator):
    AccountRequest.objects.update(created_at=timezone.now() - timedelta(days=40))
    assert rows(administrator, "period=30")[2][2:5] == ["1", "0", "3"]
    assert rows(administrator, "period=all")[2][2:] == ["1", "1", "4", "11.0", "30060", "90000"]


def test_an_administrator_sees_only_their_sites(history, site, administrator, tutor):
    administrator.user.sites.add(Site.objects.create(name="other", profile_text=site.profile_text, hosts=[], port=1))
    assert len(rows(administrator)) == 1
    assert "asked for 0 Jobs 0" in Visitor(administrator).open("/report").text
    for path in ("/report", "/report.csv"):
        Visitor(administrator).open(f"{path}?site=demo", 422)
        Visitor(tutor).open(path, 403)


def test_a_name_that_a_spreadsheet_would_compute_stays_text(history, administrator):
    Site.objects.update(name="-1-1")
    assert {row[0] for row in rows(administrator)[1:]} == {"'-1-1"}
