"""Inside a running job, against ssh to the login host."""

import json
import os
import pty
import re
import socket
import statistics
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.bench.figures import Figure, timed
from tests.bench.rig import JOB
from tests.support.terminal import BIN, Terminal
from tests.support.waiting import eventually

STREAM_MIB = 512
NOTEBOOKS = 100
ECHO_KEYS = ["sh", "-c", "stty raw -echo; echo ready; cat"]


def inside(rig):
    link = rig.near
    account = link.account
    machine = Terminal.of(rig.folder / "laptop", rig.gateway, account)
    ssh = ["ssh", *link.options, f"{rig.cluster.user}@127.0.0.1"]
    with rig.jobs_starting():
        job = account.wait(account.submit("sleep 3600", JOB["resources"] | {"walltime": "1h"}), "running")
        yield Figure("Memory that being enterable costs a job", [_listener_mib(job)], None, 5, unit="MiB")
        machine.jg("exec", job["id"], "--", "true")
        pairs = [
            (timed(machine.jg, "exec", job["id"], "--", "true"), timed(machine.run, *ssh, "true"))
            for _ in range(7 * rig.rounds)
        ]
        yield Figure("`jg exec JOB -- true`", *map(list, zip(*pairs, strict=True)), limit=1.5)
        ours = _echo_times([BIN / "jg", "shell", "--job", job["id"], "--", *ECHO_KEYS], machine.env)
        theirs = _echo_times([*ssh, "-t", ECHO_KEYS[-1]], machine.env)
        yield Figure("A key's echo", [statistics.median(ours)], [statistics.median(theirs)], 0.005, by="difference")
        yield _forwarded(rig, machine, ssh, job)
        yield _notebooks(rig, account)
    rig.clear()


def _listener_mib(job):
    """Return the private memory of the largest of the wrapper's shells. One of them waits for requests."""

    def helpers():
        found = subprocess.run(["pgrep", "-f", f"{job['id']}/attempt|slurm_script claimed"], capture_output=True)
        return found.stdout.decode().split()

    eventually(lambda: len(helpers()) >= 5)
    sizes = (re.findall(r"Private_\w+: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()) for pid in helpers())
    return max(sum(map(int, each)) for each in sizes) / 1024


def _echo_times(command, env):
    keys, line = pty.openpty()
    with subprocess.Popen(command, env=env, stdin=line, stdout=line, stderr=line) as process:
        seen = b""
        while not seen.endswith(b"ready\n"):
            seen += os.read(keys, 1024)
        times = [timed(lambda: os.write(keys, b"x") and os.read(keys, 1)) for _ in range(300)]
        process.kill()
    return times


def _forwarded(rig, machine, ssh, job):
    source = socket.create_server(("127.0.0.1", 0))
    port, local = source.getsockname()[1], rig.gateway.ports.of("ssh -L")

    def serve():
        for _ in range(2 * rig.rounds):
            with source.accept()[0] as client:
                for _ in range(STREAM_MIB):
                    client.sendall(bytes(1 << 20))

    def fetch(local):
        with socket.create_connection(("127.0.0.1", local)) as server:
            assert sum(map(len, iter(lambda: server.recv(1 << 20), b""))) == STREAM_MIB << 20

    threading.Thread(target=serve, daemon=True).start()
    ours = machine.start("forward", "--json", job["id"], f"0:{port}")
    theirs = subprocess.Popen([*ssh, "-L", f"{local}:127.0.0.1:{port}", "echo; cat"], stdin=-1, stdout=-1)
    with closing(source), ours, theirs:
        theirs.stdout.readline()
        own = json.loads("".join(ours.stdout.readline() for _ in range(3)))["port"]
        pairs = [(timed(fetch, own), timed(fetch, local)) for _ in range(rig.rounds)]
        ours.kill()
    return Figure(f"{STREAM_MIB} MiB through a forwarded port", *map(list, zip(*pairs, strict=True)), limit=3.33)


def _notebooks(rig, account):
    """Each is a job of its own with an open WebSocket. The gateway's part is the same whatever app answers."""
    request = {"app": "socket", "account": account.id, "resources": {"memory": "1G", "walltime": "1h"}}
    jobs = [account.owner.make("/apps", request) for _ in range(NOTEBOOKS)]
    jobs = [account.wait(job, "running", seconds=300) for job in jobs]
    before = rig.memory_mib()
    port = rig.gateway.ports.of("tunnel")
    headers = {"Authorization": account.owner.headers["Authorization"]}

    def opened(job):
        try:
            line = socket.create_connection(("127.0.0.1", port))
            return stack.enter_context(connect(f"ws://{job['id']}.localhost/", sock=line, additional_headers=headers))
        except InvalidStatus:  # it is starting
            return None

    with ExitStack() as stack:
        with ThreadPoolExecutor(10) as pool:
            for each in pool.map(lambda job: eventually(lambda: opened(job)), jobs):
                each.send("x" * 100_000)
                assert len(each.recv()) == 100_000
        return Figure(f"Memory that {NOTEBOOKS} open apps add", [rig.memory_mib() - before], None, 200, unit="MiB")
