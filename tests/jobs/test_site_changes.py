"""Renaming and retiring a site, and closing a queue. `tests/e2e/test_moving_in.py` has what asks the cluster."""

import pytest

from accounts.models import Mail
from core.errors import Conflict
from gateway.api.examples import APPLICATION, JOB
from jobs.control.site_changes import reinstate_site, rename_site, retire_site
from sites.policy.check import check_job
from sites.profiles.loading import parse_profile
from sites.specs.job import JobSpec
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok, refused


def test_a_renamed_site_keeps_its_jobs(site, job, student, administrator):
    rename_site(site, " Main")
    assert len(ok(student.get("/jobs?site=main"))["results"]) == 1
    assert ok(student.post("/jobs", JOB.value), 202)["placement"]["site"] == "main"
    assert "name: demo → main" in AdminBrowser(administrator.user).read(site)
    assert "site.changed" not in student.get("/events").text


def test_a_retired_site_is_no_longer_offered_and_keeps_its_history(site, job, asked, student):
    with pytest.raises(Conflict, match="1 unfinished jobs"):
        retire_site(site, close_accounts=True)
    ok(student.post(f"{job}/cancel"))
    with pytest.raises(Conflict, match="--close-accounts"):
        retire_site(site, close_accounts=False)
    retire_site(site, close_accounts=True, note="Use the new one.")
    assert Mail.objects.filter(to=student.user.email, body__contains="Use the new one.").exists()
    assert (ok(student.get("/sites"))["results"], ok(student.get(asked))["state"]) == ([], "rejected")
    assert refused(student.post("/account-requests", APPLICATION.value), 422) == [("unknown_site", "site")]
    assert ok(student.get(job))["state"] == "cancelled"
    reinstate_site(site)
    ok(student.post("/account-requests", APPLICATION.value), 201)


def test_jobs_avoid_a_closed_queue_or_get_its_message():
    def check(*closed, **resources):
        tables = "".join(f'[queues.{name}]\nclosed = "New cooling."\n' for name in closed)
        spec = JobSpec(script="true", resources={"gpus": 1, "walltime": "1h", **resources})
        return check_job(spec, parse_profile(f'format = 1\nbased_on = "vsc5"\n{tables}'))

    usual = check().placement.queue
    other = check(usual).placement.queue
    assert other != usual
    for verdict in (check(usual, queue=usual), check(usual, other)):
        (error,) = verdict.errors
        assert (error.code, error.detail.endswith("is closed. New cooling.")) == ("queue_closed", True)
