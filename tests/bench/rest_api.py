"""Slurm's own REST daemon, as a baseline. Like FirecREST, it checks nothing and stores nothing."""

import http.client
import json
import os
from contextlib import contextmanager
from unittest.mock import patch

from sites.sandbox.daemon import accepts
from sites.sandbox.launching import FIRST_SPARE_UID
from sites.sandbox.slurm import daemons
from tests.support.clusters import ask


@contextmanager
def slurm_settings(folder):
    """Yield the lines of slurm.conf for tokens. A cluster that starts within the block has the daemon's package."""
    key = folder / "jwt.key"
    key.write_bytes(os.urandom(32))
    key.chmod(0o600)
    if os.getuid() == 0:
        os.chown(key, FIRST_SPARE_UID, FIRST_SPARE_UID)
    with patch.object(daemons, "PACKAGES", [*daemons.PACKAGES, "slurmrestd", "slurm-wlm-jwt-plugin"]):
        yield {"AuthAltTypes": "auth/jwt", "AuthAltParameters": f"jwt_key={key}"}


class RestApi:
    def __init__(self, cluster):
        machine = cluster._machine
        self.port, self.home = machine.ports.of("slurmrestd"), str(cluster.home)
        self.version = max(plugin.stem for plugin in machine.find_all("usr/lib/*/slurm-wlm/*_v0_0_*.so"))[-2:]
        checks = "disable_unshare_sysv,disable_unshare_files,disable_user_check"  # the sandbox has one user
        env = daemons.environment(machine) | {"SLURM_JWT": "daemon", "SLURMRESTD_SECURITY": checks}
        program = daemons.program(machine, "slurmrestd")
        launch = machine.launch(
            program, "-a", "rest_auth/jwt", "-s", f"openapi/v0.0.{self.version}", f"127.0.0.1:{self.port}", env=env
        )
        machine.add_daemon("slurmrestd", launch, ready=lambda: accepts(self.port)).start()
        token = ask(cluster, "scontrol token lifespan=86400").strip().partition("=")[2]
        self.headers = {"X-SLURM-USER-NAME": cluster.user, "X-SLURM-USER-TOKEN": token}

    def ask(self, path, body=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = self.headers | {"Content-Type": "application/json"}
        connection.request(
            "POST" if body else "GET", f"/slurm/v0.0.{self.version}{path}", body and json.dumps(body), headers
        )
        reply = json.load(connection.getresponse())
        connection.close()
        assert not reply["errors"], reply
        return reply

    def submit(self, _=None):
        job = {"partition": "gpu", "gres": "gpu:v100:1", "memory_per_node": 1024, "time_limit": 10}
        job |= {"current_working_directory": self.home, "environment": {"PATH": "/usr/bin:/bin"}}
        body = {"script": "#!/bin/bash\ntrue\n", "job": job}
        try:
            return self.ask("/job/submit", body)["job_id"]
        except ConnectionResetError:  # 22.05 drops a connection now and then, when several clients submit
            return self.ask("/job/submit", body)["job_id"]
