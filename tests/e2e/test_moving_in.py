"""A site with existing users moves in, on a Slurm with accounting."""

import time
from datetime import date, timedelta

import pytest

from jobs.children.search import CLOCK_TOLERANCE
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY, Account, Person
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def cluster(gateway, tmp_path_factory):
    """pool1 is the gateway's. pool2 and pool3 stand for people's own accounts."""
    with cluster_for(tmp_path_factory.mktemp("slurm"), quick_profile("vsc5"), pool=3, accounting=True) as cluster:
        gateway.add_site("old", cluster, "--pool", "pool1")
        yield cluster


@pytest.fixture(scope="module")
def draft(gateway, cluster):
    file = gateway.folder / "accounts.csv"
    login = ["--host", cluster.host, "--port", cluster.port, "--user", cluster.user, "--key", cluster.key]
    login += ["--known-hosts", cluster.known_hosts, "--pool", "pool1"]
    gateway.cli("site", "discover", *login, "--accounts", file, "--mail-domain", "example.edu")
    return file


@pytest.fixture(scope="module")
def account(gateway, draft):
    assert "Store this" in gateway.cli("account", "import", draft, input="y\n").stdout
    with Person(gateway.url, gateway.cli("token", "add", "pool2@example.edu").stdout.strip()) as owner:
        assert owner.post("/sites/old/accept-terms").status_code == 204
        yield Account(owner, owner.read("/accounts")["results"][0]["id"])


def test_names_that_the_cluster_lacks_are_found_before_anything_is_stored(gateway, draft):
    heading, second, third = draft.read_text("utf-8-sig").splitlines()
    assert (second.startswith("pool2@example.edu,,,sandbox,"), third.startswith("pool3@")) == (True, True)
    bad = draft.with_name("bad.csv")
    bad.write_text(
        "\n".join([heading, second.replace(",pool2,", ",poool2,"), third.replace(",sandbox,,,,", ",sandbax,,,,")])
    )
    done = gateway.cli("account", "import", bad, "--yes", check=False)
    assert "Row 2: unix_user: The cluster has no Unix account poool2." in done.stderr
    assert "Row 3: scheduler_account: The scheduler has no account or project sandbax. Use `sandbox`" in done.stderr

    application = {"site": "old", "project": "P", "duration_months": 1, "job_classes": ROOMY}
    asked = gateway.admin.make("/account-requests", application)["id"]
    for approval in ({"unix_user": "nobody7"}, {"scheduler_account": "physics"}, {"qos": "fastest"}):
        (error,) = gateway.admin.post(f"/account-requests/{asked}/approve", json=approval).json()["errors"]
        assert (error["code"], error["field"]) == ("unknown_on_cluster", *approval)
    assert gateway.admin.read("/accounts")["results"] == []


def test_a_person_keeps_their_folders(gateway, cluster, draft, account):
    assert "Unchanged: 2." in gateway.cli("account", "import", draft).stdout
    assert gateway.cli("account", "export").stdout.splitlines() == draft.read_text().splitlines()
    assert not gateway.mail("To: pool")
    home = cluster.home_of("pool2")
    directives = f"#SBATCH --gres=gpu:1 -t 5 --chdir={home}/thesis -o out-%j.txt -e {home}/logs/%x.err -J run"
    job = account.run(f"#!/bin/bash\n{directives}\npwd; echo bad >&2", {})
    assert (job["stdout"], job["stderr"]) == (f"{home}/thesis\n", "bad\n")
    assert (home / f"thesis/out-{job['scheduler_job_id']}.txt").read_text() == job["stdout"]
    assert (home / "logs/run.err").read_text() == "bad\n"
    for reply in (gateway.admin.get(f"/jobs/{job['id']}/logs"), account.owner.get(f"/jobs/{job['id']}/files/stdout")):
        assert reply.json()["errors"][0]["code"] == "path_outside_workspace"


def test_the_report_agrees_with_sacct(gateway, cluster, account):
    jobs = [account.submit("sleep 4"), account.submit("sleep 3; exit 1"), account.submit("sleep 2", array="0-2")]
    for job in jobs:
        account.wait(job)

    def by_sacct():
        rows = [
            line.split("|")
            for line in ask(cluster, "sacct -anPX -u pool2 -o state,elapsedraw,alloctres").split("\n")
            if line
        ]
        is_whole = all(row[0] in ("COMPLETED", "FAILED") and "gres/gpu=1" in row[2] for row in rows)
        return is_whole and [int(row[1]) for row in rows]

    runs = eventually(by_sacct, explain=lambda: ask(cluster, "sacct -aPX -o state,elapsedraw,alloctres"))
    (row,) = gateway.admin.read(f"/usage?by=user&from={date.today() - timedelta(days=2)}")["rows"]  # noqa: DTZ011
    assert sum(runs) >= 13
    # sacct also counts the moments in which Slurm launches and ends each script. These sleep for 13 s in all.
    assert round(13 / 3600, 3) <= row["gpu_hours"] <= round(sum(runs) / 3600, 3)


def test_an_update_asks_the_scheduler_and_shows_what_differs(gateway, cluster):
    file, present = gateway.folder / "new.toml", gateway.cli("site", "profile", "old").stdout
    file.write_text(present + "[queues.nowhere]\nnodes = [{ cpus = 4 }]\n")
    assert "There is no queue nowhere" in gateway.cli("site", "update", "old", "--profile", file, check=False).stderr
    file.write_text(present + "[limits]\nmax_gpus = 2\n")
    assert "+max_gpus = 2" in gateway.cli("site", "update", "old", "--profile", file, "--dry-run").stdout
    assert gateway.admin.read("/events?kind=site.changed")["results"] == []
    gateway.cli("site", "update", "old", "--profile", file)
    assert "+max_gpus = 2" in gateway.admin.read("/events?kind=site.changed")["results"][0]["data"]["changes"]
    assert gateway.admin.read("/sites/old")["profile"]["limits"]["max_gpus"] == 2


def test_the_status_has_nodes_reasons_and_the_doctor_finds_a_bad_personal_login(gateway, cluster, account):
    ask(cluster, "scontrol update nodename=node2 state=drain reason='fan is broken'")
    (node,) = eventually(lambda: gateway.admin.read("/status")["sites"][0]["nodes_out"])
    assert (node["name"], node["reason"].startswith("fan is broken")) == ("node2", True)
    assert "fan" not in account.owner.get("/sites/old/availability").text

    gateway.python("Account.objects.filter(unix_user='pool3').update(unix_user='gone', state='provisioning')")
    eventually(lambda: gateway.admin.read("/status")["sites"][0]["troubles"])
    assert gateway.admin.read("/sites/old")["health"] == "ok"
    assert "The cluster has no Unix account gone." in gateway.cli("site", "doctor", "old", check=False).stdout


def test_a_persons_own_jobs_and_those_from_before_a_lease_are_left_alone(gateway, cluster, account):
    sbatch = "sbatch --parsable -H -p zen3_0512_a100x2 -q zen3_0512_a100x2 --gres=gpu:2 -o /dev/null --wrap true"
    before_lease = ask(cluster, sbatch, user="pool1").strip()
    submitted = time.time()
    eventually(lambda: time.time() > submitted + CLOCK_TOLERANCE.seconds + 2)
    leased = gateway.account("old")
    running = [each.wait(each.submit("sleep 600"), "running") for each in (account, leased)]
    own = ask(cluster, sbatch, user="pool2").strip()
    examined = "print(*ChildSearch.objects.values_list('examined_ids', flat=True))"
    eventually(lambda: all(f"'{each}'" in gateway.python(examined) for each in (own, before_lease)), every=2)
    assert ask(cluster, f"squeue -h -o %T -j {own},{before_lease}").split() == ["PENDING"] * 2
    assert gateway.admin.read("/external-jobs")["results"] == []
    assert not {own, before_lease} & {job["scheduler_job_id"] for job in gateway.admin.read("/jobs")["results"]}
    for each, job in zip((account, leased), running, strict=True):
        each.control(job, "cancel")
