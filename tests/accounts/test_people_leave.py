"""Handing accounts over, and blocking or erasing someone on whom others depend."""

import re

import pytest
from django.test import Client

from accounts.models import Account, AccountRequest, Handover, Mail, User
from gateway.api.examples import APPLICATION, MORE_TIME
from tests.support.admin_pages import AdminBrowser
from tests.support.people import Caller, ok, refused

NEW = "new.tutor@example.edu"


def decide(email, decision):
    (key,) = re.findall(r"/handover\?key=(\S+)", Mail.objects.filter(to=email, body__contains="/handover").last().body)
    assert Client().get("/handover", {"key": key}).status_code == 200
    return Client(enforce_csrf_checks=True).post("/handover", {"key": key, "decision": decision})


def ask(administrator, role, email, *accounts):
    return administrator.post("/handovers", {"accounts": [str(it.pk) for it in accounts], "role": role, "email": email})


def test_a_new_tutor_agrees_once_for_many_accounts_and_gets_their_open_requests(grant_account, student, administrator):
    accounts = [grant_account(), grant_account()]
    extension = ok(student.post(f"/accounts/{accounts[0].pk}/extend", MORE_TIME.value), 201)["id"]
    assert "Asked by mail" in AdminBrowser(administrator.user).take("change_tutor", accounts, email=NEW)
    assert (Mail.objects.filter(to=NEW).count(), accounts[0].tutor_email) == (1, "tutor@example.edu")
    for _ in range(2):
        assert "You have agreed" in decide(NEW, "accept").text
    assert len(ok(administrator.get(f"/accounts?tutor={NEW}"))["results"]) == 2
    successor = Caller(User.objects.get(email=NEW))
    assert ok(successor.post(f"/account-requests/{extension}/approve"))["state"] == "pending_admin"


@pytest.mark.parametrize("ending", ["declined", "withdrawn", "replaced"])
def test_without_consent_nothing_changes(account, administrator, ending):
    handover = ok(ask(administrator, "tutor", NEW, account), 201)
    if ending == "declined":
        decide(NEW, "decline")
        assert Mail.objects.filter(to=administrator.user.email, subject__contains="declines").exists()
    elif ending == "withdrawn":
        ok(administrator.post(f"/handovers/{handover['id']}/withdraw"))
    else:
        ok(ask(administrator, "tutor", "third@example.edu", account), 201)
    assert "You have agreed" not in decide(NEW, "accept").text
    assert Account.objects.get().tutor_email == "tutor@example.edu"
    assert Client().get("/handover?key=forged").status_code == 403


def test_a_new_owner_takes_the_account_and_the_old_one_loses_it(account, job, student, member, administrator):
    ok(ask(administrator, "owner", member.user.email, account), 201)
    decide(member.user.email, "accept")
    assert ok(member.get(f"/accounts/{account.pk}"))["owner"] == member.user.email
    assert (student.get(f"/accounts/{account.pk}").status_code, account.memberships.count()) == (404, 0)
    assert [ok(who.get(job))["owner"] for who in (student, member)] == [student.user.email] * 2


def test_a_courses_students_follow_its_new_teacher(site, tutor, administrator):
    asked = ok(tutor.post("/account-requests", APPLICATION.value | {"students": ["one@example.edu"]}), 201)["id"]
    course = Account.objects.get(pk=ok(administrator.post(f"/account-requests/{asked}/approve"))["account"])
    assert "not known as an employee" in ask(administrator, "owner", NEW, course).text
    ok(administrator.post("/users", {"email": NEW, "employee": True}), 201)
    ok(ask(administrator, "owner", NEW, course), 201)
    decide(NEW, "accept")
    assert course.students.get().tutor_email == NEW


def test_who_cannot_take_over(account, outsider, administrator):
    assert "is not an employee" in ask(administrator, "tutor", outsider.user.email, account).text
    Account.objects.update(is_personal=True)
    assert "own Unix account" in ask(administrator, "owner", outsider.user.email, account).text
    assert not Handover.objects.exists()


@pytest.mark.parametrize("step", ["block", "erase"])
def test_a_tutor_who_goes_strands_nobody(grant_account, asked, student, tutor, administrator, step):
    first, second = grant_account(), grant_account()
    before = ok(student.post(f"/accounts/{first.pk}/extend", MORE_TIME.value), 201)["id"]
    path = f"/users/{tutor.user.pk}"
    assert refused(administrator.post(f"{path}/{step}"), 409) == [("has_dependants", None)] * 4
    assert [each["account"] for each in ok(administrator.get(f"{path}/dependants"))][:2] == [
        str(first.pk),
        str(second.pk),
    ]
    assert "has them as the tutor" in AdminBrowser(administrator.user).read(tutor.user)
    assert ok(administrator.post(f"{path}/{step}", {"despite_dependants": True}))["active"] is False

    Mail.objects.all().delete()
    after = ok(student.post(f"/accounts/{second.pk}/extend", MORE_TIME.value), 201)["id"]
    assert [mail.to for mail in Mail.objects.all()] == [administrator.user.email]
    for extension in (before, after):
        assert ok(administrator.post(f"/account-requests/{extension}/approve"))["state"] == "approved"
    assert ok(student.get(asked))["state"] == AccountRequest.State.NEEDS_INFO
    assert refused(student.post(f"{asked}/revise", {"note": "Go on."}), 422) == [("tutor_required", "tutor_email")]
    assert ok(student.post(f"{asked}/revise", {"tutor_email": NEW}))["state"] == "pending_tutor"
