import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from typer.testing import CliRunner

from accounts.auth.passwords import set_password
from accounts.models import Mail, SecondFactor, User
from gateway import startup
from gateway.cli.commands import keys, users
from jobs.control.blocking import block
from tests.support.signing_in import PASSWORD, app_code, signed_in_as

DOORS = ["/admin/login/", "/sign-in/password"]


def knock(client, email="admin@example.edu", password=PASSWORD, door=DOORS[0], **fields):
    return client.post(door, {"username": email, "password": password, **fields})


def give(client, code):
    return client.post("/sign-in/second-factor", {"code": code})


def is_in(client):
    answers = client.get("/admin/").status_code, client.get("/api/v1/me").status_code
    assert answers in ((200, 200), (302, 401))
    return answers[0] == 200


def command(*args, input=None):
    return CliRunner().invoke(users.app, args, input=input)


@pytest.mark.parametrize("door", DOORS)
def test_a_password_alone_opens_nothing_until_a_factor_is_set_up(client, admin, door):
    page = client.get(knock(client, " Admin@Example.edu", door=door, next="/admin/jobs/job/").url)
    assert "no-store" in page["Cache-Control"]
    assert "wrong" in give(client, app_code(page.context["secret"], 5)).text
    assert (is_in(client), SecondFactor.objects.count()) == (False, 0)
    page = give(client, app_code(page.context["secret"]))
    assert (len(set(page.context["codes"])), page.context["destination"]) == (10, "/admin/jobs/job/")
    assert is_in(client)
    assert client.session.get_expiry_age() == 12 * 3600
    assert Mail.objects.get().subject == "A second factor was set up for you"


def test_each_code_works_once(enrolled):
    key, recovery = enrolled
    digits = app_code(key, 1)
    for code in (f"{digits[:3]} {digits[3:]}", recovery[3].lower()):
        for works in (True, False):
            page = (client := Client()).get(knock(client).url)
            assert "secret" not in page.context
            give(client, code)
            assert is_in(client) == works
    assert Mail.objects.filter(subject__endswith="leaves 9").exists()


def test_the_apps_key_is_never_stored_in_the_clear(client, admin):
    key = client.get(knock(client).url).context["secret"].replace(" ", "")
    assert key not in str([session.get_decoded() for session in Session.objects.all()])
    give(client, app_code(key))
    assert key not in SecondFactor.objects.get().secret


def test_after_a_rotation_the_old_secret_key_is_not_needed(client, enrolled, settings):
    assert CliRunner().invoke(keys.app).exit_code == 0
    (settings.HOME / "secret_key").write_text(str(settings.SECRET_KEY))
    knock(client)
    give(client, app_code(enrolled[0], 1))
    assert is_in(client)


@pytest.mark.django_db(transaction=True)
def test_a_secret_key_from_the_environment_is_needed_for_one_more_start(client, enrolled, settings):
    settings.KEY_IS_IN_FILE, settings.OLD_SECRET_KEYS, settings.SECRET_KEY = False, str(settings.SECRET_KEY), "new"
    startup.migrate()
    settings.OLD_SECRET_KEYS = ""
    knock(client)
    give(client, app_code(enrolled[0], 1))
    assert is_in(client)


def test_a_recovery_code_works_when_the_secret_key_is_lost(client, enrolled, settings):
    (settings.HOME / "secret_key").unlink()
    knock(client)
    assert "Enter a recovery code" in give(client, app_code(enrolled[0], 1)).text
    give(client, enrolled[1][0])
    assert is_in(client)


def test_a_second_enrolment_does_not_replace_the_first(admin):
    first, second = Client(), Client()
    secrets = [client.get(knock(client).url).context["secret"] for client in (first, second)]
    give(first, app_code(secrets[0]))
    assert "already" in give(second, app_code(secrets[1])).text
    assert (is_in(first), is_in(second)) == (True, False)


def test_guessing_the_factor_is_limited_across_sessions_and_networks(enrolled, later):
    def tried(code, number=0):
        knock(client := Client(REMOTE_ADDR=f"192.0.2.{number}"))
        return give(client, code).status_code

    assert [tried("wrong", number) for number in range(6)] == [200] * 5 + [429]
    assert tried(enrolled[1][0]) == 429
    later(6)
    assert tried(enrolled[1][0]) == 302


@pytest.mark.parametrize("change", ["time", "password", "block"])
def test_a_half_done_sign_in_ends(client, enrolled, admin, later, change):
    knock(client)
    if change == "time":
        later(11)
    elif change == "password":
        set_password(user=admin, password=PASSWORD + "2")
    else:
        block(user=admin, admin=User.objects.create(email="other@example.edu", is_staff=True))
    assert (give(client, enrolled[1][0]).url, is_in(client)) == ("/sign-in", False)


def test_a_mailed_code_cannot_set_a_factor_up(client, admin, ask):
    page = client.post("/sign-in/code", {"code": ask(client, admin.email)})
    assert "alone does not sign an administrator in" in page.text
    assert (client.get("/sign-in/second-factor").url, is_in(client)) == ("/sign-in", False)


def test_a_mailed_code_and_the_factor_do(client, enrolled, admin, ask):
    client.post("/sign-in/code", {"code": ask(client, admin.email)})
    assert not is_in(client)
    give(client, enrolled[1][0])
    assert is_in(client)


def test_a_session_from_before_does_not_become_an_administrators(client, student):
    set_password(user=student.user, password=PASSWORD)
    assert "is wrong" in knock(client, student.user.email).text
    knock(client, student.user.email, door=DOORS[1])
    assert signed_in_as(client) == student.user.email
    User.objects.update(is_staff=True)
    assert not is_in(client)


def test_wrong_passwords_look_alike_and_lock_one_address_on_one_network(admin, student, outsider, later):
    block(user=outsider.user, admin=admin)

    def seen(email):
        pages = [knock(Client(), email, "wrong") for _ in range(11)]
        return [(page.status_code, re.sub(r'value="[^"]*"', "", page.text)) for page in pages]

    first, *others = map(seen, [admin.email, student.user.email, outsider.user.email, "nobody@example.edu"])
    assert [status for status, _ in first] == [200] * 10 + [429]
    assert all(other == first for other in others)
    assert knock(Client(), door=DOORS[1]).status_code == 429
    assert all(knock(Client(REMOTE_ADDR="192.0.2.1")).status_code == 302 for _ in range(11))
    later(16)
    assert knock(Client()).status_code == 302


def test_resetting_ends_sessions_and_takes_the_password_too(client, enrolled):
    knock(client)
    give(client, enrolled[1][0])
    assert is_in(client)
    assert command("reset", "Admin@example.edu").exit_code == 0
    assert (is_in(client), knock(client).status_code) == (False, 200)
    assert "too short" in str(command("password", "admin@example.edu", input="short\n").exception)
    assert command("password", "admin@example.edu", input=" with spaces too \r\n").exit_code == 0
    assert client.get(knock(client, password=" with spaces too ").url).context["secret"] != enrolled[0]


def test_an_administrator_of_one_site_is_added_by_command(site):
    assert "no site 'nowhere'" in str(command("add", "a@example.edu", "--admin", "--site", "nowhere").exception)
    assert "--admin" in str(command("add", "a@example.edu", "--site", "demo").exception)
    assert command("add", "a@example.edu", "--admin", "--site", "Demo").exit_code == 0
    assert (User.objects.get().site_ids, User.objects.get().administers_all) == ([site.pk], False)
