"""What an account's life does on the cluster: its Unix account, Slurm's limits, the site's command, its folders."""

import json
import stat
from pathlib import Path

import pytest
from django.utils import timezone

from accounts import models
from accounts.grants import lifecycle
from accounts.grants.grants import change_grant
from accounts.provisioning import unix_users
from accounts.provisioning.disk_usage import measure
from accounts.provisioning.workspace import provision
from accounts.schemas import Terms
from sites.models import Site
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.connecting import stored_site
from tests.support.gateway import ROOMY, Account
from tests.support.people import ok
from tests.support.waiting import eventually

QUEUE = "zen3_0512_a100x2"
HOOK = """#!/bin/bash
read -r account
[ ! -e ~/hook-fails ] || { echo "LDAP is down" >&2; exit 3; }
echo "$account" >>~/hook-calls
[[ $account != *'"project": "Personal"'* ]] || echo unix_user=pool4
"""
AWKWARD = 'It\'s $(touch ~/ran) `touch ~/ran` "ü" %s\\n'


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    profile = quick_profile("vsc5", '[accounts]\ncommand = "~/hook"')
    with cluster_for(tmp_path_factory.mktemp("life"), profile, accounting=True, pool=8) as cluster:
        ask(cluster, "cat >hook; chmod +x hook; touch hook-calls", input=HOOK)
        gateway.add_site("life", cluster, "--pool", "pool1,pool2,pool3")
        yield cluster


def approved(gateway, approval=None, **application):
    owner = gateway.person("researcher", "--employee")
    application = {"site": "life", "project": "Tests", "duration_months": 1, "job_classes": ROOMY} | application
    path = "/account-requests/" + owner.make("/account-requests", application)["id"]
    return Account(owner, gateway.admin.make(f"{path}/approve", approval)["account"])


def calls(cluster, account):
    everything = map(json.loads, (cluster.home / "hook-calls").read_text().splitlines())
    return [call for call in everything if call["id"] == account.id]


def limits(cluster):
    columns = "MaxTRESPerJob,GrpTRES,MaxSubmitJobs"
    return ask(cluster, f"sacctmgr -nP show association where user=pool1 format={columns}").strip()


def change(gateway, account, code):
    gateway.python(
        "from django.utils.timezone import now\n"
        "from accounts.grants import lifecycle\nfrom accounts.provisioning import unix_users\n"
        f"row = Account.objects.filter(pk='{account.id}'); admin = User.objects.get(is_staff=True)\n{code}"
    )


@pytest.fixture(scope="module")
def account(gateway, cluster):
    (cluster.home / "hook-fails").touch()
    account = approved(gateway, {"max_gpus_in_use": 2}, project=AWKWARD)
    eventually(lambda: "is tried again" in account.owner.read(f"/accounts/{account.id}")["detail"])
    assert "LDAP" not in account.owner.get(f"/accounts/{account.id}").text
    assert "status 3: LDAP is down" in gateway.python("print(SyncTask.objects.exclude(error='').get().error)")
    (cluster.home / "hook-fails").unlink()
    assert account.workspace
    return account


def test_the_sites_command_gets_the_account_before_it_is_active(cluster, account):
    first = calls(cluster, account)[0]
    assert (first["occasion"], first["project"], first["state"]) == ("approved", AWKWARD, "provisioning")
    assert (first["unix_user"], first["unix_user_is"], first["disk_mib"]) == ("pool1", "leased", 1024)
    assert not (cluster.home / "ran").exists()


def test_the_sites_command_can_name_a_personal_unix_account(gateway, account):
    assert approved(gateway, project="Personal").run("id -un")["stdout"] == "pool4\n"


def test_the_grant_binds_a_job_that_calls_sbatch_itself(cluster, account):
    assert limits(cluster) == "gres/gpu=1|gres/gpu=2|"
    sbatch = f"sbatch --parsable -p {QUEUE} -q {QUEUE} -o /dev/null --gres=gpu:2 --wrap true"
    external_job = ask(cluster, sbatch, user="pool1").strip()
    eventually(lambda: ask(cluster, f"squeue -h -j {external_job} -o %r") == "AssocMaxGRESPerJob\n")
    ask(cluster, f"scancel {external_job}")


def test_the_admin_shows_the_very_files_that_the_cluster_got(gateway, account):
    job = account.run("echo '<a&b>'", env={"A": "b c"})
    shown = gateway.python(
        "import html, json; from django.contrib import admin\n"
        f"desk, job = admin.site.get_model_admin(Job), Job.objects.get(pk='{job['id']}')\n"
        "print(json.dumps([html.unescape(part(job)[5:-6]) for part in (desk.script, desk.wrapper, desk.settings)]))"
    )
    folder = account.workspace.with_name("jobs") / job["id"]
    assert json.loads(shown) == [(folder / name).read_text() for name in ("script", "attempt-1/wrapper", "launch")]


def test_a_courses_students_read_the_common_folder_and_nothing_else(gateway, account):
    student = gateway.person("pupil")
    teachers = approved(gateway, students="pupil@example.edu")
    own = Account(student, student.read("/accounts")["results"][0]["id"])
    assert teachers.run("echo notes >common/notes; chmod 644 common/notes; echo answers >exam")["exit_code"] == 0
    job = own.run(f"cat common/notes; touch common/mine; rm -f common/notes; cat {teachers.workspace}/exam")
    assert (job["stdout"], job["stderr"].count("Permission denied")) == ("notes\n", 3)


def test_an_account_over_its_disk_takes_only_setup_jobs(gateway, account):
    account.run("head -c 3M /dev/urandom >large")
    small = "grant = row.get().grant_json; grant['job_classes'][0]['disk'] = '1M'"
    change(gateway, account, f"{small}; row.update(grant_json=grant, disk_due_at=now())")
    eventually(lambda: account.owner.read(f"/accounts/{account.id}/usage")["disk_used_mib"] == 3)
    answer = account.owner.post("/jobs", json={"account": account.id, "script": "true", "resources": {"gpus": 1}})
    assert [error["code"] for error in answer.json()["errors"]] == ["disk_exceeded"]
    assert account.run("rm large", {}, setup=True)["state"] == "completed"
    eventually(lambda: account.owner.read(f"/accounts/{account.id}/usage")["disk_used_mib"] == 0)


def test_the_end_closes_slurm_and_the_service_account_returns_once_it_is_clear(gateway, cluster, account):
    gateway.cli("site", "update", "life", "--pool", "pool1")
    folder, waiting = account.workspace.parent, approved(gateway)
    eventually(lambda: gateway.mail("The pool of life is empty"))
    change(gateway, account, "row.update(expires_at=now()); lifecycle.apply_end_dates()")
    eventually(lambda: limits(cluster).endswith("|0"))
    assert calls(cluster, account)[-1]["occasion"] == "expired"

    change(gateway, account, "lifecycle.close(account=row.get(), admin=admin)")
    eventually(lambda: calls(cluster, account)[-1]["occasion"] == "closed")
    sync_done = "import time\nwhile row.get().sync_tasks.exists(): time.sleep(0.1)\n"
    change(gateway, account, f"{sync_done}unix_users.release(lease=row.get().leases.get(), admin=admin)")
    eventually(lambda: "earlier project are still in" in waiting.owner.read(f"/accounts/{waiting.id}")["detail"])
    ask(cluster, f"rm -rf '{folder}'", user="pool1")
    assert waiting.run("id -un")["stdout"] == "pool1\n"
    assert limits(cluster) == "gres/gpu=1||"


class Lab:
    """A site on the same cluster, with pool5 and up, whose worker's steps are taken in this process."""

    def __init__(self, cluster, owner, admin, root):
        self.cluster, self.owner, self.admin = cluster, owner, admin
        self.profile = quick_profile("vsc5").replace("~/jobgate", f"~/{root}")
        self.site = self.add_site(pool=["pool5", "pool6", "pool7"])

    def add_site(self, **fields):
        return stored_site(self.cluster, **{"profile_text": self.profile} | fields)

    def work(self):
        """One round, without the pauses after failures."""
        for model in (models.SyncTask, models.Account):
            model.objects.update(due_at=timezone.now())
        for site in Site.objects.all():
            provision(site)

    def account(self, approval=None, site=None, **application):
        usual = {"site": (site or self.site).name, "project": "Tests", "duration_months": 1, "job_classes": ROOMY}
        request = ok(self.owner.post("/account-requests", usual | application), 201)
        made = ok(self.admin.post(f"/account-requests/{request['id']}/approve", approval))["account"]
        self.work()
        return models.Account.objects.get(pk=made)

    def step(self, verb, account, **more):
        verb(account=account, admin=self.admin.user, **more)
        self.work()
        account.refresh_from_db()

    def end(self, account):
        self.step(lifecycle.close, account)
        ask(self.cluster, f"rm -rf '{account.folder}'", user=account.unix_user)
        unix_users.release(lease=account.leases.get(), admin=self.admin.user)

    def limits(self):
        """pool5's own, for each partition."""
        columns = "Partition,MaxTRESPerJob,GrpTRES,MaxJobs,MaxSubmitJobs"
        return sorted(ask(self.cluster, f"sacctmgr -nP show assoc woplimits where user=pool5 format={columns}").split())

    def readers(self, course):
        common = course.common_folder
        return [user for user in self.cluster.pool[4:] if not self.cluster.run(f"ls '{common}'", user=user).returncode]

    def passers(self):
        """Who gets through pool5's home."""
        home = self.cluster.home_of("pool5")
        return [user for user in self.cluster.pool[4:] if not self.cluster.run(f"cd '{home}'", user=user).returncode]


@pytest.fixture
def lab(cluster, tutor, administrator, tmp_path):
    yield Lab(cluster, tutor, administrator, tmp_path.name)
    ask(cluster, "sacctmgr -i modify user pool5 set MaxTRESPerJob=cpu=-1,gres/gpu=-1 GrpTRES=gres/gpu=-1 MaxJobs=-1")
    ask(cluster, "sacctmgr -i modify user pool5 set MaxSubmitJobs=-1")
    ask(cluster, "setfacl -b ~ && chmod 700 ~", user="pool5")


@pytest.fixture
def replace_program(cluster):
    """Put a line of shell before one of the cluster's programs. None takes it away."""
    originals = {}

    def replace_program(name, line):
        path = cluster.folder / "bin" / name
        path.write_text(originals.setdefault(path, path.read_text()).replace("\n", f"\n{line or ''}\n", 1))

    yield replace_program
    for path, text in originals.items():
        path.write_text(text)


def test_the_sites_limits_are_a_ceiling_and_come_back_at_the_end_of_the_lease(cluster, lab):
    own = "MaxTRESPerJob=cpu=50 GrpTRES=gres/gpu=3 MaxSubmitJobs=40"
    ask(cluster, f"sacctmgr -i modify user pool5 set {own} && sacctmgr -i modify account sandbox set MaxJobs=5")
    ask(cluster, f"sacctmgr -i add user pool5 account=sandbox partition={QUEUE} MaxJobs=20")
    try:
        account = lab.account({"max_gpus_in_use": 8, "max_running_jobs": 9})
        assert lab.limits() == [f"{QUEUE}|gres/gpu=1|gres/gpu=8|9|", "|cpu=50,gres/gpu=1|gres/gpu=3||40"]
        assert "GrpTRES=gres/gpu=3" in account.scheduler_limits
        lab.step(change_grant, account, terms=Terms(max_gpus_in_use=2, max_running_jobs=4))
        lab.step(lifecycle.suspend, account)
        assert lab.limits() == [f"{QUEUE}|gres/gpu=1|gres/gpu=2|4|0", "|cpu=50,gres/gpu=1|gres/gpu=2|4|0"]
        lab.step(lifecycle.resume, account)

        ask(cluster, f"sacctmgr -i modify user pool5 where partition={QUEUE} set GrpTRES=gres/gpu=7")
        ask(cluster, "sacctmgr -i modify account sandbox set MaxJobs=3")
        models.Lease.objects.update(limits_due_at=timezone.now())  # a day later
        lifecycle.apply_end_dates()
        lab.work()
        assert lab.limits() == [f"{QUEUE}|gres/gpu=1|gres/gpu=2|4|", "|cpu=50,gres/gpu=1|gres/gpu=2||40"]
        lab.end(account)
        lab.work()
        assert lab.limits() == [f"{QUEUE}||gres/gpu=7|20|", "|cpu=50|gres/gpu=3||40"]
    finally:
        ask(cluster, f"sacctmgr -i delete user pool5 where partition={QUEUE}")
        ask(cluster, "sacctmgr -i modify account sandbox set MaxJobs=-1")


@pytest.mark.parametrize(
    "fault",
    [
        "echo 'Connection refused' >&2; exit 1",
        'case $* in *modify*) echo "Access/permission denied"; exit 1; esac',
        'case $AGAIN$* in -i*) AGAIN=1 "$0" "$@"; exit 124; esac',
    ],
    ids=["down", "no longer an operator", "applied but timed out"],
)
def test_a_failed_sacctmgr_is_tried_again(lab, replace_program, fault):
    account = lab.account()
    lab.step(lifecycle.suspend, account)
    replace_program("sacctmgr", fault)
    lab.step(lifecycle.resume, account)
    assert account.sync_tasks.get().failures == 1
    replace_program("sacctmgr", None)
    lab.work()
    assert (lab.limits(), account.sync_tasks.count()) == (["|gres/gpu=1|||"], 0)

    replace_program("sacctmgr", fault.replace('echo "Access/permission denied"; ', ""))
    lab.end(account)
    assert lab.account().unix_user == "pool6"  # pool5 is not free before its limits are restored
    replace_program("sacctmgr", None)
    lab.work()
    assert lab.limits() == ["||||"]


def test_a_control_account_that_is_no_operator_holds_nothing_up(lab):
    account = lab.account(site=lab.add_site(user="pool8", pool=["pool5"]))
    assert (account.state, account.sync_tasks.count(), lab.limits()) == ("active", 0, ["||||"])
    assert "not an operator" in account.scheduler_limits


def test_a_block_by_the_site_is_kept_and_reported(cluster, lab):
    ask(cluster, "sacctmgr -i modify user pool5 set MaxSubmitJobs=0")
    lab.step(change_grant, lab.account(), terms=Terms(max_gpus_in_use=2))
    assert lab.limits() == ["|gres/gpu=1|gres/gpu=2||0"]
    assert models.Mail.objects.filter(body__contains="MaxSubmitJobs=0").count() == 1


def test_a_course_is_open_to_its_students_alone(cluster, lab):
    lab.site.pool = ["pool5", "pool6"]
    lab.site.save()
    course = lab.account(students=["ann@example.edu", "bob@example.edu"])
    models.Account.objects.update(disk_due_at=timezone.now())
    measure(course)
    assert lab.readers(course) == lab.passers() == ["pool5", "pool6"]
    assert not Path(course.common_folder).stat().st_mode & stat.S_IRWXO

    leaver, latecomer = course.students.get(unix_user="pool6"), course.students.get(unix_user="")
    lab.step(unix_users.use_personal_unix_user, latecomer, unix_user="pool8")
    assert lab.readers(course) == lab.passers() == ["pool5", "pool6", "pool8"]
    assert cluster.run(f"ls '{course.folder}' || ls '{course.workspace}'", user="pool8").returncode
    lab.end(leaver)
    assert lab.account().unix_user == "pool6"
    assert lab.readers(course) == lab.passers() == ["pool5", "pool8"]
    lab.step(lifecycle.close, course)
    assert lab.readers(course) == lab.passers() == ["pool5"]


def test_a_students_service_account_is_not_leased_again_while_it_can_read_the_course(lab, replace_program):
    course = lab.account(students="ann@example.edu")
    replace_program("setfacl", "exit 1")
    lab.end(course.students.get())
    assert lab.account().unix_user == "pool7"
    assert "pool6" in lab.passers()


@pytest.mark.parametrize("has_acls", [True, False])
def test_a_course_that_was_open_to_everyone_is_closed(cluster, lab, replace_program, has_acls):
    course = lab.account(students="ann@example.edu")
    folders = f"~ '{course.folder}/..' '{course.folder}' '{course.common_folder}'"
    ask(cluster, f"setfacl -b {folders}; chmod 711 {folders}; chmod 755 '{course.common_folder}'", user="pool5")
    models.Account.objects.filter(pk=course.pk).update(common_is_public=True, common_readers=[])
    assert len(lab.readers(course)) == 4
    if not has_acls:
        replace_program("setfacl", "echo 'setfacl: Operation not supported' >&2; exit 1")
    for _ in range(2):
        lab.step(change_grant, course, terms=Terms())
    assert lab.readers(course) == lab.passers() == (["pool5", "pool6"] if has_acls else ["pool5"])
    told = models.Mail.objects.filter(body__contains="Operation not supported").values_list("to", flat=True)
    assert sorted(told) == ([] if has_acls else ["admin@example.edu", "tutor@example.edu"])

    replace_program("setfacl", None)
    models.Account.objects.update(disk_due_at=timezone.now())
    measure(course)
    lab.work()
    course.refresh_from_db()
    assert (lab.readers(course), course.common_problem) == (["pool5", "pool6"], "")


@pytest.mark.parametrize("left_by", ["closing", "tying"])
def test_the_control_account_goes_to_the_next_project_once_the_files_are_gone(cluster, lab, left_by):
    site = lab.add_site()
    first, second = lab.account(site=site), lab.account(site=site)
    assert [(each.state, each.unix_user) for each in (first, second)] == [("active", "jobgate"), ("provisioning", "")]
    folder = first.folder
    lab.step(lifecycle.close, first) if left_by == "closing" else lab.step(
        unix_users.use_personal_unix_user, first, unix_user="pool8"
    )
    second.refresh_from_db()
    assert f"an earlier project are still in {folder}" in second.detail
    assert models.Mail.objects.filter(to="admin@example.edu", body__contains=folder).count() == 1
    ask(cluster, f"rm -rf '{folder}'")
    lab.work()
    assert models.Account.objects.get(pk=second.pk).state == "active"


def test_without_a_pool_the_sites_command_can_give_each_account_a_unix_user(lab):
    site = lab.add_site()
    lab.account(site=site)
    site.profile_text += '[accounts]\ncommand = "echo unix_user=pool8"'
    site.save()
    second = lab.account(site=site)
    lab.work()
    second.refresh_from_db()
    assert (second.state, second.unix_user) == ("active", "pool8")
    assert not models.Mail.objects.filter(subject__contains="needs a Unix account")


def test_a_login_host_with_another_name_and_key_is_known_by_the_other_sites_files(cluster, lab, tmp_path):
    ask(cluster, "ssh-keygen -q -t ecdsa -N '' -f second_host_key")
    port = cluster.start_sshd("second", f"HostKey {cluster.home}/second_host_key")
    (tmp_path / "hosts").write_text(f"[{cluster.host}]:{port} {(cluster.home / 'second_host_key.pub').read_text()}")
    first = lab.account()
    second = lab.account(site=lab.add_site(port=port, known_hosts_file=str(tmp_path / "hosts"), pool=["pool5"]))
    assert second.state == "provisioning"
    assert f"a project of {first.site}" in second.detail
