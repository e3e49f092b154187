"""A gateway whose parts can be killed, with its sites behind proxies."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from sites.sandbox import Postgres, Redis
from tests.faults.lanes import Lane
from tests.faults.proxy import Proxy
from tests.support.clusters import running
from tests.support.gateway import PLAIN_HTTP, Gateway, Person
from tests.support.waiting import eventually


class Stack(Gateway):
    """Its parts have names such as `serve`, `web`, `web2` and `worker2`."""

    def __init__(self, folder, **settings):
        super().__init__(folder, log_level="warning", **settings)
        self.parts, self.proxies, self._sites = {}, ExitStack(), {}

    def __exit__(self, *_):
        self.kill(*self.parts)
        self.proxies.close()
        super().__exit__()

    def site(self, name, cluster, **changes):
        """Describe a site for `open`."""
        proxy = self.proxies.enter_context(Proxy(self.ports.of(f"site:{name}"), cluster.port))
        known_hosts, key = self.folder / f"{name}.known_hosts", self.folder / f"{name}.key"
        host_key = cluster.known_hosts.read_text().split(maxsplit=1)[1]
        hosts = changes.get("hosts", [proxy.host])
        known_hosts.write_text("".join(f"[{host}]:{proxy.port} {host_key}" for host in hosts))
        key.write_text(cluster.key.read_text())
        settings = {"name": name, "profile_text": cluster.profile_text, "hosts": hosts, "port": proxy.port}
        settings |= {"shared_user": True}
        settings |= {"user": cluster.user, "key_file": str(key), "known_hosts_file": str(known_hosts)}
        self._sites[name] = settings, cluster, proxy
        return proxy

    def open(self, *parts):
        """Start the parts on an empty database, all at once. Return a lane for each site."""
        self.launch(*parts)
        sites = json.dumps([settings for settings, _, _ in self._sites.values()])
        command = [sys.executable, "-P", Path(__file__).with_name("seed.py")]
        seeded = subprocess.run(command, env=self.env, input=sites, capture_output=True, text=True)
        assert seeded.returncode == 0, seeded.stderr
        self._tokens = dict(zip(("researcher", "admin"), seeded.stdout.split(), strict=True))
        self._people |= {name: Person(self.url, token) for name, token in self._tokens.items()}
        self.wait_until_ready()
        lanes = {name: self.lane(name) for name in self._sites}
        for lane in lanes.values():
            assert lane.workspace.is_dir()
        return lanes

    def lane(self, site, **approval):
        return Lane(self.account(site, **approval), site, *self._sites[site][1:])

    def through(self, web, name="researcher"):
        """The person as a client of another web process."""
        if (web, name) not in self._people:
            self._people[web, name] = Person(self.url_of(web), self._tokens[name])
        return self._people[web, name]

    def url_of(self, part):
        return f"http://127.0.0.1:{self.ports.of('web' if part == 'serve' else part)}"

    def launch(self, *parts):
        for part in parts:
            command = part.rstrip("2")
            port = ["--port", httpx.URL(self.url_of(part)).port] if command in ("web", "serve") else []
            port += ["--tunnel-port", self.ports.of("tunnel")] if command == "serve" else []
            self.parts[part] = self.start(command, *port)

    def launch_changed_worker(self, change):
        """A worker that runs the Python code `change` first."""
        command = [sys.executable, "-P", "-c", f"{change}\nfrom gateway.cli import main; main()", "worker"]
        with self.log_file.open("a") as log:
            self.parts["worker"] = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)

    def kill(self, *parts):
        """As `kill -9` does. What a part has started must end by itself, and give up the port."""
        for part in parts:
            self.parts[part].kill()
        for part in parts:
            self.parts.pop(part).wait()
            if part.startswith(("web", "serve")):
                eventually(lambda part=part: self.probe("/healthz", self.url_of(part)) is None)

    def readiness(self, web="web"):
        """The checks of /readyz that fail."""
        try:
            response = httpx.get(f"{self.url_of(web)}/readyz", timeout=60, **PLAIN_HTTP)
        except httpx.TransportError:
            return {"web"}
        failing = {check for check, holds in response.json().items() if holds is False} - {"ok"}
        assert response.status_code == (503 if failing else 200)
        return failing

    def wait_until_ready(self):
        for web in [part for part in self.parts if part.startswith(("web", "serve"))]:
            eventually(lambda web=web: not self.readiness(web), explain=self.log_file.read_text, every=0.5)


@contextmanager
def production(folder):
    """A stack on PostgreSQL and Redis, by two settings."""
    with (
        running(Postgres(folder / "servers")) as postgres,
        running(Redis(folder / "servers")) as redis,
        Stack(folder / "gateway", database_url=postgres.url, broker_url=redis.url) as stack,
    ):
        stack.postgres, stack.redis = postgres, redis
        yield stack
