"""The list of jobs, a job's page, and the form that checks and submits one."""

import ast
import re

from django.utils import timezone

from gateway.api.examples import JOB
from gateway.portal.forms.jobs import JobForm
from gateway.portal.views import job_list
from jobs.logs.read import as_on_a_terminal
from jobs.models import Job, JobTemplate
from jobs.secrets import decrypt_secrets
from jobs.states import Reason, State, TaskStatus
from jobs.tracking.array_tasks import counts_of, write_task_states
from sites.specs.job import JobSpec, Resources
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
    assert page.notes["script"].startswith("Line 2, “#SBATCH --gres=gpu:1 --time=9-0”: ")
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
    visitor.send(NEW, {name: value for name, value in form.items() if name != "csrfmiddlewaretoken"}, 409)
    visitor.send(NEW)  # "Do it again"
    assert Job.objects.count() == 3


def test_a_job_is_held_released_and_cancelled(job, student):
    visitor = Visitor(student)
    assert "Release" in visitor.post(f"{job}/hold").text
    assert Job.objects.get().on_hold
    visitor.post(f"{job}/release")
    assert not Job.objects.get().on_hold
    assert f"{job}/cancel" not in visitor.confirm(f"{job}/cancel").forms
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
    part = Visitor(student).client.get(f"{job}/log", headers={"HX-Request": "true"}).text
    assert "Try again shortly." in part
    assert "hx-get" in part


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
    expected |= {
        f"account={accounts['beta'].pk}": [beta],
        "name=%25": [],
        f"name={alpha[:8]}": [alpha],
        "name=4711": [beta],
    }
    Job.objects.filter(pk=beta).update(scheduler_job_id="4711")
    assert {query: listed(Visitor(student).open(f"/jobs?{query}")) for query in expected} == expected
    for query in ("state=x", "account=x", "name=%00"):
        assert Visitor(student).open(f"/jobs?{query}", 422).notes


def test_errors_come_in_line_order_and_name_the_forms_fields(account, student):
    visitor = Visitor(student)
    visitor.open(NEW)
    script = "#SBATCH --time=9-0 --gres=gpu:1\n#SBATCH --dependency=afterok:1\n#SBATCH --mem=$MEMORY\ntrue"
    notes = visitor.send(NEW, {"script": script}, 422).notes["script"]
    assert re.findall(r"Line (\d)", notes) == ["1", "2", "3"]
    assert "`" not in notes
    assert "walltime" not in notes


def test_the_form_has_every_field_that_a_rule_names(pytestconfig):
    named = set()
    for folder in ("policy", "directives", "schedulers", "specs"):
        for file in (pytestconfig.rootpath / "sites" / folder).rglob("*.py"):
            texts = (node.value for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Constant))
            named |= {name for text in texts for name in re.findall(r"`(\w+)`", str(text))}
    fields = named & {*JobSpec.model_fields, *Resources.model_fields}
    assert {"env", "labels"} <= fields
    assert fields - {"resources", "account"} <= JobForm.base_fields.keys()


def sweep_with(student, states, **fields):
    job = Job.objects.get(pk=ok(student.post("/jobs", JOB.value | {"array": f"1-{len(states)}"} | fields), 202)["id"])
    details = {"failed": ("The script ended with exit status 3.", Reason.EXIT_CODE)}
    tasks = {n: TaskStatus(State(state), *details.get(state, ("-",))) for n, state in enumerate(states, 1)}
    write_task_states({job: tasks})
    Job.objects.filter(pk=job.pk).update(state="failed", polled_counts=counts_of(tasks))
    return job


def test_an_arrays_page_counts_its_tasks_and_puts_failed_ones_first(account, student):
    job = sweep_with(student, ["completed", "running", "failed", "queued"])
    Job.objects.update(state="running")
    page = Visitor(student).open(f"/jobs/{job.pk}")
    assert "1 Queued 1 Running 1 Completed 1 Failed" in page.text
    assert re.findall(r"task=(\d)#log", page.response.text) == ["3", "2", "1", "4"]
    assert "Log of task 3" in page.text
    assert "stream=stderr&amp;task=3&amp;or_output" in page.response.text
    assert "Hold the waiting tasks" in page.text
    Job.objects.update(state="cancelled")  # as when no poll has seen its tasks end
    assert "1 Completed 1 Failed 2 Cancelled" in Visitor(student).open(f"/jobs/{job.pk}").text


def test_failed_tasks_run_again_as_they_were_or_after_an_edit(account, student):
    env = {"KEY": {"secret": "s3cr3t"}, "SEED": "1", "TEXT": "two\nlines"}
    job = sweep_with(student, ["failed", "completed", "failed"], env=env, args=["it's", "a b"])
    visitor, edit = Visitor(student), f"/jobs/{job.pk}/edit"
    visitor.open(f"/jobs/{job.pk}")
    visitor.send(f"/jobs/{job.pk}/rerun", {"only_failed": "yes"})
    assert Job.objects.latest("created_at").tasks == [1, 3]
    assert "s3cr3t" not in visitor.open(f"{edit}?failed").response.text
    visitor.send(edit, {"script": "echo mended", "env": "RATE=2", "memory": "1G"})
    new = Job.objects.latest("created_at")
    launch = new.payload.launch
    assert (new.tasks, new.resubmit_of, new.placement["memory_mib"]) == ([1, 3], job, 1024)
    assert (launch.env, launch.args) == ({"TEXT": "two\nlines", "RATE": "2"}, ["it's", "a b"])
    assert ("mended" in launch.script, decrypt_secrets(new.payload.secrets)) == (True, {"KEY": "s3cr3t"})


def test_templates_of_the_site_and_of_the_account(account, student, member, outsider):
    visitor = Visitor(student)
    example, _ = (href for href in visitor.open(NEW).links if "example=" in href)
    assert "--gres=gpu:1" in visitor.open(example).forms[NEW]["script"]
    visitor.send(NEW, {"save_template": "", "template": "Mine", "cpus": 2, "env": "A=1", "args": "'a b'"})
    assert not Job.objects.exists()
    link = f"{NEW}?template={JobTemplate.objects.get().pk}"
    form = Visitor(member).open(link).forms[NEW]
    assert (form["cpus"], form["env"], form["args"]) == ("2", "A=1", "'a b'")
    Visitor(outsider).open(link, 404)
    assert "has a template" in visitor.send(NEW, {"save_template": "", "template": "Mine", "cpus": 3}, 422).text
    visitor.confirm(f"/templates/{JobTemplate.objects.get().pk}/delete")
    assert not JobTemplate.objects.exists()


def test_a_selection_is_held_and_cancelled_and_an_administrators_hold_is_shown(account, student, administrator):
    one, two, other = (ok(student.post("/jobs", JOB.value), 202)["id"] for _ in range(3))
    ok(administrator.post(f"/jobs/{two}/hold"), 202)
    visitor = Visitor(student)
    page = visitor.open(f"/jobs/{two}")
    assert ("An administrator holds this job" in page.text, "Release" in page.text) == (True, False)
    page = visitor.post("/jobs/selection", {"action": "hold", "job": [one, two]})
    assert "Hold requested for 1 job." in page.text
    assert "Cancel 2 jobs?" in visitor.post("/jobs/selection", {"action": "cancel", "job": [one, two]}).text
    assert not Job.objects.filter(state="cancelled").exists()
    visitor.post("/jobs/selection", {"action": "cancel", "job": [one, two], "confirmed": "yes"})
    assert [str(job.pk) for job in Job.objects.exclude(state="cancelled")] == [other]
