"""`jg shell`."""

import json
import os
import select
import shlex
import shutil
import signal
import sys
import termios
import threading
import tty
from argparse import Namespace
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.status import Narrator
from jobgate_client.cli.commands.submit import asked, command_of
from jobgate_client.cli.lookup import connect
from jobgate_client.cli.screen import say, say_problems
from jobgate_client.cli.signals import unhurried
from jobgate_client.cli.tables import placed
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError, Unreachable
from jobgate_client.models import Job
from jobgate_client.transport import Setback

SCRIPT = '#!/bin/bash\n[ $# != 0 ] || set -- bash -i\nexec -- "$@"\n'
HEARTBEAT_SECONDS = 15
END_OF_INPUT = b"\x04"


def shell(given: Namespace) -> int:
    if given.json:
        raise exit_codes.Misuse("A terminal has no JSON form.")
    if given.command and given.command[0] != "--":
        word = given.command[0]
        raise exit_codes.Misuse(
            f"`jg shell` starts a new job, and cannot enter an existing one. If {word!r} is a job, see "
            f"`jg logs -f {shlex.quote(word)}`. If it is a program to run, put `--` before it."
        )
    client = connect(given)
    job = None
    status = None
    spec = asked(client, given)
    spec |= {"name": given.name or "shell", "script": SCRIPT, "args": command_of(given), "interactive": True}
    try:
        with unhurried():  # a job whose id we have not read could not be cancelled
            job = client.jobs.submit(**spec)
        say_problems("warning", job.warnings)
        say(f"{job.id[:8]} asks for {placed(job.placement)}. Leaving the shell ends it.")
        _await_approval(client, job)
        status = _attach(client, job)
    finally:
        if job and status is None:
            client.transport.patience = 0
            with suppress(JobgateError), unhurried():  # the gateway cancels it too, but only if it was opened
                client.jobs.cancel(job)
    if status:
        with suppress(JobgateError):
            for line in client.jobs.log(job, "stderr", tail=20).splitlines():  # what went wrong before the shell
                say(line)
    return status


def _await_approval(client: Client, job: Job) -> None:
    narrate = Narrator()
    for now in client.jobs.watch(job):
        if now.state != "awaiting_approval":
            return
        narrate(now)


def _attach(client: Client, job: Job) -> int:
    path = f"/jobs/{job.id}/terminal"
    screen = {"term": os.environ.get("TERM") or "dumb", **_size()}
    try:
        with client.transport.open("POST", path, json=screen, timeout=60) as reply, _keyboard(client, f"{path}/input"):
            for line in reply.iter_lines():
                news = json.loads(line)
                if "exit_status" in news:
                    return int(news["exit_status"])
                sys.stdout.buffer.write(b64decode(news.get("output", "")))
                sys.stdout.flush()
    except Setback as setback:
        raise Unreachable(f"{setback} The job is cancelled.") from setback
    raise Unreachable("The terminal has lost its connection. The job is cancelled.")


def _size() -> dict[str, int]:
    size = shutil.get_terminal_size()
    return {"rows": size.lines, "columns": size.columns}


@contextmanager
def _keyboard(client: Client, path: str) -> Iterator[None]:
    """Send each key as it is typed, Ctrl-C too."""
    resized, announce = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(announce, b"."))
    before = termios.tcgetattr(0) if os.isatty(0) else None
    if before:
        tty.setraw(0, termios.TCSADRAIN)
    threading.Thread(target=_send_keys, args=[client, path, resized], daemon=True).start()
    try:
        yield
    finally:
        if before:
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def _send_keys(client: Client, path: str, resized: int) -> None:
    sources = [0, resized]
    while True:
        ready = select.select(sources, [], [], HEARTBEAT_SECONDS)[0]
        typed = b""
        if 0 in ready and not (typed := os.read(0, 1 << 15)):
            sources = [resized]
            typed = END_OF_INPUT
        size = _size() if resized in ready and os.read(resized, 1024) else {}
        _send(client, path, {"input": b64encode(typed).decode(), **size})


def _send(client: Client, path: str, body: dict[str, object]) -> None:
    """Send to the terminal. Keys that may have arrived are not sent again."""
    with suppress(JobgateError):
        client.transport.persist(lambda: client.transport.once("POST", path, json=body), repeatable=False)
