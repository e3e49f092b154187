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
import time
import tty
from argparse import Namespace
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.submit import asked, command_of
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.project import await_build, with_project
from jobgate_client.cli.screen import say, say_problems
from jobgate_client.cli.signals import unhurried
from jobgate_client.cli.tables import duration, placed
from jobgate_client.cli.waiting import await_running, say_errors
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError, Refused, Unreachable
from jobgate_client.jobs import has_ended
from jobgate_client.models import Job
from jobgate_client.transport import Setback
from jobgate_client.tunnel import open_socket, read_message

SCRIPT = '#!/bin/bash\n[ $# != 0 ] || set -- bash -i\nexec -- "$@"\n'
END_OF_INPUT = b"\x04"
RETRY_SECONDS = 2
PASSING = ("site_unavailable", "cannot_enter", "wrong_state")


def shell(given: Namespace) -> int:
    if given.json:
        raise exit_codes.Misuse("A terminal has no JSON form.")
    if given.command and given.command[0] != "--":
        word = given.command[0]
        raise exit_codes.Misuse(
            f"If {word!r} is a job, write `jg shell --job {shlex.quote(word)}`. If it is a program, put `--` before it."
        )
    client = connect(given)
    spec = asked(client, given)
    if not given.job:
        return _in_new_job(
            client, *with_project(client, spec | {"name": given.name or "shell", "args": command_of(given)})
        )
    if spec.keys() - {"account"}:
        raise exit_codes.Misuse("A running job has its resources and settings already. Leave them out, or --job.")
    job = await_running(client, find_job(client, given.job))
    return Terminal(client, job, given.terminal, command=command_of(given), task=given.task).use()


def _in_new_job(client: Client, spec: dict[str, Any], build: Job | None) -> int:
    terminal = None
    job = None
    try:
        with unhurried():  # a job whose id we have not read could not be cancelled
            job = client.jobs.submit(**spec, script=SCRIPT, interactive=True)
        say_problems("warning", job.warnings)
        say(f"{job.id[:8]} asks for {placed(job.placement)}. Leaving the shell ends it.")
        await_build(client, build)
        terminal = Terminal(client, await_running(client, job), "1")
        return terminal.use()
    finally:
        if job and not (terminal and terminal.was_attached):
            client.transport.patience = 0
            with suppress(JobgateError), unhurried():
                client.jobs.cancel(job)


class Terminal:
    """A terminal in a job. After a break it is attached again, and goes on at the byte where it stopped."""

    def __init__(self, client: Client, job: Job, name: str | None, **request: object) -> None:
        self.client = client
        self.job = job
        self.name = name
        self.request = request
        self.offset = 0
        self.was_attached = False
        self.keep_seconds = 60.0  # until the job has said
        self.lost_at: float | None = None

    def use(self) -> int:
        while True:
            try:
                return self._attach()
            except Refused as refused:
                if refused.code not in PASSING or not (self.was_attached or self.job.interactive):
                    raise
                self._note_break(str(refused))
            except Setback as setback:
                self._note_break(str(setback))
            time.sleep(RETRY_SECONDS)
            with suppress(Unreachable):
                self.client.transport.patience = 0
                self.job = self.client.jobs.get(self.job)
            if has_ended(self.job):
                say(f"The job is {self.job.state}. {self.job.detail}")
                if not self.was_attached:
                    say_errors(self.client, self.job)
                return exit_codes.of_job(self.job)

    def _note_break(self, why: str) -> None:
        if self.lost_at is None:
            self.lost_at = time.monotonic()
            say(f"{why} Trying again for up to {duration(self.keep_seconds)}.")
            say(f"Ctrl-C gives up, and `jg shell --job {self.job.id[:8]}` attaches later.")
        if time.monotonic() - self.lost_at > self.keep_seconds:
            raise Unreachable(why)

    def _attach(self) -> int:
        screen = {"term": os.environ.get("TERM") or "dumb", "offset": self.offset, **_size()}
        with open_socket(self.client, self.job, "terminal", terminal=self.name, **screen, **self.request) as opened:
            socket, greeting = opened
            self.name, self.offset, self.keep_seconds = (
                greeting[key] for key in ("terminal", "offset", "keep_seconds")
            )
            self.was_attached = True
            self.lost_at = None
            with _keyboard(socket):
                while "output" in (message := read_message(socket.recv())):
                    self.offset += sys.stdout.buffer.write(b64decode(message["output"]))
                    sys.stdout.flush()
        if "exit_status" not in message:
            raise JobgateError("The terminal was attached elsewhere.")
        return int(message["exit_status"])


def _size() -> dict[str, int]:
    size = shutil.get_terminal_size()
    return {"rows": size.lines, "columns": size.columns}


@contextmanager
def _keyboard(socket: ClientConnection) -> Iterator[None]:
    """Send each key as it is typed, Ctrl-C too."""
    news, announce = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(announce, b"."))
    before = termios.tcgetattr(0) if os.isatty(0) else None
    if before:
        tty.setraw(0, termios.TCSADRAIN)
    threading.Thread(target=_send_keys, args=[socket, news], daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGWINCH, signal.SIG_DFL)
        os.close(announce)
        if before:
            termios.tcsetattr(0, termios.TCSADRAIN, before)


def _send_keys(socket: ClientConnection, news: int) -> None:
    """Send keys, and the size for each byte on the pipe `news`, until that is closed."""
    sources = [0, news]
    with suppress(ConnectionClosed, OSError):
        while True:
            if news in select.select(sources, [], [])[0]:
                if not os.read(news, 1024):
                    break
                socket.send(json.dumps(_size()))
                continue
            if not (typed := os.read(0, 1 << 15)):
                sources = [news]
            socket.send(json.dumps({"input": b64encode(typed or END_OF_INPUT).decode()}))
    os.close(news)
