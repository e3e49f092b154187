"""A token, or a webhook, has an administrator's rights only if it was given them."""

import pytest
from django.test import Client
from typer.testing import CliRunner

from accounts.events.sequence import number_events
from accounts.models import Delivery, User
from gateway.cli.commands import tokens
from tests.support.admin_pages import AdminBrowser
from tests.support.people import Caller, ok, refused
from tests.support.visitors import Visitor


def post_in_session(user, **spec):
    (browser := Client()).force_login(user)
    return browser.post("/api/v1/tokens", {"name": "mine", **spec}, "application/json")


def made(reply):
    return Caller(token=ok(reply, 201)["token"])


def has_rights(caller):
    """All routes must agree. The student's account and events are there to be seen."""
    answers = {
        ok(caller.get("/me"))["admin"],
        bool(ok(caller.get("/accounts"))["results"]),
        bool(ok(caller.get("/account-requests"))["results"]),
        bool(ok(caller.get("/events?kind=account.active"))["results"]),
        Client().get("/metrics", headers={"authorization": f"Bearer {caller.token}"}).status_code == 200,
    }
    assert len(answers) == 1
    return answers.pop()


@pytest.fixture
def plain(administrator):
    return made(administrator.post("/tokens", {"name": "plain"}))


def test_a_token_has_the_rights_only_if_a_session_asked_for_them(job, administrator, plain):
    assert not has_rights(plain)
    assert ok(plain.get("/jobs"))["results"] == []
    refused(plain.post(f"{job}/cancel"), 404)
    assert not has_rights(made(post_in_session(administrator.user)))
    assert has_rights(made(post_in_session(administrator.user, admin=True)))
    listed = [(each["name"], each["admin"]) for each in ok(plain.get("/tokens"))["results"]]
    assert sorted(listed) == [("mine", False), ("mine", True), ("plain", False), ("tests", True)]


def test_nobody_else_can_ask_for_them(account, student, administrator, plain):
    for caller in (plain, administrator, student):
        assert refused(caller.post("/tokens", {"name": "more", "admin": True}), 403) == [("not_allowed", "admin")]
    assert refused(post_in_session(student.user, admin=True), 403) == [("not_allowed", "admin")]
    User.objects.update(is_staff=True)
    reply = post_in_session(student.user, admin=True, account=str(account.pk))
    assert refused(reply, 422) == [("conflicting_options", "admin")]


def test_the_command_gives_them_to_an_administrator(account, administrator, outsider):
    def add(*args):
        return Caller(token=CliRunner().invoke(tokens.app, ["add", *args]).stdout.strip())

    assert has_rights(add("admin@example.edu"))
    assert not has_rights(add("admin@example.edu", "--no-admin"))
    earlier = add("outsider@example.edu")
    User.objects.update(is_staff=True)
    assert not has_rights(earlier)


def test_the_portal_offers_them_to_administrators(account, administrator, student):
    def make(visitor, **values):
        [secret] = [word for word in visitor.send("/tokens", values, 201).text.split() if word.startswith("jg_")]
        return Caller(token=secret)

    assert "rights as an administrator" not in Visitor(student).open("/tokens").text
    assert "rights as an administrator" in (visitor := Visitor(administrator)).open("/tokens").text
    assert not has_rights(make(visitor, name="plain"))
    assert has_rights(make(visitor, name="strong", admin="on"))


def test_rights_that_were_taken_away_do_not_come_back(account, administrator, outsider):
    desk, person = AdminBrowser(administrator.user), outsider.user
    desk.take("change", person, is_staff="on", all_sites="on")
    strong = made(post_in_session(person, admin=True))
    ok(strong.post("/webhooks", {"url": "https://hooks.example.edu/"}), 201)
    assert (has_rights(outsider), has_rights(strong)) == (False, True)
    desk.take("change", person, is_staff=[])
    desk.take("change", person, is_staff="on", all_sites="on")
    assert not has_rights(strong)
    assert [each["admin"] for each in ok(strong.get("/webhooks"))["results"]] == [False]


def test_a_webhook_gets_no_more_than_its_maker_could_read(administrator, plain, grant_account):
    own, sites = (
        ok(caller.post("/webhooks", {"url": f"https://{name}.example.edu/", "kinds": ["account.active"]}), 201)
        for name, caller in (("own", plain), ("sites", administrator))
    )
    grant_account()
    number_events()
    assert [str(each.webhook_id) for each in Delivery.objects.all()] == [sites["id"]]
    assert [each["id"] for each in ok(plain.get("/webhooks"))["results"]] == [own["id"]]
    refused(plain.get(f"/webhooks/{sites['id']}/deliveries"), 404)
    refused(plain.call("DELETE", f"/webhooks/{sites['id']}"), 404)
    assert b"sites.example.edu" not in plain.get("/me/export").getvalue()
    assert b"sites.example.edu" in administrator.get("/me/export").getvalue()
