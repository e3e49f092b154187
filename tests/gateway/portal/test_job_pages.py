"""The list of jobs, a job's page, and the form that checks and submits one."""

import re

from django.utils import timezone

from gateway.api.examples import JOB
from gateway.portal.views import job_list
from jobs.logs.read import as_on_a_terminal
from jobs.models import Job
from tests.support.people import ok
from tests.support.visitors import Visitor

NEW = "/jobs/new"
SCRIPT = "#!/bin/bash\r\n#SBATCH --gres=gpu:1 --time=30\r\nhostname\r\n"


def listed(page):
    return [href.removeprefix("/jobs/") for href in page.links if re.fullmatch("/jobs/[0-9a-f-]{36}", href)]


def test_a_check_shows_the_placement_or_each_problem_and_submits_nothing(account, student):
    visitor = Visitor(student)
    visitor.open(NEW)
    page = visitor.send(NEW, {"script": SCRIPT, "memory": "20 GB", "step": "check"})
    assert "Main memory 20G Time limit 30m" in page.text
    page = visitor.send(NEW, {"script": SCRIPT.replace("--time=30", "--time=9-0"), "cpus": 11}, 422)
    assert page.notes.keys() == {"script", "cpus"}
    assert page.notes["script"].startswith("Line 2: ")
    assert page.forms[NEW]["memory"] == "20 GB"
    assert not Job.objects.exists()


def test_a_second_click_makes_no_second_job_and_a_changed_form_does(account, student):
    visitor = Visitor(student)
    form = visitor.open(NEW).forms[NEW] | {"script": SCRIPT, "modules": "cuda/12.3,", "notify": "on"}
    visitor.post(NEW, form)
    visitor.post(NEW, form)
    job = Job.objects.get()
    assert (job.payload.launch.modules, job.notify) == (["cuda/12.3"], ["end"])
    visitor.post(NEW, form | {"name": "again"})
    visitor.open(NEW)
    visitor.send(NEW, {name: value for name, value in form.items() if name != "nonce"})
    assert Job.objects.count() == 3


def test_a_job_is_held_released_and_cancelled(job, student):
    visitor = Visitor(student)
    assert "Release" in visitor.post(f"{job}/hold").text
    assert Job.objects.get().on_hold
    visitor.post(f"{job}/release")
    assert not Job.objects.get().on_hold
    assert f"{job}/cancel" not in visitor.send(f"{job}/cancel").forms
    assert "The job is cancelled. Use hold on a job that is waiting." in visitor.post(f"{job}/hold").text


def test_the_state_is_sent_again_only_when_it_has_changed_and_not_after_the_end(job, student):
    visitor = Visitor(student)
    [poll] = re.findall(r'hx-get="([^"]*/state[^"]*)"', visitor.open(job).response.text)
    visitor.open(poll, 204)
    ok(student.post(f"{job}/cancel"))
    page = visitor.open(poll)
    assert "Cancelled" in page.text
    assert "hx-get" not in page.response.text


def test_a_session_that_has_ended_does_not_put_the_sign_in_page_into_a_part(job, client):
    response = client.get(f"{job}/state", headers={"HX-Request": "true"})
    assert (response.status_code, response["HX-Refresh"]) == (403, "true")


def test_a_log_that_cannot_be_reached_is_said_so_and_tried_again(job, student):
    Job.objects.update(state="completed", scheduler_job_id="1")
    page = Visitor(student).open(f"{job}/log")
    assert "Try again shortly." in page.text
    assert "hx-get" in page.response.text


def test_a_log_shows_what_a_terminal_would():
    assert as_on_a_terminal("\x1b[1;32mok\x1b[0m\r\n 10%\r 90%\r100%\n") == "ok\n100%\n"


def test_paging_gives_each_matching_job_once_though_all_came_at_the_same_time(account, student, monkeypatch):
    monkeypatch.setattr(job_list, "PAGE", 2)
    bodies = [JOB.value | {"labels": {"sweep": "a" if number else "b"}} for number in range(6)]
    ids = [ok(student.post("/jobs", body), 202)["id"] for body in bodies]
    Job.objects.update(created_at=timezone.now())
    visitor = Visitor(student)
    seen = listed(visitor.open("/jobs?label=sweep+%3D+a"))
    while older := [href for href in visitor.page.links if "before=" in href]:
        seen += listed(visitor.open(f"/jobs{older[0]}"))
    assert sorted(seen) == sorted(ids[1:])


def test_filters_narrow_the_list(grant_account, student):
    accounts = {"Alpha": grant_account(), "beta": grant_account()}
    bodies = [JOB.value | {"name": name, "account": str(account.pk)} for name, account in accounts.items()]
    alpha, beta = (ok(student.post("/jobs", body), 202)["id"] for body in bodies)
    ok(student.post(f"/jobs/{beta}/cancel"))
    expected = {"": [beta, alpha], "name=ALP": [alpha], "state=open": [alpha], "state=cancelled": [beta]}
    expected |= {f"account={accounts['beta'].pk}": [beta], "name=%25": []}
    assert {query: listed(Visitor(student).open(f"/jobs?{query}")) for query in expected} == expected
    for query in ("state=x", "account=x", "name=%00"):
        assert Visitor(student).open(f"/jobs?{query}", 422).notes
