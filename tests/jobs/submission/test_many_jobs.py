"""Batches, resubmits, labels, cancelling by filter and secrets, as far as they need no cluster."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.mail.outbox import due_mail
from accounts.models import Event, Mail
from gateway.api.examples import JOB
from jobs.dispatch.dependencies import review_dependencies
from jobs.logs.excerpts import add_logs_to_mail
from jobs.models import Dependency, Job, Payload
from jobs.states import Reason, State, Status
from jobs.transitions import transition
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok, refused
from tests.support.visitors import Visitor

SECRET = {"env": {"SEED": "1", "KEY": {"secret": "hush"}}}


def bulk(person, *changes, **headers):
    return person.post("/jobs/bulk", {"jobs": [JOB.value | each for each in changes]}, **headers)


def states():
    return {job.name: (job.state, job.reason) for job in Job.objects.all()}


def test_a_thousand_jobs_are_stored_in_order_in_few_queries_and_once(account, student):
    chain = [{"name": str(index), "after": [index - 1] * bool(index)} for index in range(1000)]
    with CaptureQueriesContext(connection) as queries:
        jobs = ok(bulk(student, *chain, idempotency_key="k"), 202)["results"]
    assert len(queries) < 100  # SQLite takes only so many rows in one INSERT
    assert [job["name"] for job in jobs] == [each["name"] for each in chain]
    assert ok(student.get(f"/jobs/{jobs[9]['id']}/request"))["request"]["after"] == [jobs[8]["id"]]
    assert ok(bulk(student, *chain, idempotency_key="k"), 202)["results"] == jobs
    assert Job.objects.filter(batch=jobs[0]["batch"]).count() == Job.objects.count() == 1000


@pytest.mark.parametrize(
    ("changes", "status", "errors"),
    [
        ([{}, {"resources": {"gpus": 1, "cpus": 11}}, {}], 422, [("too_many_cpus", "jobs.1.resources.cpus")]),
        ([{}, {"nmae": "x"}], 400, [("unknown_field", "jobs.1.nmae")]),
        ([{"depends_on": [2]}, {}], 422, [("unknown_job", "jobs.0.depends_on.0")]),
        ([{"after": [1]}, {"depends_on": [0]}], 422, [("dependency_cycle", "jobs.0.after.0")]),
        ([{}] * 1001, 400, [("invalid_value", "jobs")]),
    ],
)
def test_a_batch_with_a_mistake_stores_nothing(account, student, changes, status, errors):
    assert refused(bulk(student, *changes), status) == errors
    assert not Job.objects.exists()


def test_the_budget_counts_the_whole_batch(grant_account, student):
    grant_account(gpu_hours=2)
    assert refused(bulk(student, {}, {}, {}), 422)[0][1] == "jobs"
    ok(bulk(student, {}, {}), 202)


def test_a_failure_runs_down_the_chain_but_spares_what_only_comes_after(account, student):
    chain = [{"name": "a"}, {"name": "b", "depends_on": [0]}, {"name": "c", "depends_on": [1]}]
    first, *_ = ok(bulk(student, *chain, {"name": "d", "after": [2]}), 202)["results"]
    ok(student.post(f"/jobs/{first['id']}/cancel"))
    review_dependencies()
    broken = ("failed", "dependency_failed")
    assert states() == {"a": ("cancelled", "cancelled"), "b": broken, "c": broken, "d": ("accepted", "")}


def test_a_resubmit_merges_its_changes_and_is_checked_anew(job, student):
    changes = {"resources": {"walltime": "4h", "cpus": None}, "env": {"SEED": None, "NEW": "2"}, "name": "again"}
    assert refused(student.post(f"{job}/resubmit", {"only_failed": True}), 409) == [("wrong_state", "only_failed")]
    ok(student.post(f"{job}/cancel"))
    new = ok(student.post(f"{job}/resubmit", changes), 202)
    sent = ok(student.get(f"/jobs/{new['id']}/request"))["request"]
    assert (new["resubmit_of"], new["placement"]["walltime_seconds"]) == (job[6:], 4 * 3600)
    assert (sent["env"], sent["script"], new["placement"]["memory_mib"]) == ({"NEW": "2"}, JOB.value["script"], 20480)
    assert "cpus" not in sent["resources"]
    assert ok(student.post("/jobs", sent), 202)["placement"] == new["placement"]
    assert refused(student.post(f"{job}/resubmit", {"resources": {"cpus": 11}}), 422)[0][0] == "too_many_cpus"


def waits_for(job):
    return {str(each.on_id): each.must_complete for each in Dependency.objects.filter(job=job["id"])}


def test_an_unfinished_job_is_replaced_and_its_dependents_move_over(account, student):
    chain = [{"name": "old"}, {"name": "needs", "depends_on": [0]}, {"name": "follows", "after": [0]}]
    old, needs, follows = ok(bulk(student, *chain), 202)["results"]
    path, change = f"/jobs/{old['id']}/resubmit", {"replace": True, "name": "new"}
    assert refused(student.post(path), 409) == [("wrong_state", "replace")]
    new = ok(student.post(path, change, idempotency_key="k"), 202)
    assert ok(student.post(path, change, idempotency_key="k"), 202)["id"] == new["id"]
    for again in (change, {}):
        assert refused(student.post(path, again), 409) == [("wrong_state", "replace")]
    review_dependencies()
    assert states() == {"old": ("cancelled", "cancelled")} | dict.fromkeys(
        ["new", "needs", "follows"], ("accepted", "")
    )
    assert (waits_for(needs), waits_for(follows)) == ({new["id"]: True}, {new["id"]: False})
    assert ok(student.get(f"/jobs/{needs['id']}/request"))["request"]["depends_on"] == [new["id"]]


def test_a_refused_replacement_changes_nothing(account, student, member):
    old, needs, last = ok(bulk(student, {}, {"depends_on": [0]}, {"after": [1]}), 202)["results"]
    for caller, change, status, code in [
        (student, {"resources": {"cpus": 11}}, 422, "too_many_cpus"),
        (student, {"depends_on": [old["id"]]}, 422, "dependency_cycle"),
        (student, {"after": [last["id"]]}, 422, "dependency_cycle"),
        (member, {}, 403, "not_allowed"),
    ]:
        assert refused(caller.post(f"/jobs/{old['id']}/resubmit", change | {"replace": True}), status)[0][0] == code
    assert list(Job.objects.values_list("state", "pending_action")) == [("accepted", "")] * 3
    assert waits_for(needs) == {old["id"]: True}


def test_the_replacement_of_a_replacement_still_waits_for_the_first_job(job, student):
    first = Job.objects.get()
    transition(first, Status(State.RUNNING, "It runs."))
    second = ok(student.post(f"{job}/resubmit", {"replace": True}), 202)
    third = ok(student.post(f"/jobs/{second['id']}/resubmit", {"replace": True}), 202)
    assert waits_for(third) == {str(first.pk): False, second["id"]: False}


def test_labels_are_changed_and_found(job, student):
    ok(student.post(f"{job}/labels", {"labels": {"lr": "0.1", "draft": "yes"}}))
    assert ok(student.post(f"{job}/labels", {"labels": {"draft": None, "1'\"": "a=b"}}))["labels"].keys() == {
        "lr",
        "1'\"",
    }
    for label, count in {"lr": 1, "lr=0.1": 1, "lr=0.2": 0, "draft": 0, "1'%22=a=b": 1}.items():
        assert len(ok(student.get(f"/jobs?label={label}"))["results"]) == count, label


def test_a_job_is_found_by_the_start_of_its_id(job, student):
    other = "0" if job[6] != "0" else "1"
    for start, count in {job[6:10]: 1, job[6:20].upper(): 1, job[6:]: 1, other: 0}.items():
        assert len(ok(student.get(f"/jobs?id={start}"))["results"]) == count
    assert refused(student.get("/jobs?id=xyz"), 400) == [("invalid_value", "id")]


def test_cancel_by_filter_takes_only_ones_own_matches(account, student, member):
    ok(bulk(student, {"name": "a", "labels": {"sweep": "lr"}}, {"name": "b"}), 202)
    ok(bulk(member, {"name": "c", "labels": {"sweep": "lr"}}), 202)
    for query in ("", "?label=", "?everyone=true", "?lable=sweep"):
        refused(student.post(f"/jobs/cancel{query}"), 400)
    assert ok(student.post("/jobs/cancel?label=sweep=lr"), 202) == {"cancelled": 1, "requested": 0}
    assert {name for name, (state, _) in states().items() if state == "cancelled"} == {"a"}


def test_a_secret_is_never_shown_again(account, student, administrator):
    made = student.post("/jobs", JOB.value | SECRET)
    path = f"/jobs/{ok(made, 202)['id']}"
    assert ok(student.get(f"{path}/request"))["secrets"] == ["KEY"]
    shown = [made.text, Visitor(student).open(path).text, AdminBrowser(administrator.user).read(Job.objects.get())]
    shown += [student.get(each).text for each in (path, f"{path}/request", "/events")]
    shown += [student.get("/me/export").getvalue().decode()]
    shown += [student.post("/jobs/check", JOB.value | SECRET).text]
    shown += [
        student.post("/jobs", JOB.value | {"env": {"KEY": each}}).text
        for each in ({"secret": "hush\0"}, {"secert": "hush"})
    ]
    shown += [str(list(model.objects.values())) for model in (Job, Payload, Event)]
    assert not [text for text in shown if "hush" in text]


def test_only_its_owner_resubmits_with_a_secret(account, student, member):
    job = f"/jobs/{ok(student.post('/jobs', JOB.value | SECRET), 202)['id']}"
    ok(student.post(f"{job}/cancel"))
    path = f"{job}/resubmit"
    assert Payload.objects.get(job=ok(student.post(path), 202)["id"]).secrets.keys() == {"KEY"}
    assert refused(member.post(path), 422) == [("secret_required", "env.KEY")]
    assert not Payload.objects.get(job=ok(member.post(path, {"env": {"KEY": None}}), 202)["id"]).secrets


def test_the_mail_at_the_end_goes_without_the_log_if_the_cluster_is_down(account, student):
    job = Job.objects.get(pk=ok(student.post("/jobs", JOB.value | {"notify": ["fail"]}), 202)["id"])
    Mail.objects.all().delete()
    transition(job, Status(State.FAILED, "Too slow.", Reason.TIMEOUT, started_at=job.created_at, scheduler_job_id="1"))
    assert not due_mail()
    add_logs_to_mail(account.site, account.pk)
    assert due_mail().get().body.startswith("Failed (timeout). Too slow.")
