"""What the upgrade from 0.1.0 makes of shared Unix users, suspensions, courses and limits in Slurm."""

import json
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.releases.record import SETTINGS
from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import ROOMY, Account, Gateway, Person
from tests.support.waiting import eventually

RELEASE = Path(__file__).with_name("0.1.0")
FACTS = json.loads((RELEASE / "facts.json").read_text())
LIMITS = "sacctmgr -nP show association where user={} format=MaxTRESPerJob,MaxJobs,MaxSubmitJobs"
LONG_AGO = "2020-01-01 00:00:00"


class OldDatabase:
    """The release's database, with further rows as that release would have stored them."""

    def __init__(self, database, cluster):
        self.database, self.cluster = database, cluster
        database.row_factory = sqlite3.Row
        self.first = dict(database.execute("SELECT * FROM accounts_account").fetchone())

    def insert(self, table, **row):
        columns, blanks = ", ".join(row), ", ".join("?" * len(row))
        self.database.execute(f"INSERT INTO accounts_{table} ({columns}) VALUES ({blanks})", [*row.values()])

    def account(self, unix_user, *, released_at=None, **fields):
        pk = uuid.uuid4()
        folder = f"{self.cluster.home_of(unix_user)}/jobgate/{pk}"
        ask(self.cluster, f"umask 077; mkdir -p {folder}/{{workspace,jobs}}", user=unix_user)
        self.insert("account", **self.first | {"id": pk.hex, "unix_user": unix_user, "folder": folder} | fields)
        if unix_user in self.cluster.pool:
            where = {"site_id": self.first["site_id"], "account_id": pk.hex, "unix_user": unix_user, "folder": folder}
            self.insert("lease", created_at=LONG_AGO, released_at=released_at, **where)
        return pk


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_for(tmp_path_factory.mktemp("cluster"), quick_profile("vsc5"), accounting=True, pool=3) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def upgraded(cluster, tmp_path_factory):
    """The accounts by name, on a gateway that has been upgraded in place."""
    with (
        Gateway(tmp_path_factory.mktemp("gateway"), is_new=True, **SETTINGS) as gateway,
        ZipFile(RELEASE / "backup.zip") as backup,
    ):
        file = Path(backup.extract("database.sqlite3", gateway.home)).rename(gateway.home / "jobgate.sqlite3")
        with closing(sqlite3.connect(file)) as database, database:
            ids = fill(OldDatabase(database, cluster), cluster)
        gateway.serve()
        with Person(gateway.url, FACTS["token"]) as owner:
            yield {"gateway": gateway} | {name: Account(owner, str(pk)) for name, pk in ids.items()}


def fill(old, cluster):
    place = [cluster.port, str(cluster.key), str(cluster.known_hosts)]
    old.database.execute("UPDATE clusters_site SET port = ?, key_file = ?, known_hosts_file = ?", place)
    mirrored = {"scheduler_limits": "The grant is mirrored into Slurm's limits."}
    ids = {"one": old.account(cluster.user), "other": old.account(cluster.user)}
    ids["teacher"] = old.account("pool1", is_teachers=True, **mirrored)
    ids["student"] = old.account("pool2", course_id=ids["teacher"].hex)
    old.account("pool3", state="closed", released_at=LONG_AGO, **mirrored)
    ask(cluster, "sacctmgr -i modify user pool1,pool3 set MaxTRESPerJob=gres/gpu=1 MaxJobs=77 MaxSubmitJobs=0")
    share = f"cd jobgate/{ids['teacher']}; mkdir -m 755 common; echo notes >common/notes; chmod go+x . .. ../.."
    ask(cluster, f"umask 022; {share}", user="pool1")
    for name, kinds in {"suspended": ["active", "suspended"], "resumed": ["suspended", "active"]}.items():
        ids[name] = old.account(cluster.user, state="expired")
        for kind in kinds:
            about = {"subject": str(ids[name]), "owner_id": old.first["owner_id"]}
            old.insert("event", kind=f"account.{kind}", data="{}", created_at=LONG_AGO, **about)
    return ids


def test_accounts_that_share_a_user_go_on_and_a_new_one_waits_for_the_flag(upgraded):
    gateway, owner = upgraded["gateway"], upgraded["one"].owner
    jobs = {upgraded[name]: upgraded[name].submit("id -un") for name in ("one", "other")}
    application = {"site": "lab", "project": "New", "duration_months": 1, "job_classes": ROOMY}
    request = owner.make("/account-requests", application)
    admin = gateway.person("second-admin", "--admin")
    new = Account(owner, admin.make(f"/account-requests/{request['id']}/approve")["account"])
    eventually(lambda: gateway.mail("needs a Unix account"))
    assert owner.read(f"/accounts/{new.id}")["state"] == "provisioning"
    gateway.cli("site", "update", "lab", "--shared-user")
    assert new.workspace.is_dir()
    assert "accounts still run as jobgate" in gateway.cli("site", "update", "lab", "--no-shared-user").stderr
    assert [account.log(account.wait(job, "completed")) for account, job in jobs.items()] == ["jobgate\n"] * 2


def test_an_old_course_is_closed_to_all_but_its_students(cluster, upgraded):
    notes = upgraded["teacher"].workspace.with_name("common") / "notes"
    eventually(lambda: cluster.run(f"cd {cluster.home_of('pool1')}", user="pool3").returncode)
    eventually(lambda: cluster.run(f"cat {notes}", user="pool2").stdout == "notes\n")
    assert "Permission denied" in cluster.run(f"cat {notes}", user="pool3").stderr


def test_limits_that_the_gateway_left_behind_are_lifted_and_the_sites_stay(cluster, upgraded):
    eventually(lambda: ask(cluster, LIMITS.format("pool1")) == "gres/gpu=1|77|\n")
    eventually(lambda: ask(cluster, LIMITS.format("pool3")) == "|77|\n")


def test_an_account_that_expired_while_suspended_stays_suspended(upgraded):
    with closing(sqlite3.connect(upgraded["gateway"].home / "jobgate.sqlite3")) as database:
        found = database.execute("SELECT id FROM accounts_account WHERE is_suspended").fetchall()
    assert found == [(uuid.UUID(upgraded["suspended"].id).hex,)]
