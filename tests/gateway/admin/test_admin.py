import json
import re
from datetime import timedelta

import pytest
from django.contrib import admin
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Account, AccountRequest, Event, Handover, Lease, Mail, Token, User
from accounts.permissions import admins_of
from accounts.provisioning.unix_users import assign_unix_user
from accounts.users.users import add_user
from gateway.admin.markup import page_of
from gateway.api.examples import APPLICATION, JOB
from jobs.models import ExternalJob, Job
from sites.models import Maintenance, Site
from tests.support.admin_pages import AdminBrowser, Forms, address
from tests.support.people import Caller, ok, refused

MARKUP = "<script>alert(1)</script>"
TWO_CLASSES = [
    {"name": "debug", "gpus": 1, "memory": "8G", "disk": "1G"},
    {"name": "train", "gpus": 4, "gpu_memory": "32G", "memory": "64G", "disk": "500G"},
]


@pytest.fixture
def desk(administrator):
    return AdminBrowser(administrator.user)


@pytest.fixture
def waiting(site, student, tutor):
    """Make a request that waits for an administrator."""

    def make(**changes):
        request = ok(student.post("/account-requests", APPLICATION.value | changes), 201)
        ok(tutor.post(f"/account-requests/{request['id']}/approve", {"note": "A good student."}))
        return AccountRequest.objects.get(pk=request["id"])

    return make


def test_one_screen_has_the_request_the_tutors_word_the_history_and_the_capacity(job, waiting, desk):
    page = desk.read(waiting(project="Second"))
    for words in ("500G", "A good student.", "Protein folding", "8 v100", "1, for 1 GPU", "No pool"):
        assert words in page


def test_approving_as_asked(waiting, desk):
    request = waiting(job_classes=TWO_CLASSES)
    assert desk.offers(request) == {"approve", "ask_back", "reject"}
    assert desk.take("approve", request) == "Approved: Protein folding."
    assert [(each.name, each.gpus) for each in request.account.grant.job_classes] == [("debug", 1), ("train", 4)]
    assert 180 <= (request.account.expires_at - timezone.now()).days <= 184
    assert desk.offers(request) == set()


def test_approving_with_less_keeps_the_input_after_an_error(waiting, desk):
    request = waiting(job_classes=TWO_CLASSES)
    less = {"job_classes__0__name": " ", "job_classes__1__gpus": "2", "duration_months": 1, "gpu_hours": 100}
    errors = desk.take("approve", request, **less, job_classes__1__disk="50")
    assert "no unit" in errors["job_classes.1.disk"][0]
    assert request.state == "pending_admin"

    url = address(request, "action", "approve")
    desk.send((url, Forms(desk.page).found[url]), job_classes__1__disk="1,5 tb")
    grant = Account.objects.get().grant
    assert [(each.name, each.gpus, each.disk) for each in grant.job_classes] == [("train", 2, 1536 * 1024)]
    assert grant.gpu_hours == 100
    assert (Account.objects.get().expires_at - timezone.now()).days <= 31


def test_a_request_that_changed_after_it_was_read_is_not_approved(waiting, student, desk):
    request = waiting()
    form = desk.open("approve", request)
    ok(student.post(f"/account-requests/{request.pk}/revise", {"description": "Mining coins."}))
    assert "has changed since you read it" in desk.send(form)["__all__"][0]
    assert not Account.objects.exists()


@pytest.mark.parametrize(("step", "state"), [("reject", "rejected"), ("ask_back", "needs_info")])
def test_a_no_needs_its_reason_which_the_applicant_is_mailed(waiting, desk, step, state):
    requests = [waiting(), waiting()]
    assert "note" in desk.take(step, requests, note=" ")
    assert desk.take(step, requests, note="Why so\r\nmuch?").endswith(": 2.")
    assert [request.state for request in requests] == [state, state]
    assert Mail.objects.filter(to="student@example.edu", body__contains="> Why so\n> much?\n").count() == 2


def test_approving_in_bulk_shortens_but_never_lengthens_and_reports_what_it_left(waiting, asked, desk):
    requests = [AccountRequest.objects.get(), waiting(duration_months=1), waiting(duration_months=12)]
    said = desk.take("approve", requests, duration_months=3)
    assert "waits for the tutor" in said
    assert said.endswith("Approved: 2.")
    assert [round((each.account.expires_at - timezone.now()).days / 30) for each in requests[1:]] == [1, 3]


def test_a_tutor_of_unknown_standing_is_marked_and_must_be_confirmed(site, student, desk):
    ok(student.post("/account-requests", APPLICATION.value | {"tutor_email": "guest@example.org"}), 201)
    request = AccountRequest.objects.get()
    desk.take("record_consent", request)
    assert "Not known to be an employee" in desk.read(request)
    assert "confirm_tutor" in desk.take("approve", request)
    desk.take("approve", request, confirm_tutor="on")
    assert request.state == "approved"
    assert User.objects.get(email="guest@example.org").is_employee


def test_the_queue_has_the_oldest_first(waiting, asked, desk):
    for name, days in [("Newer", 1), ("Oldest", 9), ("Older", 5)]:
        row = AccountRequest.objects.filter(pk=waiting(project=name).pk)
        row.update(waiting_since=timezone.now() - timedelta(days=days))
    names = re.compile(">(Newer|Oldest|Older|Protein folding)<")
    assert names.findall(desk.read("/admin/")) == ["Oldest", "Older", "Newer"]
    assert names.findall(desk.read("/admin/accounts/accountrequest/")) == [
        "Oldest",
        "Older",
        "Newer",
        "Protein folding",
    ]


def test_an_accounts_steps(account, student, desk):
    desk.take("change_grant", account, gpu_hours=10, qos="high", duration_months=1)
    assert (account.grant.gpu_hours, account.grant.qos) == (10, "high")
    more = {f"job_classes__1__{part}": value for part, value in TWO_CLASSES[0].items()}
    desk.take("change_grant", account, gpu_hours="", **more)
    assert (account.grant.gpu_hours, account.grant.qos, len(account.grant.job_classes)) == (None, "high", 2)

    desk.take("add_member", account, email=" Member@Example.edu ")
    assert "member@example.edu" in desk.read(account)
    desk.take("remove_member", account, email="member@example.edu")
    assert not account.memberships.exists()

    desk.take("suspend", account, note="Abuse.")
    assert refused(student.post("/jobs", JOB.value), 422) == [("account_suspended", "account")]
    desk.take("resume", account)
    assert "unix_user" in desk.take("personal_user", account, unix_user="a b")
    desk.take("personal_user", account, unix_user="student")
    assert (account.state, account.unix_user, account.is_personal) == ("provisioning", "student", True)
    desk.take("close", account, note="Done.")
    assert desk.offers(account) == set()


def test_a_service_account_returns_only_on_the_word_that_its_files_are_gone(site, waiting, desk):
    site.pool = ["pool1"]
    site.save()
    desk.take("approve", [waiting(), waiting()])
    first, second = Account.objects.all()
    assert [assign_unix_user(first), assign_unix_user(second)] == [True, False]
    lease = Lease.objects.get()
    assert "Close it first" in desk.take("release", lease, confirmed="on")["__all__"][0]
    desk.take("close", first, note="Done.")
    first.sync_tasks.all().delete()
    assert "Service account to clear" in desk.read("/admin/")
    assert "confirmed" in desk.take("release", lease)
    assert not assign_unix_user(second)
    desk.take("release", lease, confirmed="on")
    assert assign_unix_user(second)
    assert [each.account for each in Lease.objects.order_by("pk")] == [first, second]


def test_jobs_over_the_threshold_wait_for_a_word(site, account, student, desk):
    site.profile_text += '\n[approval]\nwalltime = "30m"\n'
    site.save()
    small = ok(student.post("/jobs", JOB.value | {"resources": {"gpus": 1, "walltime": "30m"}}), 202)
    good, bad = (Job.objects.get(pk=ok(student.post("/jobs", JOB.value), 202)["id"]) for _ in range(2))
    assert (small["state"], good.state) == ("accepted", "awaiting_approval")
    assert Mail.objects.filter(subject__startswith="A job to approve").count() == 1
    assert desk.read("/admin/").count("Job over the threshold") == 2
    desk.take("approve", good)
    desk.take("reject", bad, note="Too long.")
    assert [(each.state, each.reason) for each in (good, bad)] == [("accepted", ""), ("cancelled", "rejected")]


def test_holding_cancelling_and_settling(job, student, desk):
    row = Job.objects.get()
    desk.take("hold", row)
    assert refused(student.post(f"{job}/release"), 403) == [("not_allowed", None)]
    desk.take("release", row)
    assert not row.on_hold
    assert "not lost" in desk.take("settle_as_completed", [row])["__all__"][0]
    desk.take("cancel", row, note="It fills the disk.")
    assert row.state == "cancelled"
    assert "> It fills the disk." in Mail.objects.get(to="student@example.edu", subject__startswith="Cancelled").body
    Job.objects.update(state="lost")
    desk.take("settle_as_failed", row)
    assert (row.state, row.reason, Event.objects.last().actor.email) == ("failed", "settled", "admin@example.edu")


def test_jobs_are_found_by_what_an_administrator_has_at_hand(job, student, desk):
    row = Job.objects.get()
    Job.objects.update(scheduler_job_id="4711")
    for term, is_found in [
        *((term, True) for term in (row.pk, row.scheduler_name, row.account_id, " 4711", "STUDENT@example", "RAI")),
        *((term, False) for term in ("471", "tutor@", "%")),
    ]:
        assert (page_of(row) in desk.read(f"/admin/jobs/job/?q={term}")) is is_found, term


def test_adding_and_marking_a_person(site, administrator, desk):
    assert "exists already" in desk.client.post("/admin/accounts/user/add/", {"email": "Admin@example.edu"}).text
    desk.client.post("/admin/accounts/user/add/", {"email": "new@example.edu", "employee": "on"})
    person = User.objects.get(email="new@example.edu")
    desk.take("change", person, is_staff="on", sites=site.pk)
    assert (person.is_employee, person.is_staff, person.site_ids) == (True, True, [site.pk])
    assert "your own rights" in desk.take("change", administrator.user, is_staff=[])["__all__"][0]


def test_an_administrator_who_loses_their_last_site_does_not_get_all(site, desk):
    other = Site.objects.create(name="other", profile_text=site.profile_text, hosts=[], port=1)
    person = add_user(email="limited@example.edu", admin=True, sites=["other"])

    def rights():
        fresh = User.objects.get(pk=person.pk)
        return fresh.administers_all, fresh.administers(site.pk), fresh in admins_of(site.pk)

    answer = desk.take("change", person, sites=[])
    assert rights() == (False, False, False)
    assert "Tick a site" in answer["sites"][0]
    assert "not both" in desk.take("change", person, all_sites="on")["sites"][0]
    other.delete()
    assert rights() == (False, False, False)
    desk.take("change", person, all_sites="on")
    assert rights() == (True, True, True)


def test_blocking_exporting_and_erasing(job, student, desk):
    person = student.user
    assert json.loads(desk.client.get(f"/admin/accounts/user/{person.pk}/export/").getvalue())["jobs"][0]["name"]
    desk.take("block", person, note="Abuse.")
    assert (Job.objects.get().state, student.get("/me").status_code) == ("cancelled", 401)
    desk.take("unblock", person)
    assert (person.is_active, student.get("/me").status_code) == (True, 401)
    assert "confirmed" in desk.take("erase", person)
    desk.take("erase", person, confirmed="on")
    assert "student@" not in desk.read(Job.objects.get()) + desk.read(person) + desk.read(Account.objects.get())


def test_revoking_a_token(student, desk):
    assert desk.take("revoke", Token.objects.get(user=student.user)) == "Revoked: tests."
    assert student.get("/me").status_code == 401


def every_page():
    Maintenance.objects.get_or_create(site=Site.objects.first(), note=MARKUP, defaults={"ends_at": timezone.now()})
    for model in admin.site._registry:
        rows = list(model.objects.all())
        assert rows, model
        yield from (address(rows[0], "changelist") + query for query in ("", "?q=x"))
        yield from map(page_of, rows)


def test_every_page_shows_users_text_as_text_and_no_form_changes_a_row(account, student, waiting, desk):
    classes = [TWO_CLASSES[0] | {"name": MARKUP}]
    requests = [waiting(project=MARKUP, description=MARKUP, job_classes=classes) for _ in range(3)]
    desk.take("approve", requests[0], note=MARKUP)
    desk.take("reject", requests[1], note=MARKUP)
    ok(student.post("/jobs", JOB.value | {"account": str(account.pk), "name": MARKUP, "script": MARKUP}), 202)
    ExternalJob.objects.create(account=account, scheduler_job_id="7")
    Lease.objects.create(site=account.site, account=account, unix_user="pool1")
    Handover.objects.create(role="tutor", successor=student.user, asked_by=student.user).accounts.set(
        [requests[0].account]
    )
    for url in ["/admin/", *every_page()]:
        assert MARKUP not in desk.read(url), url
        if url.endswith("/change/"):
            assert desk.client.post(url, {"state": "closed"}).status_code == 403
            assert desk.client.post(url.replace("change", "delete"), {"post": "yes"}).status_code == 403
    desk.take("approve", requests[1:], gpu_hours=-1)
    assert "&lt;script&gt;" in desk.page.text
    assert MARKUP not in desk.page.text


def test_the_log_cannot_be_edited(account):
    event = Event.objects.first()
    for change in (event.save, event.delete, Event.objects.all().delete, lambda: Event.objects.update(kind="x")):
        with pytest.raises(IntegrityError), transaction.atomic():
            change()


def test_lists_make_a_fixed_number_of_queries(site, administrator, desk):
    def grow(number):
        person = Caller(add_user(email=f"employee{number}@example.edu", employee=True))
        for _ in range(2):
            request = ok(person.post("/account-requests", APPLICATION.value), 201)
        account = Account.objects.get(
            pk=ok(administrator.post(f"/account-requests/{request['id']}/approve"))["account"]
        )
        ok(person.post("/jobs", JOB.value), 202)
        ExternalJob.objects.create(account=account, scheduler_job_id="7")
        Lease.objects.create(site=site, account=account, unix_user=f"pool{number}")
        Handover.objects.create(role="tutor", successor=person.user, asked_by=administrator.user).accounts.add(account)

    def counts():
        for url in ["/admin/", *(url for url in every_page() if url.endswith("/") and "/change/" not in url)]:
            with CaptureQueriesContext(connection) as queries:
                desk.read(url)
            yield url, len(queries)

    grow(1)
    desk.read("/admin/")  # the first look asks for the site's nodes
    before = dict(counts())
    grow(2)
    assert dict(counts()) == before
