"""`jobgate site`, the worker's steps and the doctor's checks, all in this process."""

from contextlib import closing

from typer.testing import CliRunner

from accounts.models import Account
from accounts.provisioning.workspace import provision
from gateway.cli.commands.sites import app
from jobs.dispatch.dispatcher import dispatch
from jobs.tracking.poll import poll
from sites.doctor import access
from sites.doctor.session import Session
from sites.models import Site
from tests.support.people import ok
from tests.support.waiting import eventually


def site_command(*words):
    """A refusal is raised."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def flags_of(cluster):
    """Later flags win over these."""
    files = ["--known-hosts", cluster.known_hosts, "--key", cluster.key]
    return ["--host", cluster.host, "--port", cluster.port, "--user", cluster.user, *files]


def discovered(cluster, *flags):
    done = site_command("discover", *flags_of(cluster), *flags)
    assert done.exit_code == 0, done.output
    return done.stdout


def add_site(cluster, folder, profile_text, *flags, name="lab"):
    (folder / "profile.toml").write_text(profile_text)
    shared = [] if "--pool" in flags else ["--shared-user"]
    done = site_command("add", name, "--profile", folder / "profile.toml", *flags_of(cluster), *shared, *flags)
    assert done.exit_code == 0, done.output
    return Site.objects.get(name=name)


def stored_site(cluster, **fields):
    """Without a login, and so with any fault."""
    usual = {"hosts": [cluster.host], "port": cluster.port, "user": cluster.user, "profile_text": cluster.profile_text}
    files = {"key_file": str(cluster.key), "known_hosts_file": str(cluster.known_hosts)}
    return Site.objects.create(name=f"site{Site.objects.count()}", **usual | files | fields)


def findings(site, *checks):
    """Of these checks alone, or of the logins if there is none."""
    with closing(Session(site)) as visit:
        logins = [*access.hosts(visit), *(access.pool(visit) if visit.connections else ())]
        found = [finding for check in checks for finding in visit.attempt("attempt", check)] if checks else logins
    assert all(bool(finding.fix) == (finding.outcome in ("FAILED", "warning")) for finding in found)
    return found


def details(found, outcome="FAILED"):
    return "\n".join(f"{finding.check}: {finding.detail}" for finding in found if finding.outcome == outcome)


def open_account(owner, administrator, **job_class):
    application = {"site": "lab", "project": "Tests", "duration_months": 1}
    classes = [{"gpus": 2, "memory": "8G", "disk": "1G"} | job_class]
    request = ok(owner.post("/account-requests", application | {"job_classes": classes}), 201)
    account = ok(administrator.post(f"/account-requests/{request['id']}/approve"))["account"]
    provision(Site.objects.get(name="lab"))
    return Account.objects.get(pk=account, state="active")


def work_until(owner, job, state):
    def arrived():
        site = Site.objects.get(name="lab")
        dispatch(site, Account.objects.get(pk=job["account"]).unix_user)
        Site.objects.update(next_poll_at="2000-01-01T00:00Z")
        poll(site)
        now = ok(owner.get(f"/jobs/{job['id']}"))
        assert now["state"] == state or now["state"] not in ("completed", "failed", "cancelled", "lost"), now
        return now["state"] == state and now

    return eventually(arrived, every=0.4, explain=lambda: ok(owner.get(f"/jobs/{job['id']}")))
