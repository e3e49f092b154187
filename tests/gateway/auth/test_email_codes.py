import re

import pytest
from django.test import Client

from accounts.auth.rate_limits import Limit, count_attempt
from accounts.models import SignInAttempt, User
from gateway.api.examples import APPLICATION
from jobs.control.blocking import block, unblock
from tests.support.people import ok
from tests.support.signing_in import signed_in_as


@pytest.fixture(autouse=True)
def domains(site):
    listed = '[accounts]\nstudent_domains = ["st.example.edu"]\nemployee_domains = ["example.edu"]'
    site.profile_text = site.profile_text.replace("[accounts]", listed)
    site.save()


def enter(client, code, **fields):
    return client.post("/sign-in/code", {"code": code, **fields})


def test_a_newcomer_of_a_sites_domain_becomes_a_user_only_with_the_code(client, ask):
    code = ask(client, " New@ST.Example.edu ")
    assert (signed_in_as(client), User.objects.count()) == (None, 0)
    assert enter(client, f" {code.lower().replace('-', ' ')}\n", next="/jobs?state=held").url == "/jobs?state=held"
    assert signed_in_as(client) == "new@st.example.edu"
    assert client.post("/sign-out").url == "/sign-in"
    assert (enter(client, code).url, signed_in_as(client)) == ("/sign-in", None)


def test_people_from_elsewhere_get_one_if_they_are_known(site, student, grant_account, administrator, ask):
    site.profile_text = re.sub("members_only.*|employee_domains.*", "", site.profile_text)
    site.save()
    account = grant_account()
    guests = ["member@example.org", "tutor@example.org"]
    assert not any(ask(Client(), email) for email in guests)
    assert administrator.post(f"/accounts/{account.pk}/members", {"email": guests[0]}).status_code < 300
    ok(student.post("/account-requests", APPLICATION.value | {"tutor_email": guests[1]}), 201)
    for email in guests:
        enter(client := Client(), ask(client, email))
        assert ok(client.get("/api/v1/me")).items() >= {"email": email, "employee": False, "member": False}.items()


def test_nothing_tells_who_may_sign_in(student, outsider, administrator, ask, smtp):
    block(user=outsider.user, admin=administrator.user)

    def seen(email):
        client = Client()
        pages = [client.post("/sign-in", {"email": email}, follow=True) for _ in range(6)]
        pages += [enter(client, "BBBB-BBBB") for _ in range(11)]
        texts = [re.sub(r'value="\w{64}"', "", page.text).replace(email, "") for page in pages]
        return [page.status_code for page in pages], texts, sorted(client.cookies)

    allowed = [student.user.email, administrator.user.email, "new@example.edu"]
    first, *others = map(seen, [*allowed, outsider.user.email, "x@example.org", "x@sub.example.edu"])
    assert first[0] == [200] * 5 + [429] + [200] * 10 + [429]
    assert all(other == first for other in others)
    ask(Client(), "x@example.net")
    assert {mail["To"] for mail in smtp} == set(allowed)


def test_a_code_is_for_one_address_one_browser_and_a_quarter_of_an_hour(client, ask, later):
    own = ask(client, "mine@example.edu")
    code = ask(client, "other@example.edu")
    ask(elsewhere := Client(), "other@example.edu")
    assert "wrong" in enter(client, own).text
    assert "wrong" in enter(elsewhere, code).text
    assert ask(client, "other@example.edu") == code
    later(16)
    assert "15 minutes old" in enter(client, code).text
    assert ask(client, "other@example.edu") != code
    assert signed_in_as(client) is signed_in_as(elsewhere) is None


def test_after_ten_guesses_even_the_right_code_is_refused(client, ask):
    code = ask(client, "new@example.edu")
    for _ in range(10):
        enter(client, "BBBB-BBBB")
    assert (enter(client, code).status_code, signed_in_as(client)) == (429, None)


def test_limits_spare_the_rest_of_a_campus_and_end(student, ask, later):
    statuses = [Client().post("/sign-in", {"email": "pest@example.edu"}).status_code for _ in range(7)]
    assert statuses == [302] * 5 + [429] * 2
    assert ask(Client(), "neighbour@example.edu")
    assert ask(Client(REMOTE_ADDR="192.0.2.1"), "pest@example.edu")
    flood = count_attempt(Limit("newcomers from 127.0.0.1", 1000, 60)).get()
    SignInAttempt.objects.bulk_create(SignInAttempt(key=flood.key, expires_at=flood.expires_at) for _ in range(1000))
    assert not ask(Client(), "late@example.edu")
    assert ask(Client(), student.user.email)
    later(61)
    assert ask(Client(), "pest@example.edu")


def test_blocking_ends_sessions_and_codes_for_good(client, student, administrator, ask):
    enter(client, ask(client, student.user.email))
    code = ask(second := Client(), student.user.email)
    idle = Client()
    idle.cookies["sessionid"] = client.cookies["sessionid"].value
    assert signed_in_as(idle) == student.user.email
    block(user=student.user, admin=administrator.user)
    enter(second, code)
    assert signed_in_as(client) is signed_in_as(second) is None
    unblock(user=student.user, admin=administrator.user)
    assert signed_in_as(idle) is None


@pytest.mark.parametrize("email", ["", "nobody", "a@example.edu\r\nBcc: b@example.org", "a\0@example.edu", '"><b>'])
def test_what_is_no_address_is_named_and_stays_text(client, email):
    page = client.post("/sign-in", {"email": email})
    assert (page.status_code, 'role="alert"' in page.text, "<b>" in page.text) == (200, True, False)


@pytest.mark.parametrize("wish", ["https://example.org/", "//example.org", "/\\example.org", "javascript:1", "sign_in"])
def test_nobody_is_led_off_the_gateway(client, ask, wish):
    assert enter(client, ask(client, "new@example.edu"), next=wish).url == "/"
