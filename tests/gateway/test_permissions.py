"""One table of who gets past the door of each route and page. Everyone else is turned away, and changes nothing."""

import re
from functools import partial

import pytest
from django.contrib import admin
from django.db import transaction
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from accounts.grants.handovers import ask_successor, handover_link
from accounts.models import AccountRequest, Event, Lease, Mail, Webhook
from accounts.requests.tutor_links import tutor_link
from accounts.users.users import add_user
from gateway.admin.markup import page_of
from gateway.api.examples import (
    APP,
    APPLICATION,
    BATCH,
    GRANT,
    HANDOVER,
    IMPORT,
    JOB,
    MEMBER,
    MORE_TIME,
    TOKEN,
    USER,
    WINDOW,
)
from gateway.portal.urls import urlpatterns as portal
from jobs.models import ExternalJob, Job
from sites.models import Maintenance, Site
from tests.support.admin_pages import address
from tests.support.people import Caller, ok

# Everything belongs to the student. `elsewhere` administers another site, and `admin` this one.
OWNER, ADMIN, TUTOR = {"student"}, {"admin"}, {"tutor"}
MEMBERS = OWNER | {"member"}
SIGNED_IN = MEMBERS | TUTOR | ADMIN | {"outsider", "elsewhere"}
ANY_ADMIN, OF_ALL = ADMIN | {"elsewhere"}, {"of all"}
ANYONE = SIGNED_IN | {"nobody"}
NOTE, MOVE = {"note": "Why."}, {"source": "a", "target": "b"}

API = {
    "GET /me": SIGNED_IN,
    "GET /me/export": SIGNED_IN,
    "GET /sites": SIGNED_IN,
    "GET /sites/{name}": SIGNED_IN,
    "GET /sites/{name}/availability": SIGNED_IN,
    "GET /events": SIGNED_IN,
    "GET /tokens": SIGNED_IN,
    "POST /tokens": (SIGNED_IN, TOKEN.value),
    "DELETE /tokens/{id}": OWNER,
    "GET /webhooks": SIGNED_IN,
    "POST /webhooks": (SIGNED_IN, {"url": "https://hooks.example.edu/"}),
    "GET /webhooks/{id}": OWNER,
    "DELETE /webhooks/{id}": OWNER,
    "GET /webhooks/{id}/deliveries": OWNER,
    "GET /account-requests": SIGNED_IN,
    "POST /account-requests": (SIGNED_IN, APPLICATION.value | {"tutor_email": "another@example.edu"}),
    "GET /account-requests/{id}": OWNER | TUTOR | ADMIN,
    "POST /account-requests/{id}/approve": TUTOR | ADMIN,
    "POST /account-requests/{id}/ask": (TUTOR | ADMIN, NOTE),
    "POST /account-requests/{id}/reject": (TUTOR | ADMIN, NOTE),
    "POST /account-requests/{id}/revise": (OWNER, {"description": "More."}),
    "POST /account-requests/{id}/withdraw": OWNER,
    "GET /accounts": SIGNED_IN,
    "GET /accounts/{id}": MEMBERS | ADMIN,
    "GET /accounts/{id}/usage": MEMBERS | ADMIN,
    "GET /accounts/{id}/members": MEMBERS | ADMIN,
    "POST /accounts/{id}/members": (OWNER | ADMIN, MEMBER.value | {"email": "new@example.edu"}),
    "DELETE /accounts/{id}/members/{email}": MEMBERS | ADMIN,
    "POST /accounts/{id}/extend": (OWNER, MORE_TIME.value),
    "GET /accounts/{id}/students": OWNER | ADMIN,
    "POST /accounts/{id}/students": (OWNER | ADMIN, {"students": ["new@example.edu"]}),
    "DELETE /accounts/{id}/students/{email}": OWNER | ADMIN,
    "GET /accounts/{id}/files": MEMBERS,
    "GET /accounts/{id}/files/{path}": MEMBERS,
    "PUT /accounts/{id}/files/{path}": (MEMBERS, b"x"),
    "DELETE /accounts/{id}/files/{path}": MEMBERS,
    "GET /accounts/{id}/archive": MEMBERS,
    "PUT /accounts/{id}/archive": (MEMBERS, bytes(1024)),
    "POST /accounts/{id}/folders": (MEMBERS, {"path": "a"}),
    "POST /accounts/{id}/moves": (MEMBERS, MOVE),
    "POST /accounts/{id}/copies": (MEMBERS, MOVE),
    "GET /jobs": SIGNED_IN,
    "POST /jobs": (MEMBERS, JOB.value),
    "POST /jobs/bulk": (MEMBERS, BATCH.value),
    "POST /jobs/check": (SIGNED_IN, JOB.value),
    "POST /jobs/cancel": SIGNED_IN,
    "GET /jobs/{id}": MEMBERS | ADMIN,
    "GET /jobs/{id}/request": MEMBERS | ADMIN,
    "GET /jobs/{id}/tasks": MEMBERS | ADMIN,
    "GET /jobs/{id}/usage": MEMBERS | ADMIN,
    "GET /jobs/{id}/logs": MEMBERS | ADMIN,
    "GET /jobs/{id}/files": MEMBERS,
    "GET /jobs/{id}/files/{path}": MEMBERS,
    "GET /jobs/{id}/archive": MEMBERS,
    "POST /jobs/{id}/cancel": OWNER | ADMIN,
    "POST /jobs/{id}/hold": OWNER | ADMIN,
    "POST /jobs/{id}/release": OWNER | ADMIN,
    "POST /jobs/{id}/labels": (OWNER | ADMIN, {"labels": {"a": "b"}}),
    "POST /jobs/{id}/resubmit": MEMBERS,
    "POST /jobs/{id}/update": (OWNER | ADMIN, {"name": "other"}),
    "POST /jobs/{id}/open": OWNER,
    "POST /apps": (MEMBERS, APP.value),
    "POST /jobs/{id}/approve": ADMIN,
    "POST /jobs/{id}/reject": (ADMIN, NOTE),
    "POST /jobs/{id}/settle": (ADMIN, {"outcome": "failed"}),
    "POST /sites/{name}/accept-terms": SIGNED_IN,
    "GET /usage": SIGNED_IN,
    "GET /usage.csv": SIGNED_IN,
    "POST /account-requests/{id}/record-consent": ADMIN,
    "POST /accounts/{id}/suspend": ADMIN,
    "POST /accounts/{id}/resume": ADMIN,
    "POST /accounts/{id}/close": ADMIN,
    "POST /accounts/{id}/grant": (ADMIN, GRANT.value),
    "POST /accounts/{id}/unix-user": (ADMIN, {"unix_user": "own"}),
    "POST /account-imports": (ADMIN, IMPORT.value),
    "GET /account-exports": ADMIN,
    "GET /handovers": ANY_ADMIN,
    "POST /handovers": (ADMIN, HANDOVER.value),
    "GET /handovers/{id}": ADMIN,
    "POST /handovers/{id}/withdraw": ADMIN,
    "GET /leases": ANY_ADMIN,
    "GET /leases/{id}": ADMIN,
    "POST /leases/{id}/release": ADMIN,
    "GET /maintenance-windows": ANY_ADMIN,
    "POST /maintenance-windows": (ADMIN, WINDOW.value),
    "GET /maintenance-windows/{id}": ADMIN,
    "POST /maintenance-windows/{id}/end": ADMIN,
    "GET /external-jobs": ANY_ADMIN,
    "GET /demand": ANY_ADMIN,
    "GET /status": ANY_ADMIN,
    "GET /users": OF_ALL,
    "POST /users": (OF_ALL, USER.value),
    "GET /users/{id}": OF_ALL,
    "GET /users/{id}/dependants": OF_ALL,
    "GET /users/{id}/export": OF_ALL,
    "GET /users/{id}/tokens": OF_ALL,
    "DELETE /users/{id}/tokens/{token}": OF_ALL,
    "POST /users/{id}/details": OF_ALL,
    "POST /users/{id}/roles": OF_ALL,
    "POST /users/{id}/block": OF_ALL,
    "POST /users/{id}/unblock": OF_ALL,
    "POST /users/{id}/erase": OF_ALL,
}

PORTAL = {
    "GET /": ANYONE,
    "GET /tutor": ANYONE,
    "GET /handover": ANYONE,
    "GET /terms": SIGNED_IN,
    "GET /usage": SIGNED_IN,
    "GET /usage.csv": SIGNED_IN,
    "GET /my-data": SIGNED_IN,
    "GET /requests/new": SIGNED_IN,
    "GET /requests/{id}": OWNER | TUTOR | ADMIN,
    "GET /requests/{id}/edit": OWNER,
    "POST /requests/{id}/edit": OWNER,
    "POST /requests/{id}/answer": (OWNER, NOTE),
    "POST /requests/{id}/decide": (TUTOR | ADMIN, {"decision": "approve", "revision": 1}),
    "POST /requests/{id}/withdraw": OWNER,
    "GET /students": SIGNED_IN,
    "POST /students/approve": SIGNED_IN,
    "GET /accounts/{id}": MEMBERS | ADMIN,
    "GET /accounts/{id}/extend": OWNER,
    "POST /accounts/{id}/extend": (OWNER, MORE_TIME.value),
    "POST /accounts/{id}/members": (OWNER | ADMIN, {"email": "new@example.edu"}),
    "POST /accounts/{id}/members/remove": (MEMBERS | ADMIN, MEMBER.value | {"confirmed": "yes"}),
    "GET /accounts/{id}/students": OWNER | ADMIN,
    "POST /accounts/{id}/students/remove": (OWNER | ADMIN, MEMBER.value),
    "GET /accounts/{id}/files": MEMBERS,
    "GET /accounts/{id}/files/image": MEMBERS,
    "POST /accounts/{id}/files/new": MEMBERS,
    "GET /accounts/{id}/files/edit": MEMBERS,
    "POST /accounts/{id}/files/upload": MEMBERS,
    "POST /accounts/{id}/files/new-folder": MEMBERS,
    "POST /accounts/{id}/files/rename": MEMBERS,
    "POST /accounts/{id}/files/delete": MEMBERS,
    "POST /templates/{id}/delete": (OWNER, {"confirmed": "yes"}),
    "POST /jobs/selection": SIGNED_IN,
    "GET /jobs/{id}/edit": MEMBERS | ADMIN,
    "POST /jobs/{id}/rerun": MEMBERS | ADMIN,
    "GET /tokens": SIGNED_IN,
    "POST /tokens/{id}/revoke": OWNER,
    "GET /jobs": SIGNED_IN,
    "GET /jobs/new": SIGNED_IN,
    "GET /jobs/{id}": MEMBERS | ADMIN,
    "GET /jobs/{id}/state": MEMBERS | ADMIN,
    "GET /jobs/{id}/log": MEMBERS | ADMIN,
    "POST /jobs/{id}/cancel": OWNER | ADMIN,
    "POST /jobs/{id}/hold": OWNER | ADMIN,
    "POST /jobs/{id}/release": OWNER | ADMIN,
    "GET /jobs/{id}/usage": MEMBERS | ADMIN,
    "GET /jobs/{id}/open": OWNER,
    "GET /apps": SIGNED_IN,
    "GET /apps/own": SIGNED_IN,
    "GET /sites": SIGNED_IN,
    "GET /sites/{name}": SIGNED_IN,
    "GET /report": ADMIN | {"elsewhere"},
    "GET /report.csv": ADMIN | {"elsewhere"},
}


@pytest.fixture
def cast(site, account, student, member, tutor, outsider):
    other = Site.objects.create(name="other", profile_text=site.profile_text, hosts=site.hosts, port=1)
    people = {"nobody": Caller(), "student": student, "member": member, "tutor": tutor, "outsider": outsider}
    for name, own in (("admin", site), ("elsewhere", other)):
        people[name] = Caller(add_user(email=f"{name}.of.one@example.edu", admin=True, employee=True))
        people[name].user.sites.set([own])
    return people


@pytest.fixture
def rows(job, account, asked, student, administrator):
    ok(student.post("/webhooks", {"url": "https://hooks.example.edu/"}), 201)
    request = AccountRequest.objects.get(pk=asked.rpartition("/")[2])
    rows = {"jobs": Job.objects.get(), "accounts": account, "account-requests": request, "requests": request}
    rows["templates"] = account.job_templates.create(author=student.user, name="Kept", request={})
    rows["handovers"] = ask_successor(accounts=[account], role="tutor", email="x@example.edu", admin=administrator.user)
    rows["leases"] = Lease.objects.create(site=account.site, account=account, unix_user="pool1")
    rows["maintenance-windows"] = Maintenance.objects.create(site=account.site, ends_at=account.expires_at)
    return rows | {"users": student.user, "tokens": student.user.tokens.get(), "webhooks": Webhook.objects.get()}


def filled(path, rows):
    queries = {"/jobs/cancel": "?state=accepted", "/tutor": "?" + tutor_link(rows["requests"]).partition("?")[2]}
    queries["/accounts/{id}/files/image"] = "?path=a.png"
    queries["/handover"] = "?" + handover_link(rows["handovers"]).partition("?")[2]
    queries["/account-exports"] = "?site=demo"
    row = rows.get(path.split("/")[1])
    parts = {"name": "demo", "email": "member@example.edu", "path": "a", "token": rows["tokens"].pk}
    return path.format(id=row and row.pk, **parts) + queries.get(path, "")


def browser(caller):
    client = Client()
    if caller.user:
        client.force_login(caller.user)
    return client


def admitted(doors, knock):
    """Who gets in. Each knock is undone afterwards."""
    found = set()
    for name, door in doors.items():
        with transaction.atomic():
            before = Event.objects.count(), Mail.objects.count()
            response = knock(door)
            response.getvalue()  # a stream holds a share until it is read
            is_sent_away = re.match("/(sign-in|admin/login|admin/$)", response.get("Location", ""))
            if is_sent_away or response.status_code in (401, 403, 404):
                assert (Event.objects.count(), Mail.objects.count()) == before
            else:
                assert response.status_code not in (400, 405, 500), (name, response.content)
                found.add(name)
            transaction.set_rollback(True)
    return found


def departures(table, doors, knock, rows):
    wrong = {}
    for route, entry in table.items():
        (method, path), (allowed, body) = route.split(), entry if isinstance(entry, tuple) else (entry, None)
        found = admitted(doors, partial(knock, method, filled(path, rows), body))
        if found != allowed:
            wrong[route] = {"let in": found - allowed, "kept out": allowed - found}
    return wrong


def test_the_tables_have_every_route_and_page():
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    assert API.keys() == {f"{verb.upper()} {path[7:]}" for path, verbs in paths.items() for verb in verbs}
    pages = {"/" + re.sub("<.*>", "{id}", str(each.pattern).replace("<slug:name>", "{name}")) for each in portal}
    assert {route.split()[1] for route in PORTAL} == pages


def test_the_api(cast, rows, administrator):
    def knock(method, path, body, caller):
        if path == "/handovers" and body:
            body = body | {"accounts": [str(rows["accounts"].pk)]}
        response = caller.call(method, path, body)
        if response.status_code == 422 and re.search("unknown_account|account_required", response.text):
            response.status_code = 403
        return response

    for_all_sites = {route: entry for route, entry in API.items() if " /users" in route}
    assert not departures(for_all_sites, cast | {"of all": administrator}, knock, rows)
    assert not departures({route: API[route] for route in API.keys() - for_all_sites}, cast, knock, rows)


def test_the_portal(cast, rows):
    def knock(method, path, body, client):
        return client.get(path) if method == "GET" else client.post(path, body)

    assert not departures(PORTAL, {name: browser(each) for name, each in cast.items()}, knock, rows)


def test_the_admin(cast, rows, account, student, administrator):
    doors = {name: browser(each) for name, each in (cast | {"of all": administrator}).items()}
    own = [*(rows[kind] for kind in ("jobs", "accounts", "requests", "tokens")), account.site, student.user]
    own += [Event.objects.filter(account=account).first(), ExternalJob.objects.create(account=account)]
    own += [rows[kind] for kind in ("handovers", "leases", "maintenance-windows")]
    assert {type(row) for row in own} == set(admin.site._registry)
    assert admitted(doors, lambda client: client.get("/admin/")) == {"of all", "admin", "elsewhere"}
    assert admitted(doors, lambda client: client.get("/admin/accounts/account/export/demo/")) == {"of all", "admin"}
    for row in own:
        desk = admin.site.get_model_admin(type(row))
        allowed = {"of all"} if row in (student.user, rows["tokens"]) else {"of all", "admin"}
        assert admitted(doors, lambda client, row=row: client.get(page_of(row))) == allowed, row
        for name, client in doors.items():
            assert (page_of(row) in client.get(address(row, "changelist")).text) == (name in allowed), (row, name)
        for step in desk.row_actions:
            url, form = address(row, "action", step.name), {"row": f"{row.pk}:{getattr(row, 'revision', '')}"}
            assert admitted(doors, lambda client, sent=(url, form): client.post(*sent)) == allowed, url


@pytest.mark.parametrize("kind", ["jobs", "accounts", "account-requests", "tokens", "webhooks", "events", "handovers"])
def test_a_list_holds_only_what_its_reader_may_open(cast, rows, kind):
    secret = str(rows["jobs" if kind == "events" else kind].pk)
    readers = {name for name, each in cast.items() if secret in each.get(f"/{kind}").text}
    assert readers == ({"events": OWNER | ADMIN, "tokens": OWNER}.get(kind) or API[f"GET /{kind}/{{id}}"])


def test_cancel_by_filter_reaches_only_what_one_may_cancel(cast, rows):
    for name in SIGNED_IN:
        with transaction.atomic():
            done = ok(cast[name].post("/jobs/cancel?state=accepted&everyone=true"), 202)
            assert done["cancelled"] == (name in API["POST /jobs/{id}/cancel"]), name
            transaction.set_rollback(True)
