"""Fixtures for tests within this process: a site that nothing connects to, and a fixed cast of people."""

import json
import re
from importlib.resources import files

import pytest
from django.test import Client

from accounts.grants.lifecycle import transition_account
from accounts.models import Account
from accounts.users.tokens import TokenSpec, add_token
from accounts.users.users import add_user
from gateway.api.examples import APPLICATION, JOB
from sites.models import Site


class Caller:
    def __init__(self, user=None, token=None):
        self.user = user
        self.token = token or (user and add_token(user=user, spec=TokenSpec(name="tests", admin=user.is_staff))[1])

    def call(self, method, path, body=None, content_type="application/json", **headers):
        """A body of bytes is sent as it is."""
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        if self.token:
            headers["authorization"] = f"Bearer {self.token}"
        return Client().generic(method, f"/api/v1{path}", data, content_type, headers=headers)

    def get(self, path, **headers):
        return self.call("GET", path, **headers)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json()


def refused(response, status):
    """Check the form of the problem details, and return each error's code and field."""
    body = ok(response, status)
    assert response["Content-Type"] == "application/problem+json"
    assert body["status"] == status
    assert body["errors"]
    assert all(error["detail"] and error["fix"] for error in body["errors"])
    return [(error["code"], error["field"]) for error in body["errors"]]


def activated(account):
    """No cluster is involved, so its folder is only a name."""
    fields = {"unix_user": account.site.user, "folder": f"/home/svc/{account.pk}"}
    assert transition_account(account, [Account.State.PROVISIONING], Account.State.ACTIVE, fields=fields)
    return account


@pytest.fixture
def site(db, tmp_path):
    profile = files("gateway.demo").joinpath("profile.toml").read_text()
    profile = re.sub(r"\w+_domains = .*\n", "", profile)  # so that only an administrator makes someone a member
    missing = str(tmp_path / "missing")
    return Site.objects.create(
        name="demo",
        profile_text=profile,
        hosts=["127.0.0.1"],
        port=1,
        user="svc",
        shared_user=True,
        key_file=missing,
        known_hosts_file=missing,
    )


@pytest.fixture
def student(db):
    return Caller(add_user(email="student@example.edu"))


@pytest.fixture
def tutor(db):
    return Caller(add_user(email="tutor@example.edu", employee=True))


@pytest.fixture
def administrator(db):
    return Caller(add_user(email="admin@example.edu", admin=True))


@pytest.fixture
def outsider(db):
    return Caller(add_user(email="outsider@example.edu"))


@pytest.fixture
def asked(site, student, tutor):
    """The path of a request that waits for the tutor."""
    return "/account-requests/" + ok(student.post("/account-requests", APPLICATION.value), 201)["id"]


@pytest.fixture
def grant_account(site, student, tutor, administrator):
    """Make an active account."""

    def grant(**approval):
        path = "/account-requests/" + ok(student.post("/account-requests", APPLICATION.value), 201)["id"]
        ok(tutor.post(f"{path}/approve"))
        account = Account.objects.get(pk=ok(administrator.post(f"{path}/approve", approval))["account"])
        return activated(account)

    return grant


@pytest.fixture
def account(grant_account):
    return grant_account()


@pytest.fixture
def member(account, administrator):
    person = Caller(add_user(email="member@example.edu"))
    ok(administrator.post(f"/accounts/{account.pk}/members", {"email": person.user.email}), 201)
    return person


@pytest.fixture
def job(account, student):
    """The path of an accepted job."""
    return "/jobs/" + ok(student.post("/jobs", JOB.value), 202)["id"]
