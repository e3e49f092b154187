"""What holds for all pages: users' text stays text, and more rows take no more queries."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Account, AccountRequest
from accounts.requests.tutor_links import tutor_link
from gateway.api.examples import APPLICATION, JOB
from tests.support.people import activated, ok
from tests.support.visitors import Visitor

MARKUP = "\"'></textarea></title><blink>{{ 7 }}"


def test_markup_stays_text(site, student, tutor, administrator):
    job_classes = [APPLICATION.value["job_classes"][0] | {"name": MARKUP}]
    application = APPLICATION.value | {"project": MARKUP, "description": MARKUP, "job_classes": job_classes}
    granted, waiting, questioned = (ok(student.post("/account-requests", application), 201)["id"] for _ in range(3))
    ok(tutor.post(f"/account-requests/{questioned}/ask", {"note": MARKUP}))
    ok(tutor.post(f"/account-requests/{granted}/approve", {"note": MARKUP}))
    ok(administrator.post(f"/account-requests/{granted}/approve", {"note": MARKUP}))
    account = activated(Account.objects.get()).pk
    texts = {"name": MARKUP, "script": f"echo {MARKUP}", "labels": {MARKUP: MARKUP, "items": "1"}}
    job = ok(student.post("/jobs", JOB.value | texts), 202)["id"]
    ok(student.post("/tokens", {"name": MARKUP, "account": str(account)}), 201)

    own = ["/", "/tokens", "/jobs", f"/jobs/{job}", f"/jobs/{job}/state", "/jobs/new"]
    own += [f"/accounts/{account}", f"/accounts/{account}/extend", f"/requests/{waiting}/edit"]
    own += [f"/requests/{each}" for each in (granted, waiting, questioned)]
    pages = [Visitor(student).open(path) for path in own]
    pages += [Visitor(tutor).open("/students"), Visitor().open(tutor_link(AccountRequest.objects.get(pk=waiting)))]
    for path in ("/requests/new", "/jobs/new", f"/accounts/{account}/extend", f"/requests/{waiting}/edit"):
        visitor = Visitor(student)
        pages.append(visitor.post(path, dict.fromkeys(visitor.open(path).forms[path], MARKUP), 422))
    for page in pages:
        assert "blink" not in page.tags, page.response.request
        assert "<blink>{{ 7 }}" in page.text, page.response.request


def test_more_rows_take_no_more_queries(grant_account, student, tutor, administrator):
    first = grant_account()

    def queries_after_more(number):
        account = str(grant_account().pk)
        ok(student.post("/account-requests", APPLICATION.value), 201)
        ok(student.post("/jobs", JOB.value | {"account": account}), 202)
        ok(student.post("/tokens", {"name": "more", "account": account}), 201)
        ok(administrator.post(f"/accounts/{first.pk}/members", {"email": f"member{number}@example.edu"}), 201)
        pages = dict.fromkeys(["/", "/jobs", "/jobs/new", "/tokens", f"/accounts/{first.pk}"], student)
        counts = {}
        for path, who in (pages | {"/students": tutor, "/report": administrator}).items():
            visitor = Visitor(who)
            with CaptureQueriesContext(connection) as queries:
                visitor.open(path)
            counts[path] = len(queries)
        return counts

    assert queries_after_more(1) == queries_after_more(2)
