"""The two promises to users, against each release's folder here. Those folders are never changed."""

import json
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

from sites.sandbox import Postgres
from tests.releases import surface
from tests.releases.record import SETTINGS
from tests.support.clusters import ask, cluster_for, quick_profile, running
from tests.support.gateway import Account, Gateway, Person

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/facts.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=[each.name for each in RELEASES])

# Nothing that the release stored depends on where the cluster is, but for these columns.
MOVE = """
Site.objects.update(port={0.port}, key_file="{0.key}", known_hosts_file="{0.known_hosts}")
Account.objects.update(folder="{0.home}/jobgate/{1}")
"""


# CHANGELOG.md has the upgrade step for each.
REMOVED_ROUTES = ["/api/v1/jobs/{id}/terminal", "/api/v1/jobs/{id}/terminal/input"]


def api_of(file):
    document = yaml.load(file.read_text(), yaml.CSafeLoader)
    document["paths"] = {path: verbs for path, verbs in document["paths"].items() if path not in REMOVED_ROUTES}
    return surface.api(document)


def broken(old, new):
    """Input may lose a requirement. A new one is a break, unless it is inside a field that is new itself."""
    needs = {line for line in new - old if line.endswith("!") and f"{line.rpartition('.')[0]}: object" in old}
    needs |= {
        line for line in new - old if line.endswith("!") and " ".join(line.split()[:2]) in old and " query " in line
    }
    return needs | {line for line in old - new if not line.endswith("!")}


def within(old, new):
    """A reply may have gained fields, and its sentences may have changed."""
    if isinstance(old, dict):
        return all(name in new and (name in ("detail", "fix", "notes") or within(old[name], new[name])) for name in old)
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@each_release
def test_every_name_still_works(release, pytestconfig):
    (old_sent, old_got), (sent, got) = (
        api_of(release / "schema.yaml"),
        api_of(pytestconfig.rootpath / "openapi/schema.yaml"),
    )
    assert not broken(old_sent, sent)
    assert not old_got - got
    assert not broken(set((release / "names.txt").read_text().splitlines()), surface.names())


def test_a_break_would_be_noticed(pytestconfig):
    assert RELEASES
    schema = pytestconfig.rootpath / "openapi/schema.yaml"
    document = yaml.load(schema.read_text(), yaml.CSafeLoader)
    shapes = document["components"]["schemas"]
    del shapes["Placement"]["properties"]["queue"]
    shapes["Resources"]["required"] = ["gpus"]
    (old_sent, old_got), (sent, got) = api_of(schema), surface.api(document)
    assert "POST /api/v1/jobs application/json body.resources.gpus!" in broken(old_sent, sent)
    assert "GET /api/v1/jobs/{id} 200 application/json body.placement.queue: string" in old_got - got


@pytest.fixture
def cluster(tmp_path):
    with cluster_for(tmp_path / "cluster", quick_profile("vsc5")) as cluster:
        yield cluster


@each_release
@pytest.mark.parametrize("way", ["in place", "restored into PostgreSQL"])
def test_what_it_stored_opens_whole_and_its_jobs_go_on(release, way, cluster, tmp_path):
    facts, settings = json.loads((release / "facts.json").read_text()), dict(SETTINGS)
    (cluster.home / "kept.tar.gz").write_bytes((release / "account-folder.tar.gz").read_bytes())
    folder = f"jobgate/{facts['account']}"
    ask(cluster, f"mkdir -p {folder} && tar -C {folder} -xzf kept.tar.gz")
    with ExitStack() as stack:
        if way != "in place":
            settings["database_url"] = stack.enter_context(running(Postgres(tmp_path))).url
        gateway = stack.enter_context(Gateway(tmp_path / "gateway", is_new=True, **settings))
        if way == "in place":
            with ZipFile(release / "backup.zip") as backup:
                Path(backup.extract("database.sqlite3", gateway.home)).rename(gateway.home / "jobgate.sqlite3")
            gateway.cli("site", "list")  # migrates
        else:
            gateway.cli("restore", release / "backup.zip")
        gateway.python(MOVE.format(cluster, facts["account"]))
        gateway.serve()
        owner = stack.enter_context(Person(gateway.url, facts["token"]))
        account, jobs = Account(owner, facts["account"]), {name: {"id": pk} for name, pk in facts["jobs"].items()}

        for path, reply in facts["replies"].items():
            assert within(reply, owner.read(path)), path
        assert (account.log(jobs["done"]), account.log(jobs["done"], "stderr")) == ("out\n", "err\n")
        assert owner.get(f"/accounts/{account.id}/files/data/é.txt").text == "kept\n"
        assert account.wait(jobs["away"], "failed", exit_code=3)
        assert account.wait(jobs["unsent"], "completed")
        assert (account.log(jobs["away"]), account.log(jobs["unsent"])) == ("away\n", "sealed it's\n")
    assert "Traceback" not in gateway.log_file.read_text()
