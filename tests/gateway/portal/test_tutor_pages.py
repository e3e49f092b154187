"""The tutor's link, and the list of their students."""

import pytest
from django.test import Client

from accounts.models import AccountRequest, Event
from gateway.api.examples import APPLICATION
from gateway.portal.views.account_requests import OUTCOMES
from tests.support.people import ok
from tests.support.visitors import Visitor


def state_of(request):
    request.refresh_from_db()
    return request.state


def test_opening_the_link_changes_nothing_and_passes_the_key_to_nobody(link, waiting):
    events = Event.objects.count()
    page = Visitor().open(f"{link}&decision=approve&revision=1")
    assert "Protein folding" in page.text
    assert (state_of(waiting), Event.objects.count()) == ("pending_tutor", events)
    assert page.response["Referrer-Policy"] == "strict-origin"
    assert "no-store" in page.response["Cache-Control"]
    assert not any("key=" in href for href in page.links)


@pytest.mark.parametrize(
    ("decision", "state"), [("approve", "pending_admin"), ("ask", "needs_info"), ("reject", "rejected")]
)
def test_the_link_works_once_without_an_account_or_cookies(link, waiting, decision, state):
    visitor = Visitor()
    form = visitor.open(link).forms["/tutor"] | {"decision": decision, "note": "My word."}
    assert Client(enforce_csrf_checks=True).post("/tutor", form).status_code == 200
    assert (state_of(waiting), waiting.note) == (state, "My word.")
    events = Event.objects.count()
    for page in (visitor.post("/tutor", form | {"decision": "approve"}), visitor.open(link)):
        assert OUTCOMES[decision] in page.text
    assert (state_of(waiting), Event.objects.count()) == (state, events)


def test_declining_needs_a_reason_and_a_tutor_sees_what_they_agreed_to(link, waiting, tutor):
    visitor = Visitor(tutor)
    visitor.open(link)
    assert "Say why" in visitor.send("/tutor", {"decision": "reject"}, 422).notes["note"]
    visitor.send("/tutor", {"decision": "approve"})
    assert f"/requests/{waiting.pk}" in visitor.open("/students").links


def test_a_link_that_is_cut_short_or_outlived_by_an_edit_says_so(link, waiting, asked, student):
    visitor = Visitor()
    assert "Copy all of it" in visitor.open(link[:-3], 403).text
    visitor.open(link)
    ok(student.post(f"{asked}/revise", {"duration_months": 60}))
    assert "was changed" in visitor.send("/tutor", {"decision": "approve"}, 409).text
    assert state_of(waiting) == "pending_tutor"


def test_asking_back_needs_a_question_and_leaves_the_link_usable(link, waiting):
    visitor = Visitor()
    visitor.open(link)
    assert "no question" in visitor.send("/tutor", {"decision": "ask"}, 422).notes["note"]
    visitor.send("/tutor", {"decision": "approve"})
    assert state_of(waiting) == "pending_admin"


def test_a_tutor_who_is_signed_in_decides_on_what_they_have_read(waiting, asked, student, tutor):
    visitor, path = Visitor(tutor), f"/requests/{waiting.pk}"
    visitor.open(path)
    ok(student.post(f"{asked}/revise", {"duration_months": 60}))
    page = visitor.send(f"{path}/decide", {"decision": "approve"}, 422)
    assert "has changed since you read it" in page.text
    assert "60 months" in page.text
    assert "An administrator is next" in visitor.send(f"{path}/decide", {"decision": "approve"}).text


def test_several_are_approved_at_once_except_one_that_has_changed(site, student, tutor, outsider):
    ids = [ok(student.post("/account-requests", APPLICATION.value), 201)["id"] for _ in range(4)]
    ok(student.post(f"/account-requests/{ids[2]}/revise", {"duration_months": 60}))
    seen = [f"{each}/1" for each in ids]
    Visitor(outsider).post("/students/approve", {"chosen": seen})
    page = Visitor(tutor).post("/students/approve", {"chosen": seen[:3], "listed": seen})
    assert "agreed to 2 requests" in page.text
    assert "1 of them changed" in page.text
    states = [AccountRequest.objects.get(pk=each).state for each in ids]
    assert states == ["pending_admin", "pending_admin", "pending_tutor", "pending_tutor"]
    Visitor(tutor).post("/students/approve", {"all": "", "listed": seen[3:]})
    assert AccountRequest.objects.get(pk=ids[3]).state == "pending_admin"
