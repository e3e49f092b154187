"""What an account's life does on the cluster: its Unix account, Slurm's limits, the site's command, its folders."""

import json

import pytest

from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY, Account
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
    with cluster_for(tmp_path_factory.mktemp("life"), profile, accounting=True, pool=4) as cluster:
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
        "from django.utils.timezone import now; from accounts import leases, lifecycle\n"
        f"row = Account.objects.filter(pk='{account.id}'); admin = User.objects.get(is_staff=True)\n{code}"
    )


@pytest.fixture(scope="module")
def account(gateway, cluster):
    (cluster.home / "hook-fails").touch()
    account = approved(gateway, {"max_gpus_in_use": 2}, project=AWKWARD)
    eventually(lambda: "is tried again" in account.owner.read(f"/accounts/{account.id}")["detail"])
    assert "LDAP" not in account.owner.get(f"/accounts/{account.id}").text
    assert "status 3: LDAP is down" in gateway.python("print(Errand.objects.exclude(error='').get().error)")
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
    stray = ask(cluster, sbatch, user="pool1").strip()
    eventually(lambda: ask(cluster, f"squeue -h -j {stray} -o %r") == "AssocMaxGRESPerJob\n")
    ask(cluster, f"scancel {stray}")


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
    change(gateway, account, "row.update(expires_at=now()); lifecycle.follow_the_calendar()")
    eventually(lambda: limits(cluster).endswith("|0"))
    assert calls(cluster, account)[-1]["occasion"] == "expired"

    change(gateway, account, "lifecycle.close(account=row.get(), admin=admin)")
    eventually(lambda: calls(cluster, account)[-1]["occasion"] == "closed")
    errand_done = "import time\nwhile row.get().errands.exists(): time.sleep(0.1)\n"
    change(gateway, account, f"{errand_done}leases.release(lease=row.get().leases.get(), admin=admin)")
    eventually(lambda: "earlier project are still in" in waiting.owner.read(f"/accounts/{waiting.id}")["detail"])
    ask(cluster, f"rm -rf '{folder}'", user="pool1")
    assert waiting.run("id -un")["stdout"] == "pool1\n"
    assert limits(cluster) == "gres/gpu=1||"
