"""The routes that do what the admin's pages do."""

from accounts.models import Lease, Mail
from gateway.api.examples import APPLICATION, GRANT, JOB, WINDOW
from jobs.models import Job
from tests.support.admin_pages import AdminBrowser
from tests.support.people import ok, refused


def test_an_accounts_life(grant_account, student, administrator):
    account = grant_account(gpu_hours=5, max_running_jobs=2)
    path = f"/accounts/{account.pk}"
    lease = Lease.objects.create(site=account.site, account=account, unix_user="svc")
    assert ok(administrator.post(f"{path}/suspend", {"note": "Call us."}))["state"] == "suspended"
    assert refused(student.post("/jobs", JOB.value), 422) == [("account_suspended", "account")]
    assert ok(administrator.post(f"{path}/resume"))["state"] == "active"
    changed = ok(administrator.post(f"{path}/grant", GRANT.value))
    assert (changed["grant"]["gpu_hours"], changed["grant"]["max_running_jobs"]) == (None, 2)
    assert changed["expires_at"] > account.expires_at.isoformat()
    assert refused(administrator.post(f"/leases/{lease.pk}/release"), 409) == [("wrong_state", None)]
    assert ok(administrator.post(f"{path}/close"))["state"] == "closed"
    assert ok(administrator.post(f"/leases/{lease.pk}/release"))["released_at"]
    assert ok(administrator.get("/leases?open=true"))["results"] == []


def test_people_and_roles(site, administrator):
    made = ok(administrator.post("/users", {"email": "New@example.edu", "name": " A  Name", "institute": "Law"}), 201)
    path = f"/users/{made['id']}"
    assert refused(administrator.post("/users", {"email": "new@example.edu"}), 409) == [("user_exists", "email")]
    assert refused(administrator.post(f"{path}/roles", {"admin": True}), 422) == [("invalid_value", "sites")]
    ok(administrator.post(f"{path}/roles", {"admin": True, "sites": ["demo"]}))
    kept = ok(administrator.post(f"{path}/roles", {"employee": True}))
    assert (kept["admin"], kept["all_sites"], kept["sites"], kept["employee"]) == (True, False, ["demo"], True)
    assert ok(administrator.post(f"{path}/roles", {"all_sites": True}))["sites"] == []
    assert ok(administrator.post(f"{path}/details", {"institute": ""}))["institute"] is None
    assert [each["id"] for each in ok(administrator.get("/users?email=NEW@example.edu"))["results"]] == [made["id"]]
    assert ok(administrator.post(f"{path}/erase"))["name"] is None
    assert "Name" not in administrator.get("/events").text


def test_the_form_fills_in_a_name_and_overwrites_none(site, student):
    for name in ("First", "Second"):
        ok(student.post("/account-requests", APPLICATION.value | {"applicant_name": name, "institute": "Law"}), 201)
    assert (ok(student.get("/me"))["name"], ok(student.get("/me"))["institute"]) == ("First", "Law")


def test_maintenance_lost_jobs_and_demand(job, student, administrator):
    window = ok(administrator.post("/maintenance-windows", WINDOW.value), 201)
    assert ok(student.get("/sites/demo"))["maintenance"][0]["starts_at"] == "2099-01-10T07:00:00Z"
    ok(administrator.post(f"/maintenance-windows/{window['id']}/end"))
    assert ok(student.get("/sites/demo"))["maintenance"] == []
    Job.objects.update(state="lost")
    assert ok(administrator.post(f"{job}/settle", {"outcome": "failed"}))["state"] == "failed"
    assert ok(administrator.get("/demand?site=demo"))["total"]["jobs"] == 1


def test_the_state_of_things(site, administrator):
    Mail.objects.create(to="a@example.edu", failures=2, error="The server is away.")
    site.login_statuses.create(user="svc", failures=1, error="No route to the host.")
    status = ok(administrator.get("/status"))
    assert (status["sites"][0]["health"], status["sites"][0]["troubles"]) == ("unreachable", ["No route to the host."])
    assert (status["stuck_mails"], status["last_backup_at"], status["worker_runs"]) == (1, None, False)
    page = AdminBrowser(administrator.user).read("/admin/")
    for words in ("No route to the host.", "The server is away.", "jobgate backup", "lists no mail domains"):
        assert words in page
