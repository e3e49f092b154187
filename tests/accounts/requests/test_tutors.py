"""The tutor's link, questions and reminders."""

import re
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AccountRequest, Event, Mail, User
from accounts.requests import review
from accounts.requests.transitions import remind_tutors
from accounts.requests.tutor_links import LIFETIME, request_of_link
from accounts.schemas import Approval
from core.errors import Refusal
from gateway.api.examples import APPLICATION
from tests.support.people import ok, refused


def keys():
    return [re.search(r"key=(\S+)", mail.body)[1] for mail in Mail.objects.filter(body__contains="key=").order_by("pk")]


def agree(key):
    review.approve(request=request_of_link(key), actor=None, approval=Approval())


def why_not(key):
    with pytest.raises(Refusal) as refusal:
        agree(key)
    return refusal.value.problems[0].code


def test_a_link_works_once_and_needs_no_account(site, student):
    ok(student.post("/account-requests", APPLICATION.value), 201)
    [key] = keys()
    agree(key)
    assert AccountRequest.objects.get().state == "pending_admin"
    assert Event.objects.last().data["by_link"] == "tutor@example.edu"
    assert not User.objects.filter(email="tutor@example.edu").exists()
    assert why_not(key) == "link_expired"


@pytest.mark.parametrize(("verb", "body"), [("withdraw", None), ("revise", {"description": "Something else."})])
def test_a_link_ends_with_an_edit_or_a_withdrawal(asked, student, verb, body):
    ok(student.post(f"{asked}/{verb}", body))
    assert why_not(keys()[0]) == "link_expired"


def test_an_edit_between_opening_and_agreeing_is_not_agreed_to(asked, student):
    opened = request_of_link(keys()[0])
    ok(student.post(f"{asked}/revise", {"duration_months": 24}))
    with pytest.raises(Refusal, match="changed since"):
        review.approve(request=opened, actor=None, approval=Approval())


def test_an_old_or_damaged_link(asked, monkeypatch):
    [key] = keys()
    assert {why_not(key[:-1]), why_not("x" + key), why_not("")} == {"link_invalid"}
    later = time.time() + LIFETIME.total_seconds() + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert why_not(key) == "link_expired"


def test_one_reminder(asked):
    remind_tutors()
    assert len(keys()) == 1
    AccountRequest.objects.update(remind_at=timezone.now() - timedelta(seconds=1))
    remind_tutors()
    remind_tutors()
    assert len(keys()) == 2
    agree(keys()[1])


def test_a_question_goes_back_to_whoever_asked_it(asked, student, tutor, administrator):
    assert refused(tutor.post(f"{asked}/ask"), 400) == [("missing_field", "note")]
    assert ok(tutor.post(f"{asked}/ask", {"note": "Which data?"}))["state"] == "needs_info"
    assert ok(student.post(f"{asked}/revise", {"note": "Public ones."}))["state"] == "pending_tutor"
    ok(tutor.post(f"{asked}/approve"))
    ok(administrator.post(f"{asked}/ask", {"note": "Why so much disk?"}))
    assert ok(student.post(f"{asked}/revise", {"note": "Checkpoints."}))["state"] == "pending_admin"


def test_asking_for_something_else_needs_the_tutor_again(asked, student, tutor):
    ok(tutor.post(f"{asked}/approve"))
    assert ok(student.post(f"{asked}/revise", {"duration_months": 24}))["state"] == "pending_tutor"


def test_the_accepted_terms_are_kept(site, student, tutor):
    site.profile_text = site.profile_text.replace("[accounts]", '[accounts]\nterms_version = "2026"')
    site.save()
    old = APPLICATION.value | {"terms_version": "2025"}
    assert refused(student.post("/account-requests", old), 422) == [("terms_changed", "terms_version")]
    assert ok(student.post("/account-requests", APPLICATION.value), 201)["terms_version"] == "2026"
