"""An account's page, tokens, and one's own data."""

import json
from datetime import date, timedelta

import pytest
from django.utils import timezone

from accounts.models import Account
from gateway.api.examples import JOB
from gateway.portal.charts import usage_chart
from jobs.models import Job
from jobs.usage.gpu_hours import Day
from tests.support.people import Caller, ok
from tests.support.visitors import Visitor


def test_owner_and_tutor_see_the_usage_against_the_grant(grant_account, student, tutor):
    account = grant_account(gpu_hours=100)
    ended, _waiting = (ok(student.post("/jobs", JOB.value), 202)["id"] for _ in range(2))
    Job.objects.filter(pk=ended).update(state="completed", ended_at=timezone.now(), gpu_seconds=9000)
    Account.objects.update(disk_used_mib=1536, disk_measured_at=timezone.now())
    page = Visitor(student).open(f"/accounts/{account.pk}")
    assert "2.5 of 100 Unfinished jobs may take 1 more." in page.text
    assert "1.5G of 500G" in page.text
    assert f"{timezone.now():%b %Y} 1 2.5" in page.text
    assert "Active 2 2.5 of 100 1.5G of 500G" in Visitor(tutor).open("/students").text


def test_an_expired_account_offers_more_time_and_no_job(account, student):
    Account.objects.update(expires_at=timezone.now() - timedelta(days=1))
    page = Visitor(student).open(f"/accounts/{account.pk}")
    assert "The account is expired. Ask for more time. Its results can be read until" in page.text
    assert f"/accounts/{account.pk}/extend" in page.links
    assert "Submit a job" not in page.text


def test_a_student_joins_once_the_tutor_agrees_and_can_leave(account, student, tutor, outsider):
    owner, path = Visitor(student), f"/accounts/{account.pk}"
    owner.open(path)
    assert "not a mail address" in owner.send(f"{path}/members", {"email": "nobody"}, 422).notes["email"]
    assert "waits for the tutor" in owner.send(f"{path}/members", {"email": " Outsider@example.edu"}).text
    member, deciding = Visitor(outsider), Visitor(tutor)
    member.open(path, 404)
    deciding.open("/students")
    deciding.send("/students/approve", {"all": ""})
    assert f"{path}/members" not in member.open(path).forms
    member.confirm(f"{path}/members/remove", {"email": "outsider@example.edu"})
    member.open(path, 404)


@pytest.mark.parametrize(("days_ago", "unit"), [(0, "day"), (59, "day"), (60, "week"), (400, "week")])
def test_the_chart_holds_every_day_within_its_box(days_ago, unit):
    today = date(2026, 3, 1)
    days = [Day(today - timedelta(days=ago), 2, ago / 7) for ago in range(days_ago, -2, -1)]
    days[-1] = Day(days[-1].date, 2, 0.5)
    chart = usage_chart(days, today)
    assert chart.unit == unit
    assert sum(column.gpu_hours for column in chart.columns) == pytest.approx(sum(day.gpu_hours for day in days))
    assert all(0 <= column.y <= 100 and column.x + chart.width <= 100 for column in chart.columns)


def test_a_token_for_one_account_is_shown_once_and_can_be_revoked(account, student):
    visitor = Visitor(student)
    visitor.open("/tokens")
    assert "at most 730" in visitor.send("/tokens", {"name": "CI", "days": 9999}, 422).notes["days"]
    page = visitor.send("/tokens", {"days": 30, "account": account.pk}, 201)
    [secret] = [word for word in page.text.split() if word.startswith("jg_")]
    assert "no-store" in page.response["Cache-Control"]
    assert [Caller(token=secret).get(path).status_code for path in ("/jobs", "/tokens")] == [200, 403]
    assert secret not in visitor.open("/tokens").text
    visitor.confirm(f"/tokens/{student.user.tokens.get(name='CI').pk}/revoke")
    assert Caller(token=secret).get("/jobs").status_code == 401


def test_ones_own_data_can_be_downloaded(job, student):
    data = json.loads(Visitor(student).client.get("/my-data").getvalue())
    assert [each["name"] for each in data["jobs"]] == ["train"]
