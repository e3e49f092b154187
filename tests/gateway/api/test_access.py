"""Every route gets the same anonymous, outsider and read-only tests."""

import re
import uuid
from types import SimpleNamespace

import httpx
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from accounts.events.sequence import number_events
from accounts.models import Token, User
from gateway.api import throttling
from gateway.api.examples import JOB, TOKEN
from gateway.wsgi import application
from tests.support.people import Caller, ok, refused

LISTS = ["/jobs", "/accounts", "/account-requests", "/events", "/tokens", "/sites"]
FOR_ADMINISTRATORS = re.compile(
    "/(users|leases|handovers|maintenance-windows|external-jobs|status|demand|account-exports|account-imports)"
)


@pytest.fixture
def routes(job, account, student):
    """Each method and path of the schema, with the student's objects filled in."""
    ids = {"jobs": job[6:], "accounts": account.pk, "account-requests": account.request_id, "sites": "demo"}
    ids["tokens"] = student.user.tokens.get().pk
    ids["webhooks"] = ok(student.post("/webhooks", {"url": "https://hooks.example.edu/"}), 201)["id"]

    def filled(path):
        path = path.replace("{email}", "member@example.edu")
        return re.sub(r"{\w+}", str(ids.get(path.split("/")[3])), path.removeprefix("/api/v1"))

    paths = SchemaGenerator().get_schema(public=True)["paths"]
    return [(method.upper(), filled(path), "{" in path) for path, methods in paths.items() for method in methods]


def test_no_token_is_a_401(routes):
    assert len(routes) > 20
    for method, path, _ in routes:
        for caller in (Caller(), Caller(token="jg_wrong")):
            response = caller.call(method, path)
            assert refused(response, 401) == [("not_authenticated", None)]
            assert response["WWW-Authenticate"] == "Bearer"


def test_someone_elses_object_is_a_404(routes, outsider):
    for method, path, has_id in routes:
        if FOR_ADMINISTRATORS.match(path):
            assert refused(outsider.call(method, path), 403) == [("not_allowed", None)], path
        elif has_id and not path.startswith("/sites"):
            assert refused(outsider.call(method, path), 404) == [("not_found", None)]
    for path in LISTS[:3]:
        assert ok(outsider.get(path)) == {"results": [], "next": None}
    assert {event["kind"] for event in ok(outsider.get("/events"))["results"]} == {"user.added", "token.added"}


def test_a_token_for_one_account_opens_nothing_else(routes, account, grant_account, student):
    other = grant_account().pk
    elsewhere = ok(student.post("/jobs", JOB.value | {"account": str(other)}), 202)["id"]
    User.objects.update(is_staff=True)
    ci = Caller(token=ok(student.post("/tokens", {"name": "ci", "account": str(account.pk)}), 201)["token"])
    for method, path, _ in routes:
        if re.search("tokens|webhooks|account-requests|members|extend|export|approve", path):
            assert refused(ci.call(method, path), 403), path
    assert ok(ci.post("/jobs", JOB.value), 202)["account"] == str(account.pk)
    refused(ci.post("/jobs", JOB.value | {"account": str(other)}), 422)
    for path in (f"/jobs/{elsewhere}", f"/accounts/{other}", f"/accounts/{other}/files"):
        refused(ci.get(path), 404)
    for path in ("/jobs", "/accounts", "/events"):
        assert not re.search(f"{other}|{elsewhere}", ci.get(path).text)


def test_a_read_only_token_changes_nothing(routes, student):
    reader = Caller(token=ok(student.post("/tokens", TOKEN.value), 201)["token"])
    for method, path, _ in routes:
        may = (method == "GET" or path == "/jobs/check") and not FOR_ADMINISTRATORS.match(path)
        assert (reader.call(method, path).status_code == 403) != may, path


@pytest.mark.parametrize("path", ["/jobs/nonsense", f"/jobs/{uuid.UUID(int=1)}", "/jobs/%00", "/sites/%00", "/nothing"])
def test_what_does_not_exist_is_a_404(student, path):
    assert refused(student.get(path), 404) == [("not_found", None)]


def test_tokens_are_stored_hashed_and_can_be_revoked(student):
    made = ok(student.post("/tokens", {"name": "ci"}), 201)
    assert made["token"] not in str(list(Token.objects.values())) + student.get("/tokens").content.decode()
    assert ok(Caller(token=made["token"]).get("/me"))["email"] == "student@example.edu"
    assert student.call("DELETE", f"/tokens/{made['id']}").status_code == 204
    refused(Caller(token=made["token"]).get("/me"), 401)


def test_tokens_expire_and_end_with_their_user(student, outsider):
    student.user.tokens.update(expires_at=timezone.now())
    User.objects.filter(pk=outsider.user.pk).update(is_active=False)
    refused(student.get("/me"), 401)
    refused(outsider.get("/me"), 401)


def test_a_session_needs_its_csrf_token(administrator, client):
    client.handler.enforce_csrf_checks = True
    client.force_login(administrator.user)
    ok(client.get("/api/v1/me"))
    assert refused(client.post("/api/v1/tokens", {"name": "x"}, "application/json"), 403) == [("forbidden", None)]


@pytest.mark.parametrize("setting", ["REQUESTS_PER_TOKEN", "REQUESTS_PER_ADDRESS"])
def test_rates(student, outsider, settings, setting, monkeypatch):
    monkeypatch.setattr(throttling, "time", SimpleNamespace(time=lambda: 90.0))
    setattr(settings, setting, 2)
    throttling.meter.__init__()
    ok(student.get("/me"))
    ok(student.get("/me"))
    response = student.get("/me", x_forwarded_for="127.0.0.9")
    assert refused(response, 429) == [("too_many_requests", None)]
    assert response["Retry-After"] == "30"
    assert outsider.get("/me").status_code == (200 if setting == "REQUESTS_PER_TOKEN" else 429)


def test_lists_make_a_fixed_number_of_queries(job, grant_account, student, administrator):
    def counts():
        number_events()
        for path in LISTS:
            with CaptureQueriesContext(connection) as queries:
                ok(administrator.get(path))
            yield len(queries)

    few = list(counts())
    for _ in range(3):
        ok(student.post("/jobs", JOB.value | {"account": str(grant_account().pk)}), 202)
    assert list(counts()) == few == [3, 3, 3, 4, 2, 4]


@pytest.mark.django_db(transaction=True)
def test_a_content_type_that_django_cannot_read(student):
    headers = {"Authorization": f"Bearer {student.token}", "Content-Type": "application/json; a*=x''%41"}
    with httpx.Client(transport=httpx.WSGITransport(application), base_url="http://localhost") as client:
        assert client.post("/api/v1/jobs", content=b"{}", headers=headers).status_code == 415
