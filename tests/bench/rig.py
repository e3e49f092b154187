"""What every row runs on: a real Slurm and sshd, and `jobgate serve` in front of them."""

import http.client
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from sites.sandbox import Postgres, Redis
from sites.sandbox.daemon import accepts
from tests.bench import rest_api
from tests.support.clusters import ask, cluster_for, running
from tests.support.gateway import Gateway
from tests.support.waiting import eventually

POLL_SECONDS = 30
PROFILE = f"""format = 1
name = "bench"
scheduler = "slurm"
poll_interval = "{POLL_SECONDS}s"
gpus.v100 = {{ memory = "32G", gres_type = "v100" }}
queues.gpu.nodes = [{{ count = 1, gpu = "v100", gpus = 8, cpus = 128, memory = "500G" }}]
interactive.enabled = true
apps.socket = {{ title = "Echo", command = "exec {sys.executable} -P {Path(__file__).with_name("echo_app.py")}" }}
"""
# Slurm's own defaults for scheduling. The sandbox's would have it schedule anew at each submit.
SLURM = {"MaxJobCount": "200000", "SchedulerParameters": "sched_interval=60"}
JOB = {"script": "#!/bin/bash\ntrue\n", "resources": {"gpus": 1, "memory": "1G", "walltime": "10m"}}
SBATCH = "sbatch --parsable -p gpu --gres=gpu:v100:1 --mem=1G -t 10 job.sh"
CLASSES = [{"gpus": 1, "memory": "8G", "disk": "100G"}]


class Wire:
    """One kept connection to the API. httpx would take as much of the two cores as the gateway does."""

    def __init__(self, account):
        self.http = http.client.HTTPConnection("127.0.0.1", account.owner.base_url.port, timeout=120)
        self.headers = {"Authorization": account.owner.headers["Authorization"], "Content-Type": "application/json"}

    def ask(self, path, body=None):
        self.http.request("GET" if body is None else "POST", f"/api/v1{path}", body and json.dumps(body), self.headers)
        reply = self.http.getresponse()
        text = reply.read()
        assert reply.status < 300, text
        return json.loads(text)


class Link:
    """One way to the login host, with a site and an account that use it."""

    def __init__(self, rig, name, port):
        self.rig, self.name, self.port = rig, name, port
        self.known_hosts = rig.folder / f"{name}.known_hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:{port} {rig.cluster.known_hosts.read_text().split(maxsplit=1)[1]}")
        rig.gateway.add_site(name, rig.cluster, "--port", port, "--known-hosts", self.known_hosts)
        self.account = rig.gateway.account(name, CLASSES)
        self.job = JOB | {"account": self.account.id}
        assert self.account.workspace

    @property
    def options(self):
        keys = ["-i", str(self.rig.cluster.key), "-o", f"UserKnownHostsFile={self.known_hosts}"]
        return ["-F", "none", "-o", "BatchMode=yes", "-o", f"Port={self.port}", *keys]

    def ssh(self, command, *options):
        """With no login shell, which would only slow the baseline."""
        login, command = f"{self.rig.cluster.user}@127.0.0.1", f"PATH={self.rig.cluster.folder}/bin:$PATH {command}"
        return subprocess.run(["ssh", *self.options, *options, login, command], check=True, capture_output=True).stdout

    @contextmanager
    def kept_ssh(self):
        """Yield a function like `ssh` that goes over one connection."""
        control = self.rig.folder / "control"
        login = f"{self.rig.cluster.user}@127.0.0.1"
        with subprocess.Popen(["ssh", *self.options, "-MNS", control, login]) as master:
            try:
                eventually(control.exists)
                yield lambda command: self.ssh(command, "-S", control)
            finally:
                master.terminate()

    def moment_of(self, kind, job):
        """When the gateway noted it, which is after the scheduler has answered."""
        path = f"/events?subject={job['id']}&kind=job.{kind}"
        (event,) = eventually(lambda: self.account.owner.read(path)["results"], 600, every=0.5)
        return datetime.fromisoformat(event["created_at"]).timestamp()


class Rig:
    def __init__(self, folder, stack, database, rounds):
        self.folder, self.stack, self.database, self.rounds = folder, stack, database, rounds
        # The rates are limits against abuse, which one client that stands in for a campus would reach.
        settings = dict.fromkeys(["requests_per_token", "requests_per_address"], 10**7)
        settings["web_processes"] = os.environ.get("JOBGATE_WEB_PROCESSES", "")
        if database == "postgres":
            settings["database_url"] = stack.enter_context(running(Postgres(folder / "servers", durable=True))).url
            settings["broker_url"] = stack.enter_context(running(Redis(folder / "servers"))).url
        self.gateway = stack.enter_context(Gateway(folder / "gateway", is_new=True, **settings))
        self.server = self.gateway.serve()

    @cached_property
    def cluster(self):
        with rest_api.slurm_settings(self.folder) as tokens:
            cluster = self.stack.enter_context(cluster_for(self.folder / "cluster", PROFILE, slurm_conf=SLURM | tokens))
        ask(cluster, f"printf %s '{JOB['script']}' >job.sh")
        self._let_jobs_start(cluster, "down")  # running jobs would only compete for the cores
        return cluster

    @cached_property
    def slurmrestd(self):
        return rest_api.RestApi(self.cluster)

    @cached_property
    def near(self):
        return Link(self, "near", self.cluster.port)

    @cached_property
    def far(self):
        port = self.gateway.ports.of("far")
        command = [
            sys.executable,
            "-P",
            Path(__file__).with_name("delay.py"),
            str(port),
            str(self.cluster.port),
            "0.02",
        ]
        proxy = self.stack.enter_context(subprocess.Popen(command))
        self.stack.callback(proxy.kill)
        eventually(lambda: accepts(port))
        return Link(self, "far", port)

    @contextmanager
    def jobs_starting(self):
        self._let_jobs_start(self.cluster, "up")
        yield
        self._let_jobs_start(self.cluster, "down")

    def _let_jobs_start(self, cluster, state):
        ask(cluster, f"scontrol update partition=gpu state={state}")

    def seconds_on_login_node(self, code):
        began, ended = ask(
            self.cluster, f"began=$EPOCHREALTIME; {{ {code}; }} >/dev/null; echo $began $EPOCHREALTIME"
        ).split()
        return float(ended) - float(began)

    def poll_now(self):
        self.gateway.python("Site.objects.update(next_poll_at='2000-01-01T00:00Z')")

    def clear(self):
        """End every job, and wait until the gateway knows."""
        ask(self.cluster, "scancel --me")
        path = "/jobs?limit=1&" + "&".join(f"state={each}" for each in ("submitting", "queued", "held", "running"))
        eventually(lambda: not self.gateway.admin.read(path)["results"] or self.poll_now(), 900, every=1)

    def pids(self, pid=None):
        """Of `jobgate serve` and all that it has started."""
        pid = pid or self.server.pid
        tasks, children = Path(f"/proc/{pid}/task"), []
        for listing in tasks.glob("*/children"):
            with suppress(OSError):  # the thread has ended
                children += listing.read_text().split()
        return [pid, *(each for child in children for each in self.pids(child))]

    def memory_mib(self):
        texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.pids())
        return sum(int(re.search(r"Pss:\s+(\d+)", text)[1]) for text in texts) / 1024

    @contextmanager
    def memory_watched(self, every=1):
        samples, done = [], threading.Event()

        def watch():
            while not done.wait(every):
                samples.append(self.memory_mib())

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield samples
        finally:
            done.set()


@contextmanager
def rig_in(folder, database, rounds):
    with ExitStack() as stack:
        yield Rig(folder, stack, database, rounds)
