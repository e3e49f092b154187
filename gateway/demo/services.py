"""Starting the demo's parts in order, and stopping them."""

import json
import os
import socket
import sys
import time
import warnings
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import Any

from gateway import startup
from gateway.cli.commands.serve import listen_for_tunnel, prepare_to_serve
from gateway.home import open_home
from sites.profiles.loading import parse_profile
from sites.sandbox import Cluster, Redis, SandboxUnavailable

HOST = "127.0.0.1"
USUAL_PORT = 8000

NEXT = """
The gateway is at {url}. Where to go next:

  Use the portal  {url}/sign-in/password   as {users[student][email]}, password {users[student][password]}
  Open a notebook {url}/apps   its first start installs JupyterLab
  Read the mail   {url}/mailbox?key={key}   with the tutor's link, and codes for signing in
  Try the API     {url}/api/docs
  Administer      {url}/admin/   as {users[admin][email]}, password {users[admin][password]}
  Be the student  export URL={url} TOKEN={users[student][token]}
                  curl -H "Authorization: Bearer $TOKEN" $URL/api/v1/jobs
  All logins      {file}

Ctrl-C stops everything."""


def run_demo(folder: Path, port: int | None, *, once: bool) -> None:
    began = time.monotonic()

    def say(text: str) -> None:
        print(f"{time.monotonic() - began:5.1f} s  {text}", flush=True)

    home = _take(folder)
    print(f"A real Slurm, sshd and Redis, on loopback and kept in {home}. The GPUs are stand-ins.", flush=True)
    profile_text = files(__package__).joinpath("profile.toml").read_text()
    try:
        with ExitStack() as running:
            redis = running.enter_context(Redis(home / "servers", progress=say))
            (home / "demo.json").unlink(missing_ok=True)
            port = port or _free_port()
            _configure(home, redis.url)
            say("Starting the gateway")
            prepare_to_serve(HOST, port)
            from gateway import processes  # these need Django to be set up
            from gateway.demo import examples, mailbox, users, walkthrough

            watch = running.enter_context(processes.all_parts(HOST, port, listen_for_tunnel(HOST, None, web_port=port)))
            cluster = running.enter_context(Cluster(home / "cluster", parse_profile(profile_text), progress=say))
            users.connect_site(cluster, profile_text)
            facts: dict[str, Any] = {"url": f"http://{HOST}:{port}", "site": cluster.profile.name}
            facts["users"] = {role: users.person(role) for role in users.ROLES}
            facts["account"] = walkthrough.Story(facts["url"], facts["users"], say).tell()
            if not once:
                examples.add_examples(facts["site"], facts["account"])
            (draft := home / "demo.json.new").write_text(json.dumps(facts, indent=2))
            file = draft.rename(home / "demo.json")
            if once:
                print("\nWithout --once the demo keeps serving, for you to try the portal, the API and the admin.")
            else:
                print(NEXT.format(file=file, key=mailbox.key(), **facts), flush=True)
                watch()
    except SandboxUnavailable as error:
        sys.exit(
            f"{error}\nWithout the demo, `jobgate check` tries a script, and `jobgate serve` fronts a real cluster."
        )


def _take(folder: Path) -> Path:
    if (folder / "jobgate.sqlite3").exists() and not (folder / "servers").exists():
        sys.exit(f"{folder} is the data folder of a real gateway. Give the demo another --home.")
    try:
        return open_home(str(folder))
    except OSError as error:
        sys.exit(f"Cannot use {folder}: {error.strerror}. Give another --home.")


def _configure(home: Path, broker_url: str) -> None:
    """Replace all settings with the demo's. The settings of a real gateway on this machine must not reach the demo."""
    for name in [name for name in os.environ if name.startswith("JOBGATE_") and name != "JOBGATE_SANDBOX_CACHE"]:
        del os.environ[name]
    os.environ.update(JOBGATE_HOME=str(home), JOBGATE_BROKER_URL=broker_url, JOBGATE_LOG_LEVEL="warning")
    startup.settings_module = "gateway.demo.settings"
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")


def _free_port() -> int:
    try:
        probe = socket.create_server((HOST, USUAL_PORT))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return int(probe.getsockname()[1])
