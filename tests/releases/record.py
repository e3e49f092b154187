"""Keep what this version stores and promises, for every later one to be tested against. Run it once, at a release:

.venv/bin/python -m tests.releases.record
"""

import json
import os
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import django

from tests.support.clusters import ask, cluster_for, quick_profile
from tests.support.gateway import Gateway
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
SETTINGS = {"secret_key": "an example, which guards nothing but this fixture: 0123456789", "job_folder_days": 0}
SETTINGS |= {"event_days": 0, "tunnel_url": "https://jobgate.example.edu"}


def use(gateway, cluster):
    """Leave jobs that have ended, one that ends while the gateway is down, and one that is not sent yet."""
    gateway.add_site("lab", cluster)
    account = gateway.account("lab", gpu_hours=100)
    owner, workspace = account.owner, account.workspace
    owner.put(f"/accounts/{account.id}/files/data/é.txt", content=b"kept\n").raise_for_status()
    gateway.admin.make(f"/accounts/{account.id}/members", {"email": gateway.person("member").read("/me")["email"]})
    done = account.run("echo out; echo err >&2; sleep 3", name="done", labels={"sweep": "lr"})
    array = account.run("echo $JOBGATE_TASK_ID; exit $((JOBGATE_TASK_ID - 1))", array="1-2")
    parent = account.run("sbatch --wait --gres=gpu:1 --time=5 --wrap 'echo child'")
    (child,) = eventually(lambda: owner.read(f"/jobs?parent={parent['id']}&state=completed")["results"])
    away = account.wait(account.submit("until [ -e go ]; do sleep 0.1; done; echo away; exit 3"), "running")
    unsent = account.submit("echo $KEY $1", env={"KEY": {"secret": "sealed"}}, args=["it's"], after=[away["id"]])
    account.wait(unsent, "accepted", reason="dependency")

    paths = ["/me", "/account-requests", f"/accounts/{account.id}/members", f"/events?subject={done['id']}"]
    paths += [f"/jobs/{job['id']}{more}" for job in (done, array) for more in ("", "/request", "/tasks", "/usage")]
    paths += [f"/jobs/{child['id']}", f"/jobs?parent={parent['id']}"]
    facts = {"token": owner.headers["Authorization"].split()[1], "account": account.id}
    facts |= {"jobs": {"done": done["id"], "away": away["id"], "unsent": unsent["id"]}}
    return workspace, facts | {"replies": {path: owner.read(path) for path in paths}}


def record(folder, into):
    profile = quick_profile("vsc5", 'environment.sample_interval = "1s"')
    with (
        cluster_for(folder / "cluster", profile) as cluster,
        Gateway(folder / "gateway", is_new=True, **SETTINGS) as gateway,
    ):
        server = gateway.serve()
        workspace, facts = use(gateway, cluster)
        server.terminate()
        server.wait()
        (workspace / "go").touch()
        eventually(lambda: not ask(cluster, "squeue -h"))
        with closing(sqlite3.connect(gateway.home / "jobgate.sqlite3")) as database, database:
            for table in ("accounts_account", "accounts_token"):  # or the fixture would run out
                database.execute(f"UPDATE {table} SET expires_at = '2999-01-01 00:00:00'")
        into.mkdir()
        gateway.cli("backup", into / "backup.zip")
        with tarfile.open(into / "account-folder.tar.gz", "w:gz") as archive:
            archive.add(workspace.parent, ".")
    (into / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    (into / "names.txt").write_text(
        "".join(f"{line}\n" for line in sorted(import_module("tests.releases.surface").names()))
    )
    shutil.copy(ROOT / "openapi/schema.yaml", into)


if __name__ == "__main__":
    os.environ.setdefault("JOBGATE_SANDBOX_CACHE", str(ROOT / ".cache" / "sandbox"))
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory(prefix="jobgate-release-") as name:
        Path(name).chmod(0o755)
        record(Path(name), Path(__file__).with_name(version("jobgate")))
