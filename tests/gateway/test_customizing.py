"""The university's own name, colour, time zone and templates, and trying its mail server."""

import re
import socket

import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given
from hypothesis import strategies as st

from accounts.mail.messages import mail_to, render_mail
from accounts.mail.outbox import deliver_mail
from accounts.models import Mail
from gateway import variables
from gateway.api.examples import WINDOW
from gateway.cli.commands import mail
from gateway.portal import branding
from tests.support.people import ok
from tests.support.visitors import Visitor


def test_pages_carry_the_name_logo_colour_and_links(db, client, settings, tmp_path):
    assert client.get("/branding/logo").status_code == client.get("/branding/colours.css").status_code == 404
    (tmp_path / "logo.svg").write_text("<svg/>")
    settings.GATEWAY_NAME, settings.LOGO_FILE, settings.COLOUR = "R&D GPU", str(tmp_path / "logo.svg"), "#7a003f"
    settings.HELP_EMAIL, settings.IMPRINT_URL = "help@example.edu", "https://example.edu/imprint"
    for path in ("/", "/sign-in", "/no-such-page"):
        page = client.get(path).text
        assert "jobgate" not in page
        for part in ("R&amp;D GPU", "/branding/logo", "colours.css", "mailto:help@example.edu", "example.edu/imprint"):
            assert part in page, path
    logo = client.get("/branding/logo")
    assert (logo["Content-Type"], logo.getvalue()) == ("image/svg+xml", b"<svg/>")
    assert "--accent: #7a003f" in client.get("/branding/colours.css").text


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_any_colour_is_made_readable(colour):
    assert branding.contrast((0, 0, 0), (255, 255, 255)) == pytest.approx(21)
    assert branding.contrast(branding.readable(colour, branding.LIGHT_BACKGROUND, branding.BLACK), branding.WHITE) > 4.5
    on_dark = branding.readable(colour, branding.DARK_BACKGROUND, branding.WHITE)
    assert branding.contrast(on_dark, branding.DARK_CARD) > 4.5


def test_pages_and_mail_are_in_the_zone_and_the_api_stays_in_utc(account, student, administrator, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    assert ok(administrator.post("/maintenance-windows", WINDOW.value), 201)["starts_at"] == "2099-01-10T07:00:00Z"
    assert "from 2099-01-10 08:00 to 2099-01-10 12:00 CET" in Mail.objects.last().body
    assert re.search("08:00.*CET", Visitor(student).open("/").text)


def test_a_zone_in_any_case(monkeypatch):
    monkeypatch.setenv("JOBGATE_TIME_ZONE", " europe/berlin")
    assert variables.time_zone("TIME_ZONE") == "Europe/Berlin"
    monkeypatch.setenv("JOBGATE_TIME_ZONE", "Berlin")
    with pytest.raises(ImproperlyConfigured, match="JOBGATE_TIME_ZONE"):
        variables.time_zone("TIME_ZONE")


def test_a_folder_of_templates_overrides_mail_and_pages(smtp, client, settings, tmp_path):
    for folder in ("mail", "portal"):
        (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / "mail/test.txt").write_bytes("\ufeffGrüße von {{ name }}\r\n\r\nHallo.\r\n".encode())
    (tmp_path / "mail/handover_declined.txt").write_text("{% if %}\n\nBroken")
    (tmp_path / "portal/welcome.html").write_text(
        '{% extends "portal/welcome.html" %}{% block title %}Hallo{% endblock %}'
    )
    settings.TEMPLATE_FOLDER = str(tmp_path)
    settings.TEMPLATES = [settings.TEMPLATES[0] | {"DIRS": [tmp_path]}]
    made = render_mail("a@example.edu", "test")
    assert (made.subject, made.body) == ("Grüße von jobgate", "Hallo.\n")
    assert "declines" in render_mail("a@example.edu", "handover_declined").subject
    assert "<title>Hallo" in client.get("/").text
    with pytest.raises(SystemExit, match=r"handover_declined\.txt is not used"):
        mail.test("a@example.edu")


def test_the_mail_test_sends_or_explains(smtp, settings):
    settings.HELP_EMAIL = "help@example.edu"
    mail.test("a@example.edu")
    assert smtp[-1]["Reply-To"] == "help@example.edu"
    for setting, words in {"EMAIL_USE_TLS": "offers no STARTTLS", "EMAIL_USE_SSL": "Port 465 needs"}.items():
        setattr(settings, setting, True)
        with pytest.raises(SystemExit, match=words):
            mail.test("a@example.edu")
        setattr(settings, setting, False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = closed.getsockname()[1]
        mail_to("a@example.edu", "test")
        deliver_mail()
    assert "Nothing listens there" in Mail.objects.get().error
