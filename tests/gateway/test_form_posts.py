"""What holds for every form of the portal and the admin."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib import admin
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from accounts.models import AccountRequest, Event, Mail, SentForm, Token
from accounts.users.users import add_user
from gateway.admin.markup import page_of
from gateway.api.examples import APPLICATION, JOB
from gateway.portal.urls import urlpatterns as portal
from jobs.models import Job, JobTemplate
from sites.models import Maintenance
from tests.support.admin_pages import AdminBrowser, Forms, address
from tests.support.people import ok
from tests.support.visitors import Page, Visitor

ORIGIN = {"Origin": "http://testserver"}
CLASS = {"job_classes-0-gpus": 1, "job_classes-0-memory": "1G", "job_classes-0-disk": "1G"}
TYPED = {"note": 'Why: "<b>"\r\nand more', "email": "new@example.edu", "confirmed": "on", "name": "Ann"}


@pytest.fixture
def forms(site, account, job, member, student, tutor, administrator, outsider):
    """For each form that acts in the database: who sends it, where to, and what they have typed."""

    def request(*steps):
        pk = ok(student.post("/account-requests", APPLICATION.value), 201)["id"]
        for who, step in steps:
            ok(who.post(f"/account-requests/{pk}/{step}", {"note": "Why?"}))
        return AccountRequest.objects.get(pk=pk)

    waiting, agreed, questioned = request(), request((tutor, "approve")), request((tutor, "ask"))
    ended, lost, large = (ok(student.post("/jobs", JOB.value), 202)["id"] for _ in range(3))
    for pk, state in ((ended, "completed"), (lost, "lost"), (large, "awaiting_approval")):
        Job.objects.filter(pk=pk).update(state=state, ended_at=None if pk == large else timezone.now())
    asked = APPLICATION.value | {"students": ["one@example.edu", "two@example.edu"]}
    course = ok(tutor.post("/account-requests", asked), 201)["id"]
    course = ok(administrator.post(f"/account-requests/{course}/approve"))["account"]
    template = JobTemplate.objects.create(account=account, author=student.user, name="Kept", request={})
    new = CLASS | {"site": "demo", "project": "P", "duration_months": 1, "tutor_email": tutor.user.email}
    new["terms_version"] = site.profile.accounts.version_of_terms
    script = {"script": "true", "gpus": 1, "account": account.pk}
    found = [
        (student, "/requests/new", new),
        (student, f"/requests/{waiting.pk}/edit", new),
        (student, f"/requests/{questioned.pk}/answer", {"note": "So.", "revision": 2}),
        (tutor, f"/requests/{waiting.pk}/decide", {"decision": "approve", "revision": 1}),
        (student, f"/requests/{waiting.pk}/withdraw", {}),
        (tutor, "/students/approve", {"chosen": f"{waiting.pk}/1"}),
        (student, f"/accounts/{account.pk}/extend", CLASS | {"duration_months": 2}),
        (student, f"/accounts/{account.pk}/members", {"email": "New <new@example.edu>"}),
        (student, f"/accounts/{account.pk}/members/remove", {"email": member.user.email, "confirmed": "yes"}),
        (tutor, f"/accounts/{course}/students", dict.fromkeys(["students", "students_shown"], "three@example.edu")),
        (tutor, f"/accounts/{course}/students/remove", {"email": "one@example.edu", "confirmed": "yes"}),
        (student, f"/templates/{template.pk}/delete", {"confirmed": "yes"}),
        (student, "/tokens", {"name": "laptop", "days": 1}),
        (student, f"/tokens/{student.user.tokens.get().pk}/revoke", {"confirmed": "yes"}),
        (student, "/jobs/new", script),
        (student, "/apps", script | {"app": "terminal"}),
        (student, f"/jobs/{ended}/edit", script),
        (student, f"/jobs/{ended}/rerun", {}),
        (student, "/jobs/selection", {"action": "hold", "job": job.rpartition("/")[2]}),
        *((student, f"{job}/{verb}", {"confirmed": "yes"}) for verb in ("cancel", "hold", "release")),
        (administrator, "/admin/accounts/user/add/", {"email": "added@example.edu"}),
    ]
    tomorrow = timezone.now() + timedelta(days=1)
    times = {
        f"{end}_at_{n}": f"{at:{part}}"
        for end, at in (("starts", tomorrow), ("ends", tomorrow + timedelta(hours=1)))
        for n, part in enumerate(["%F", "%T"])
    }
    found.append((administrator, "/admin/clusters/maintenance/add/", times | {"site": site.pk}))
    rows = [account, waiting, agreed, *Job.objects.all(), outsider.user, Token.objects.get(user=outsider.user)]
    rows.append(Maintenance.objects.create(site=site, starts_at=tomorrow, ends_at=tomorrow + timedelta(hours=2)))
    browser = AdminBrowser(administrator.user)
    for row in rows:
        for url, fields in Forms(browser.client.get(page_of(row))).found.items():
            if "/action/" in url:
                typed = TYPED | {"email": member.user.email if "remove" in url else "new@example.edu"}
                typed |= {"unix_user": "own", "duration_months": 2} if "approve" not in url else {}
                fields.pop("csrfmiddlewaretoken")
                found.append(
                    (administrator, url, fields | {name: typed[name] for name in typed.keys() & fields.keys()})
                )
    return found


def effects():
    return [model.objects.count() for model in (Event, Mail, Token, Job, JobTemplate, Maintenance)]


def test_the_walk_has_every_form_of_the_portal(forms, student):
    walked = {re.sub("[0-9a-f-]{36}", "<uuid:pk>", path[1:]) for _, path, _ in forms}
    client = Visitor(student).client
    for each in portal:
        path = "/" + re.sub("<.*>", "00000000-0000-0000-0000-000000000000", str(each.pattern))
        takes_posts = client.post(path).status_code != 405
        # Mailed links have no session, terms are accepted once, and the files' forms act on the cluster. Each has
        # tests of its own.
        if takes_posts and path not in ("/tutor", "/handover", "/terms") and "/files/" not in path:
            assert str(each.pattern) in walked


def test_a_second_click_a_reload_or_back_and_send_acts_once(forms):
    for who, path, typed in forms:
        with transaction.atomic():
            client, before = Visitor(who).client, effects()
            first = client.post(path, typed | {"csrfmiddlewaretoken": "first"})
            once = effects()
            assert (first.status_code in (201, 302), once != before) == (True, True), (path, Page(first).text)
            again = client.post(path, typed | {"csrfmiddlewaretoken": "first"})
            assert (again.status_code, again.get("Location"), again.text) == (
                first.status_code,
                first.get("Location"),
                first.text,
            )
            if not re.search("/(hold|release)/?$", path):  # repeating these changes nothing but the history
                client.post(path, typed | {"csrfmiddlewaretoken": "after going back"})
            assert effects() == once, path
            transaction.set_rollback(True)


def test_an_ended_session_loses_nothing_and_no_address_ends_on_a_405(forms):
    for who, path, typed in forms:
        with transaction.atomic():
            client, before = Client(enforce_csrf_checks=True), effects()
            token = Page(client.get("/sign-in")).forms[None]["csrfmiddlewaretoken"]
            page = Page(client.post(path, typed | {"csrfmiddlewaretoken": token}, headers=ORIGIN))
            assert ("Your session has ended" in page.text, effects()) == (True, before), path
            client.force_login(who.user)
            client.cookies.pop("csrftoken")  # signing in replaces it
            for status in (403, 201 if path == "/tokens" else 302):
                response = client.post(path, Forms(page.response).found[path], headers=ORIGIN)
                assert response.status_code == status, path
                page = Page(response)
            assert effects() != before
            transaction.set_rollback(True)
        assert Visitor(who).client.get(path, follow=True).status_code == 200, path


def test_another_sites_form_is_not_offered_for_sending(student):
    client = Client(enforce_csrf_checks=True)
    client.force_login(student.user)
    page = Page(client.post("/tokens", {"name": "theirs"}, headers={"Origin": "https://elsewhere.example"}))
    assert (page.status, "/tokens" in page.forms) == (403, False)


def test_clicks_that_arrive_together_make_one_token_which_is_not_stored(transactional_db, student):
    session = Visitor(student).client.cookies

    def click(_):
        client = Client()
        client.cookies = session
        reply = client.post("/tokens", {"name": "laptop", "days": 1, "csrfmiddlewaretoken": "one page"})
        connection.close()
        return re.search(r"jg_[\w-]+", reply.text)[0]

    with ThreadPoolExecutor(4) as pool:
        (secret,) = set(pool.map(click, range(4)))
    assert Token.objects.filter(name="laptop").count() == 1
    assert secret not in str(list(SentForm.objects.values()))


def test_a_stale_admin_form_overwrites_nothing_until_it_is_sent_again(account, student, administrator):
    first, second = AdminBrowser(administrator.user), AdminBrowser(add_user(email="second@example.edu", admin=True))
    cases = [
        ("change_grant", account, {"gpu_hours": 500}, {"max_running_jobs": 2}),
        ("change", student.user, {"is_employee": "on"}, {}),
        ("details", student.user, {"name": "Ann"}, {"institute": "Physics"}),
    ]
    assert {name for name, *_ in cases} == {
        action.name for pages in admin.site._registry.values() for action in pages.row_actions if action.overwrites
    }
    for name, row, theirs, mine in cases:
        stale = first.open(name, row)
        second.take(name, row, **theirs)
        events = Event.objects.count()
        assert "second@example.edu has changed this" in first.send(stale, **mine)["__all__"][0]
        assert Event.objects.count() == events
        url = address(row, "action", name)
        assert first.send((url, Forms(first.page).found[url])).startswith("Changed")
