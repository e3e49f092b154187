import time
from datetime import timedelta

import pytest
from django.db.models import F

from accounts.auth.passwords import set_password
from accounts.mail.outbox import deliver_mail
from accounts.models import SignInAttempt
from tests.support.signing_in import PASSWORD, app_code


@pytest.fixture
def ask(smtp):
    """Ask for a code, and return the one that arrives, if any."""

    def ask(client, email, **fields):
        smtp.clear()
        assert client.post("/sign-in", {"email": email, **fields}).status_code == 302
        deliver_mail()
        return next(iter(smtp.codes_for(email.strip().lower())), None)

    return ask


@pytest.fixture
def later(monkeypatch):
    """Let minutes pass, for codes and for limits."""

    def later(minutes):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 60 * minutes)
        SignInAttempt.objects.update(expires_at=F("expires_at") - timedelta(minutes=minutes))

    return later


@pytest.fixture
def admin(administrator):
    set_password(user=administrator.user, password=PASSWORD)
    return administrator.user


@pytest.fixture
def enrolled(admin, client):
    """The administrator's key and recovery codes. Nobody is signed in."""
    page = client.post("/admin/login/", {"username": admin.email, "password": PASSWORD}, follow=True)
    key = page.context["secret"]
    codes = client.post("/sign-in/second-factor", {"code": app_code(key)}).context["codes"]
    client.post("/sign-out")
    return key, codes
