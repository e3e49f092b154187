from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import Account, AccountRequest, Event, User
from accounts.users.users import add_user
from gateway.api.examples import APPLICATION, SMALLER
from tests.support.people import Caller, ok, refused

ASKED = APPLICATION.value


def kinds(subject):
    return [(event.kind, str(event.actor)) for event in Event.objects.filter(subject=subject).order_by("pk")]


def test_the_tutor_and_then_an_administrator_approve(asked, student, tutor, administrator):
    assert ok(student.get(asked)).items() >= {"state": "pending_tutor", "account": None}.items()
    assert ok(tutor.post(f"{asked}/approve"))["state"] == "pending_admin"
    request = ok(administrator.post(f"{asked}/approve"))
    assert request["state"] == "approved"

    account = ok(student.get(f"/accounts/{request['account']}"))
    assert (account["state"], account["owner"]) == ("provisioning", "student@example.edu")
    assert account["grant"]["job_classes"][0].items() >= ASKED["job_classes"][0].items()
    assert timedelta(days=180) < Account.objects.get().expires_at - timezone.now() < timedelta(days=185)
    assert kinds(request["id"]) == [
        ("account_request.created", "student@example.edu"),
        ("account_request.tutor_approved", "tutor@example.edu"),
        ("account_request.approved", "admin@example.edu"),
    ]
    assert kinds(account["id"]) == [("account.created", "admin@example.edu")]


def test_an_administrator_may_grant_less_and_a_tutor_may_not(asked, student, tutor, administrator):
    assert refused(tutor.post(f"{asked}/approve", SMALLER.value), 403) == [("not_allowed", "duration_months")]
    ok(tutor.post(f"{asked}/approve"))
    account = ok(administrator.post(f"{asked}/approve", SMALLER.value | {"max_gpus_in_use": 2}))["account"]
    grant = ok(student.get(f"/accounts/{account}"))["grant"]
    assert (grant["job_classes"][0]["memory"], grant["max_gpus_in_use"]) == ("32G", 2)


def test_nobody_takes_a_step_out_of_turn(asked, student, tutor, administrator):
    assert refused(student.post(f"{asked}/approve"), 403) == [("not_allowed", None)]
    assert refused(administrator.post(f"{asked}/approve"), 409) == [("wrong_state", None)]
    assert refused(tutor.post(f"{asked}/withdraw"), 403) == [("not_allowed", None)]
    ok(tutor.post(f"{asked}/approve"))
    assert refused(tutor.post(f"{asked}/approve"), 409) == [("wrong_state", None)]
    assert refused(student.post(f"{asked}/approve"), 403) == [("not_allowed", None)]
    ok(administrator.post(f"{asked}/approve"))
    for caller, step in ((administrator, "approve"), (administrator, "reject"), (student, "withdraw")):
        assert refused(caller.post(f"{asked}/{step}"), 409) == [("wrong_state", None)]
    assert Account.objects.count() == 1


@pytest.mark.parametrize(
    ("who", "step", "state"),
    [("tutor", "reject", "rejected"), ("administrator", "reject", "rejected"), ("student", "withdraw", "withdrawn")],
)
def test_a_request_can_end_without_an_account(request, asked, tutor, who, step, state):
    ended = ok(request.getfixturevalue(who).post(f"{asked}/{step}", {"note": "Next term."}))
    assert (ended["state"], ended["note"]) == (state, "Next term.")
    assert kinds(ended["id"])[-1][0] == f"account_request.{state}"
    assert refused(tutor.post(f"{asked}/approve"), 409) == [("wrong_state", None)]


def test_an_employee_needs_no_tutor(site, tutor):
    assert ok(tutor.post("/account-requests", ASKED | {"tutor_email": ""}), 201)["state"] == "pending_admin"


def test_the_profiles_domains_say_who_is_an_employee(site, student):
    domains = '[accounts]\nemployee_domains = ["staff.example.edu"]\nstudent_domains = ["st.staff.example.edu"]'
    site.profile_text = site.profile_text.replace("[accounts]", domains)
    site.save()
    peer = student.post("/account-requests", ASKED | {"tutor_email": "peer@st.staff.example.edu"})
    assert refused(peer, 422) == [("tutor_not_employee", "tutor_email")]
    request = ok(student.post("/account-requests", ASKED | {"tutor_email": " Prof@Staff.Example.EDU "}), 201)
    professor = Caller(add_user(email="prof@staff.example.edu"))
    assert ok(professor.post(f"/account-requests/{request['id']}/approve"))["state"] == "pending_admin"


def test_a_tutor_who_turns_out_to_be_no_employee_cannot_approve(site, student):
    request = ok(student.post("/account-requests", ASKED | {"tutor_email": "friend@example.edu"}), 201)
    friend = Caller(add_user(email="friend@example.edu"))
    assert refused(friend.post(f"/account-requests/{request['id']}/approve"), 403) == [("tutor_not_employee", None)]


def test_members_only(site, tutor):
    guest = Caller(User.objects.create(email="guest@example.org"))
    assert refused(guest.post("/account-requests", ASKED), 422) == [("members_only", "site")]


@pytest.mark.parametrize(
    ("change", "status", "errors"),
    [
        ({"tutor_email": None}, 422, [("tutor_required", "tutor_email")]),
        ({"tutor_email": "STUDENT@example.edu"}, 422, [("tutor_is_applicant", "tutor_email")]),
        ({"tutor_email": "outsider@example.edu"}, 422, [("tutor_not_employee", "tutor_email")]),
        ({"tutor_email": "a@b.edu\nBcc: c@d.edu"}, 400, [("invalid_value", "tutor_email")]),
        ({"site": "demos"}, 422, [("unknown_site", "site")]),
        ({"project": "a\0b"}, 400, [("invalid_value", "project")]),
        (
            {"duration_months": 0, "job_classes": []},
            400,
            [("invalid_value", "duration_months"), ("invalid_value", "job_classes")],
        ),
        ({"employee": True}, 400, [("unknown_field", "employee")]),
        (
            {"personal_data": True, "job_classes": [{"gpus": 1, "gpu_memory": "80G", "memory": "8G", "disk": "1G"}]},
            422,
            [("personal_data_forbidden", "personal_data"), ("no_matching_gpu", "job_classes.0.gpu_memory")],
        ),
    ],
)
def test_a_bad_request_names_each_fault_and_stores_nothing(site, student, tutor, outsider, change, status, errors):
    assert refused(student.post("/account-requests", ASKED | change), status) == errors
    assert not AccountRequest.objects.exists()
