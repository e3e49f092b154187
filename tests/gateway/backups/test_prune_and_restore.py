"""Pruning, and restoring an older backup after the database was lost, before a real Slurm.

The worker's services run in this process. The evidence is on the cluster: each job appends its name to a file.
"""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from accounts.grants import lifecycle
from accounts.models import Account, Mail, RestoreCheck
from accounts.provisioning import unix_users
from accounts.provisioning.workspace import provision
from gateway.backups.create import save_backup
from gateway.backups.restore import restore
from jobs.dispatch.dispatcher import dispatch, logins_with_work
from jobs.models import Job
from jobs.retention.after_restore import due_restore_checks, run_restore_check
from jobs.retention.prune import prune_folders
from jobs.tracking.poll import poll
from sites.models import Site
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY, Gateway
from tests.support.people import ok, refused
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("cluster"), quick_profile("vsc5"), pool=3) as cluster:
        yield cluster


class Bench:
    def __init__(self, cluster, owner, admin, folder):
        self.cluster, self.owner, self.admin, self.file = cluster, owner, admin, folder / "backup.zip"
        reach = {"hosts": [cluster.host], "port": cluster.port, "user": cluster.user, "pool": cluster.pool}
        keys = {"key_file": str(cluster.key), "known_hosts_file": str(cluster.known_hosts)}
        profile = cluster.profile_text.replace("~/jobgate", f"~/{folder.name}")
        self.site = Site.objects.create(name="real", profile_text=profile, **reach, **keys)

    def work(self):
        for _, user in due_restore_checks().values_list("site", "unix_user"):
            run_restore_check(self.site, user)
        provision(self.site)
        for _, user in logins_with_work():
            dispatch(self.site, user)
        poll(self.site)
        prune_folders(self.site)

    def until(self, condition):
        eventually(lambda: self.work() or condition(), every=0.5, explain=lambda: list(Job.objects.values()))

    def finish(self):
        self.until(lambda: not Job.objects.filter(ended_at=None).exists())

    def account(self):
        application = {"site": "real", "project": "Tests", "duration_months": 1, "job_classes": ROOMY}
        request = ok(self.owner.post("/account-requests", application), 201)["id"]
        row = Account.objects.filter(pk=ok(self.admin.post(f"/account-requests/{request}/approve"))["account"])
        self.until(row.filter(state="active").exists)
        return row.get()

    def submit(self, account, name, then="", **fields):
        script = f"echo {name}$JOBGATE_TASK_ID | tee -a ~/ran-{self.file.parent.name}; {then}"
        request = {
            "account": str(account.pk),
            "name": name,
            "script": script,
            "resources": {"gpus": 1, "walltime": "5m"},
        }
        return Job.objects.get(pk=ok(self.owner.post("/jobs", request | fields), 202)["id"])

    def ran(self):
        files = [self.cluster.home_of(user) / f"ran-{self.file.parent.name}" for user in self.cluster.pool]
        return sorted(name for file in files if file.exists() for name in file.read_text().split())

    def age(self, *jobs):
        Job.objects.filter(pk__in=[job.pk for job in jobs]).update(ended_at=F("ended_at") - timedelta(days=181))

    def lose_all_and_restore(self):
        call_command("flush", interactive=False)
        restore(self.file)


@pytest.fixture
def bench(transactional_db, cluster, tutor, administrator, tmp_path):
    return Bench(cluster, tutor, administrator, tmp_path)


def outcomes():
    return {job.name: (job.state, job.exit_code) for job in Job.objects.all()}


def test_no_job_runs_again_and_each_gets_its_true_outcome(bench):
    account, owner = bench.account(), bench.owner
    was_queued = bench.submit(account, "was-queued", "exit 4")
    dispatch(bench.site, account.unix_user)
    ran = bench.submit(account, "ran", "exit 3")
    pruned = bench.submit(account, "pruned", "#SBATCH -o out.txt\necho result >result.txt")
    array = bench.submit(account, "array", "exit $JOBGATE_TASK_ID", array="0-1")
    cancelled, unsent = bench.submit(account, "cancelled"), bench.submit(account, "unsent")
    save_backup(bench.file)

    ok(owner.post(f"/jobs/{cancelled.pk}/cancel"))
    Job.objects.filter(pk=unsent.pk).delete()  # as if it had waited all the time
    bench.finish()
    bench.age(was_queued, pruned, array)
    bench.until(lambda: Job.objects.exclude(pruned_at=None).count() == 3)
    for job in (was_queued, pruned, array):
        assert [path.name for path in Path(job.folder).iterdir()] == ["claim"]
    assert Path(account.workspace, "result.txt").read_text() == "result\n"
    for route in ("logs", "files", "files/script", "archive"):
        assert refused(owner.get(f"/jobs/{pruned.pk}/{route}"), 410) == [("job_pruned", None)]
    assert b"".join(owner.get(f"/jobs/{ran.pk}/logs").streaming_content) == b"ran\n"
    before, once = outcomes(), ["array0", "array1", "pruned", "ran", "was-queued"]
    assert bench.ran() == once

    bench.lose_all_and_restore()
    assert ok(owner.post(f"/jobs/{ran.pk}/cancel"), 202)["state"] == "submitting"  # and not "cancelled"
    assert not logins_with_work()
    bench.finish()
    assert outcomes() == before | {"unsent": ("completed", 0)}
    assert bench.ran() == sorted([*once, "unsent"])
    assert Job.objects.get(pk=array.pk).task_counts == {"lost": 2}

    # A database that was put back by other means sends the job again. The claim stops it.
    Job.objects.filter(pk=pruned.pk).update(state="accepted", ended_at=None, pruned_at=None, due_at=timezone.now())
    bench.finish()
    eventually(lambda: not ask(bench.cluster, "squeue -h"))
    assert (outcomes()["pruned"], bench.ran()) == (("completed", 0), sorted([*once, "unsent"]))


def test_leases_that_were_given_out_since_are_not_given_out_again(bench):
    first, admin = bench.account(), bench.admin.user
    bench.submit(first, "ran")
    save_backup(bench.file)

    bench.finish()
    lifecycle.close(account=first, admin=admin)
    ask(bench.cluster, f"rm -r {first.folder}", user="pool1")
    bench.work()
    unix_users.release(lease=first.leases.get(), admin=admin)
    second, third = bench.account(), bench.account()
    assert (second.unix_user, third.unix_user) == ("pool1", "pool2")

    bench.lose_all_and_restore()
    bench.finish()
    assert (outcomes(), bench.ran()) == ({"ran": ("lost", None)}, ["ran"])
    assert Account.objects.get().state == "suspended"
    assert not Path(first.folder).exists()
    assert bench.account().unix_user == "pool3"
    for folder in (first.folder, second.folder, third.folder):
        assert Mail.objects.filter(to=admin.email, body__contains=folder).count() == 1

    ask(bench.cluster, f"rm -r {third.folder}", user="pool2")
    RestoreCheck.objects.update(due_at=timezone.now())
    assert bench.account().unix_user == "pool2"


def test_the_commands_work_while_the_gateway_serves(cluster, tmp_path):
    with Gateway(tmp_path, heartbeat_file=tmp_path / "alive", is_new=True) as gateway:
        assert "database is empty" in gateway.cli("backup", tmp_path, check=False).stderr
        gateway.serve()
        gateway.add_site("real", cluster)
        account = gateway.account("real")
        gate = account.submit("until [ -e open ]; do sleep 0.2; done")
        waiting = account.submit("echo ran >>count", depends_on=[gate["id"]])
        file = gateway.cli("backup", tmp_path).stdout.strip()
        (account.workspace / "open").touch()
        assert account.wait(waiting)["state"] == "completed"
        later = account.submit("true", hold=True)

        assert "no longer knows: 1" in gateway.cli("restore", file).stdout
        assert account.owner.get(f"/jobs/{later['id']}").status_code == 404
        assert account.job(waiting)["state"] == "completed"
        assert account.run("cat count")["stdout"] == "ran\n"
        assert (tmp_path / "alive").exists()
