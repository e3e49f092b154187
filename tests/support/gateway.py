"""A real gateway, driven only by its command and its API."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import httpx

from sites.sandbox.ports import Ports
from tests.support.daemons import require_daemons
from tests.support.waiting import eventually

JOBGATE = str(Path(sys.executable).with_name("jobgate"))
FINAL = ("completed", "failed", "cancelled", "lost")
PLAIN_HTTP = {"trust_env": False, "verify": False}  # loading the certificates takes 40 ms for each client
ROOMY = [{"name": "any", "gpus": 1, "memory": "8G", "disk": "1G"}]
USUAL_PEOPLE = {"admin": ["--admin", "--employee"], "researcher": ["--employee"]}
_SCRATCH = tempfile.TemporaryDirectory(prefix="jobgate-template-")


class Person(httpx.Client):
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=70, limits=limits, **PLAIN_HTTP)

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, response.text
        return response.json()

    def make(self, path, body=None, **options):
        response = self.post(path, json=body, **options)
        assert response.is_success, response.text
        return response.json()


class Account:
    """An account and its owner, with verbs for jobs."""

    def __init__(self, owner, account_id):
        self.owner, self.id = owner, account_id

    @property
    def workspace(self):
        return Path(eventually(lambda: self.owner.read(f"/accounts/{self.id}")["workspace"]))

    def submit(self, script, resources=None, **fields):
        resources = {"gpus": 1, "walltime": "10m"} if resources is None else resources
        return self.owner.make("/jobs", {"account": self.id, "script": script, "resources": resources, **fields})

    def job(self, job):
        return self.owner.read(f"/jobs/{job['id']}")

    def wait(self, job, *states, seconds=120, **fields):
        """Wait for one of the states, by default a final one, and for the fields' values."""

        def arrived():
            now = self.job(job)
            is_there = now["state"] in (states or FINAL) and fields.items() <= now.items()
            assert is_there or now["state"] not in FINAL, now
            return is_there and now

        return eventually(arrived, seconds, explain=lambda: self.job(job))

    def log(self, job, stream="stdout", **query):
        response = self.owner.get(f"/jobs/{job['id']}/logs", params={"stream": stream, **query})
        assert response.status_code == 200, response.text
        return response.text

    def wait_for_log(self, job, text):
        eventually(lambda: text in self.log(job), explain=lambda: (self.job(job), self.log(job, "stderr")))

    def control(self, job, verb):
        return self.owner.make(f"/jobs/{job['id']}/{verb}")

    def run(self, script, *args, **fields):
        """Return the job when it has ended, with its output."""
        job = self.wait(self.submit(script, *args, **fields))
        return job | {"stdout": self.log(job), "stderr": self.log(job, "stderr")}


@cache
def _prepared_database():
    """Return a migrated database with the usual people, and their tokens."""
    gateway = Gateway(Path(_SCRATCH.name), is_new=True)
    tokens = {name: gateway.add_person(name, *flags) for name, flags in USUAL_PEOPLE.items()}
    gateway.ports.release()
    with closing(sqlite3.connect(file := gateway.home / "jobgate.sqlite3")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # so that the one file has it all
    return file, tokens


class Gateway:
    """Keyword arguments are settings: `broker_url=...` sets JOBGATE_BROKER_URL.

    Unless it `is_new`, it starts from a database that is migrated and has the usual people, which saves seconds.
    """

    def __init__(self, folder, *, is_new=False, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.home, self.log_file = folder, folder / "home", folder / "gateway.log"
        self.ports = Ports(folder / "ports.json")
        self.port = self.ports.of("web")
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("JOBGATE_", "DJANGO_"))}
        self.env |= {f"JOBGATE_{name.upper()}": str(value) for name, value in (settings | {"home": self.home}).items()}
        self._tokens = {}
        if "database_url" not in settings and not is_new and not self.home.exists():
            self.home.mkdir(mode=0o700)
            database, self._tokens = _prepared_database()
            shutil.copy(database, self.home)
        self.processes = []
        self._people = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(30)
            finally:
                process.kill()
        for person in self._people.values():
            person.close()
        self.ports.release()

    def cli(self, *args, check=True, input=None):
        done = subprocess.run([JOBGATE, *map(str, args)], env=self.env, input=input, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def python(self, code):
        """Run code on the gateway's database, with its models at hand."""
        return self.cli("manage", "shell", "-v0", "-c", code).stdout

    def mail(self, *words):
        texts = [file.read_text() for file in (self.home / "mail").glob("*")]
        return [text for text in texts if all(word in text for word in words)]

    def start(self, *args):
        require_daemons()
        with self.log_file.open("a") as log:
            self.processes.append(subprocess.Popen([JOBGATE, *map(str, args)], env=self.env, stdout=log, stderr=log))
        return self.processes[-1]

    def serve(self):
        process = self.start("serve", "--port", self.port, "--tunnel-port", self.ports.of("tunnel"))
        eventually(lambda: self.probe("/readyz") == 200, explain=self.log_file.read_text)
        return process

    def probe(self, path, url=None):
        try:
            return httpx.get((url or self.url) + path, timeout=30, **PLAIN_HTTP).status_code
        except httpx.TransportError:
            return None

    def add_site(self, name, cluster, *flags, check=True):
        """Later flags win, so `flags` can replace any of the usual ones."""
        profile = self.folder / f"{name}.toml"
        profile.write_text(cluster.profile_text)
        usual = ["--profile", profile, "--host", cluster.host, "--port", cluster.port, "--user", cluster.user]
        usual += ["--known-hosts", cluster.known_hosts, "--key", cluster.key, "--pool", ",".join(cluster.pool)]
        usual += [] if cluster.pool else ["--shared-user"]
        return self.cli("site", "add", name, *usual, *flags, check=check)

    def add_person(self, name, *flags):
        self.cli("user", "add", f"{name}@example.edu", *flags)
        return self.cli("token", "add", f"{name}@example.edu").stdout.strip()

    def person(self, name, *flags):
        if name not in self._people:
            self._people[name] = Person(self.url, self._tokens.get(name) or self.add_person(name, *flags))
        return self._people[name]

    @property
    def admin(self):
        return self.person("admin", *USUAL_PEOPLE["admin"])

    def account(self, site, job_classes=ROOMY, project="Tests", **approval):
        """An approved account of an employee."""
        owner = self.person("researcher", *USUAL_PEOPLE["researcher"])
        application = {"site": site, "project": project, "duration_months": 1, "job_classes": job_classes}
        request = owner.make("/account-requests", application)
        return Account(owner, self.admin.make(f"/account-requests/{request['id']}/approve", approval)["account"])
