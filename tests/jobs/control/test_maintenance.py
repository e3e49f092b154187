from datetime import timedelta

import pytest
from django.utils import timezone
from typer.testing import CliRunner

from accounts.models import Mail
from accounts.users.users import add_user
from core.errors import Conflict, Malformed
from gateway.api.examples import JOB
from gateway.cli.commands.maintenance import app
from jobs.dispatch.dispatcher import dispatch
from sites.models import Maintenance, Site
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok


def command(*args):
    return CliRunner().invoke(app, args)


def soon(**delta):
    return (timezone.now() + timedelta(**delta)).isoformat()


def lasting(walltime):
    return {"script": "true", "resources": {"gpus": 1, "walltime": walltime}}


def told(student, walltime):
    warnings = ok(student.post("/jobs/check", lasting(walltime)))["warnings"]
    return next((each for each in warnings if "maintenance" in each["code"]), None)


def test_it_is_announced_in_the_api_the_portal_and_by_mail(account, student, member, outsider):
    ok(student.post("/jobs", lasting("3h")), 202)
    ok(member.post("/jobs", lasting("1h")), 202)
    Mail.objects.all().delete()
    assert command("add", "Demo", "--start", soon(hours=2), "--duration", "4 h", "--note", "<New> disks").exit_code == 0

    (window,) = ok(outsider.get("/sites/demo"))["maintenance"]
    assert window["note"] == "<New> disks"
    assert "account.maintenance_announced" in student.get("/events").text
    for path in ("/", "/sites", "/sites/demo"):
        assert "&lt;New&gt; disks" in AdminBrowser(student.user).read(path)
    at_risk = {mail.to: "1 would run into it" in mail.body for mail in Mail.objects.filter(body__contains="> <New>")}
    assert at_risk == {student.user.email: True, member.user.email: False}


def test_a_job_that_would_run_into_it_is_told_with_a_true_fix(account, student):
    command("add", "demo", "--start", soon(hours=2), "--duration", "4h")
    assert told(student, "1h") is None
    warning = told(student, "3h")
    assert warning["code"] == "maintenance_ahead"
    assert told(student, warning["fix"].split()[5].rstrip(".")) is None
    assert warning in ok(student.post("/jobs", lasting("3h")), 202)["warnings"]


def test_jobs_wait_in_it_even_if_the_site_is_down(site, job, student):
    command("add", "demo", "--duration", "1h")
    dispatch(site, "svc")
    assert ok(student.get(job))["reason"] == "maintenance"
    assert told(student, "1m")["code"] == "in_maintenance"
    assert ok(student.post("/jobs/check", JOB.value))["availability"]["free_now"] is False

    number = command("list").output.split()[0]
    assert command("end", number).exit_code == 0
    assert isinstance(command("end", number).exception, Conflict)
    assert ok(student.get("/sites/demo"))["maintenance"] == []
    dispatch(site, "svc")
    assert ok(student.get(job))["reason"] == "site_unreachable"


@pytest.mark.parametrize(
    "start", ["2999-01-10 08:00+01:00", "2999-01-10t07:00z", " 2999-01-10 07:00 UTC", "2999-01-10 08:00 +0100"]
)
def test_a_start_as_people_type_it(site, start):
    assert (
        "from 2999-01-10 07:00 to 2999-01-10 08:00 UTC"
        in command("add", "demo", "--duration", "1h", "--start", start).output
    )


def test_bad_times_store_nothing(site):
    assert "has no zone" in command("add", "demo", "--duration", "1h", "--start", "2999-01-10 08:00").output
    assert "is not a time" in command("add", "demo", "--duration", "1h", "--start", "10.1.").output
    for more in (["1h", "--start", soon(hours=-2)], ["100d"], ["4"]):
        assert isinstance(command("add", "demo", "--duration", *more).exception, Malformed)
    assert not Maintenance.objects.exists()


def test_an_administrator_announces_for_their_own_sites_alone(site, account):
    other = Site.objects.create(name="other", profile_text=site.profile_text, hosts=site.hosts, port=1)
    admin = add_user(email="one@example.edu", admin=True)
    admin.sites.set([site])
    desk, path = AdminBrowser(admin), "/admin/clusters/maintenance/add/"
    form = {"starts_at_0": "2999-01-10", "starts_at_1": "08:00", "ends_at_0": "2999-01-10", "ends_at_1": "12:00"}
    assert "Start (UTC)" in desk.read(path)
    assert "valid choice" in desk.client.post(path, form | {"site": other.pk}).text
    assert "not after the start" in desk.client.post(path, form | {"site": site.pk, "ends_at_1": "07:00"}).text
    assert desk.client.post(path, form | {"site": site.pk}).status_code == 302
    assert desk.take("end", Maintenance.objects.get()).startswith("Ended")
    subjects = Mail.objects.filter(subject__startswith="Maintenance").values_list("subject", flat=True)
    assert sorted(subjects) == ["Maintenance of demo", "Maintenance of demo is called off"]
