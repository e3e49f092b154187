"""An account after its approval: members, courses, more time, its end, and its budget."""

from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.grants.grants import change_grant
from accounts.grants.lifecycle import apply_end_dates, resume, suspend
from accounts.models import Account, Mail, User
from accounts.schemas import Terms
from gateway.api.examples import APPLICATION, JOB, MEMBER
from jobs.models import Job
from jobs.states import State, Status
from jobs.transitions import transition
from tests.support.people import Caller, ok, refused

STUDENTS = [f"student{number}@example.edu" for number in range(40)]


def ending_in(account, days):
    """Return the subjects of the mail that follows."""
    Mail.objects.all().delete()
    Account.objects.update(expires_at=timezone.now() + timedelta(days=days))
    apply_end_dates()
    apply_end_dates()
    account.refresh_from_db()
    return [mail.subject.partition(":")[0] for mail in Mail.objects.all()]


def test_a_student_joins_only_with_an_employees_approval(account, student, tutor, outsider):
    members, newcomer = f"/accounts/{account.pk}/members", {"email": "outsider@example.edu"}
    request = ok(student.post(members, newcomer), 202)
    assert ok(student.post(members, newcomer), 202)["id"] == request["id"]
    refused(student.post(f"/account-requests/{request['id']}/approve"), 403)
    refused(outsider.get(f"/accounts/{account.pk}"), 404)
    assert ok(tutor.post(f"/account-requests/{request['id']}/approve"))["state"] == "approved"
    assert [member["email"] for member in ok(outsider.get(members))["results"]] == ["outsider@example.edu"]
    assert refused(outsider.post(members, MEMBER.value), 403) == [("not_allowed", None)]
    ok(student.post(members, {"email": "tutor@example.edu"}), 201)


def test_a_member_changes_only_their_own_jobs(account, job, student, member):
    own = "/jobs/" + ok(member.post("/jobs", JOB.value), 202)["id"]
    ok(member.get(job))
    for verb in ("cancel", "hold", "release"):
        assert refused(member.post(f"{job}/{verb}"), 403) == [("not_allowed", None)]
    assert member.post(f"{own}/hold").status_code < 300
    assert member.call("DELETE", f"/accounts/{account.pk}/members/member@example.edu").status_code == 204
    refused(member.get(job), 404)
    assert refused(member.post("/jobs", JOB.value), 422) == [("account_required", "account")]
    assert student.post(f"{own}/cancel").json()["state"] == "cancelled"


@pytest.mark.parametrize(
    "pasted",
    [
        "\n".join(STUDENTS),
        ", ".join(STUDENTS + STUDENTS[:3]).upper(),
        "\ufeffName\tE-Mail\r\n" + "".join(f"Example, A.\t{address} \r\n\r\n" for address in STUDENTS),
        "; ".join(f'"Example, A." <{address}>' for address in STUDENTS),
    ],
    ids=["lines", "commas", "spreadsheet", "mail header"],
)
def test_a_course_is_one_request(site, tutor, administrator, pasted):
    request = ok(tutor.post("/account-requests", APPLICATION.value | {"students": pasted}), 201)
    assert (request["kind"], request["state"], request["students"]) == ("course", "pending_admin", STUDENTS)
    teachers = ok(administrator.post(f"/account-requests/{request['id']}/approve"))["account"]
    accounts = Account.objects.filter(course=teachers)
    assert sorted(account.owner.email for account in accounts) == sorted(STUDENTS)
    assert {account.grant.max_gpus_in_use for account in accounts} == {1}
    assert len(ok(Caller(User.objects.get(email=STUDENTS[0])).get("/accounts"))["results"]) == 1
    assert Mail.objects.filter(to__in=STUDENTS).count() == 40


def test_a_course_needs_an_employee_and_an_address_on_each_line(site, student, tutor):
    course = APPLICATION.value | {"students": STUDENTS}
    assert refused(student.post("/account-requests", course), 422) == [("not_allowed", "students")]
    answer = tutor.post("/account-requests", course | {"students": "a@example.edu\nb at example.edu"})
    assert "Line 2" in ok(answer, 400)["errors"][0]["detail"]


def test_notices_come_once_and_results_stay_readable_after_the_end(account, job, student):
    assert [ending_in(account, days) for days in (31, 29, 20, 6, 1)] == [
        [],
        ["Ends within 30 days"],
        [],
        ["Ends within 7 days"],
        [],
    ]
    assert (ending_in(account, -1), account.state) == (["Ended"], "expired")
    assert refused(student.post("/jobs", JOB.value), 422) == [("account_expired", "account")]
    assert student.get(f"{job}/logs").status_code == 200
    assert (ending_in(account, -31), account.state) == (["Closed", "Files to remove on demo"], "closed")
    assert refused(student.get(f"{job}/logs"), 409) == [("account_closed", None)]


def test_more_time_revives_an_expired_account(account, student, tutor, administrator):
    ending_in(account, -5)
    assert refused(student.post(f"/accounts/{account.pk}/extend", {}), 400) == [("missing_field", "duration_months")]
    larger = [{"gpus": 2, "memory": "128G", "disk": "1T"}]
    asked = ok(student.post(f"/accounts/{account.pk}/extend", {"duration_months": 3, "job_classes": larger}), 201)
    two_gpus = JOB.value | {"resources": {"gpus": 2}}
    for decider in (tutor, administrator):
        refused(student.post("/jobs", two_gpus), 422)
        ok(decider.post(f"/account-requests/{asked['id']}/approve"))
    ok(student.post("/jobs", two_gpus), 202)
    account.refresh_from_db()
    assert 88 <= (account.expires_at - timezone.now()).days <= 92
    assert ending_in(account, 29) == ["Ends within 30 days"]


def test_expiry_and_more_time_do_not_lift_a_suspension(account, student, administrator):
    def expire_and_extend():
        ending_in(account, -1)
        assert account.state == "expired"
        change_grant(account=account, admin=administrator.user, terms=Terms(), months=1)

    suspend(account=account, admin=administrator.user)
    expire_and_extend()
    assert refused(student.post("/jobs", JOB.value), 422) == [("account_suspended", "account")]
    resume(account=account, admin=administrator.user)
    expire_and_extend()
    ok(student.post("/jobs", JOB.value), 202)


def test_a_budget_counts_waiting_jobs_and_then_what_they_used(grant_account, student):
    account = grant_account(gpu_hours=3)

    def send(walltime, **fields):
        return student.post("/jobs", JOB.value | {"resources": {"gpus": 1, "walltime": walltime}, **fields})

    over = [("budget_exceeded", "resources.walltime")]
    assert refused(send("1h", array="1-4"), 422) == over
    first = Job.objects.get(pk=ok(send("2h"), 202)["id"])
    assert refused(send("61m"), 422) == over
    now = timezone.now()
    transition(first, Status(State.COMPLETED, "It completed.", started_at=now - timedelta(minutes=30), ended_at=now))
    ok(send("150m"), 202)
    assert refused(send("1m"), 422) == over
    usage = ok(student.get(f"/accounts/{account.pk}/usage"))
    assert [usage[f"gpu_hours_{part}"] for part in ("used", "reserved", "budget")] == [0.5, 2.5, 3]
