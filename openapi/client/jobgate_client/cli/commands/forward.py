"""`jg forward`, `jg notebook` and `jg open`: a job's ports and apps, on this machine."""

import socket
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from typing import NoReturn

from jobgate_client.cli import exit_codes
from jobgate_client.cli.commands.submit import asked
from jobgate_client.cli.lookup import connect, find_job
from jobgate_client.cli.project import await_build, with_project
from jobgate_client.cli.screen import printable, say, say_problems
from jobgate_client.cli.signals import Stopped, unhurried
from jobgate_client.cli.tables import placed, print_json
from jobgate_client.cli.waiting import await_running
from jobgate_client.client import Client
from jobgate_client.errors import JobgateError
from jobgate_client.models import Job
from jobgate_client.transport import Setback
from jobgate_client.tunnel import open_socket, receive, send_in_background


class Forwarder:
    """Passes each connection to a port of loopback on to a job."""

    def __init__(self, client: Client, job: Job, local_port: int, route: str, **request: object) -> None:
        self.client = client
        self.job = job
        self.route = route
        self.request = request
        try:
            self.listener = socket.create_server(("127.0.0.1", local_port))
        except OSError as error:
            raise JobgateError(
                f"Cannot listen on port {local_port}: {error.strerror}. Give another, as LOCAL:PORT."
            ) from None
        self.port: int = self.listener.getsockname()[1]

    def serve_until_job_ends(self) -> None:
        threading.Thread(target=self._accept, daemon=True).start()
        for job in self.client.jobs.watch(self.job):
            self.job = job
        say(f"The job is {self.job.state}.")

    def _accept(self) -> NoReturn:
        while True:
            threading.Thread(target=self._carry, args=[self.listener.accept()[0]], daemon=True).start()

    def _carry(self, local: socket.socket) -> None:
        local.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with local, open_socket(self.client, self.job, self.route, **self.request) as (remote, _):
                sender = send_in_background(remote, local.recv)
                try:
                    with suppress(OSError):
                        receive(remote, local.sendall)
                        local.shutdown(socket.SHUT_WR)
                        sender.join()
                finally:
                    with suppress(OSError):
                        local.shutdown(socket.SHUT_RDWR)
        except (JobgateError, Setback) as error:
            say(f"error: {error}")


def forward(given: Namespace) -> int:
    client = connect(given)
    job = await_running(client, find_job(client, given.job))
    local, port = given.ports
    forwarder = Forwarder(client, job, local, "port", port=port, task=given.task)
    if given.json:
        print_json({"port": forwarder.port})
    say(f"127.0.0.1:{forwarder.port} leads to port {port} of {job.id[:8]}, until the job ends or you press Ctrl-C.")
    forwarder.serve_until_job_ends()
    return 0


def notebook(given: Namespace) -> int:
    client = connect(given)
    request, build = with_project(client, asked(client, given) | {"app": given.app})
    job = None
    try:
        with unhurried():  # a job whose id we have not read could not be cancelled
            job = client.jobs.start_app(**request)
        say_problems("warning", job.warnings)
        say(f"{job.id[:8]} asks for {placed(job.placement)}. `jg cancel {job.id[:8]}` ends it.")
        await_build(client, build)
        job = await_running(client, job)
    except Stopped:
        if job:
            client.jobs.cancel(job)
            say("Cancelled.")
        raise
    return _open(client, job, given)


def open_app(given: Namespace) -> int:
    client = connect(given)
    if not (job := find_job(client, given.job)).app:
        raise exit_codes.Misuse("That job serves no app. Use `jg forward` for a port, or `jg shell --job`.")
    return _open(client, await_running(client, job), given)


def _open(client: Client, job: Job, given: Namespace) -> int:
    link = client.jobs.app_link(job)
    forwarder = Forwarder(client, job, given.port or 0, "app") if given.port is not None or not link.origin else None
    url = (f"http://localhost:{forwarder.port}" if forwarder else link.origin or "") + link.path
    if given.json:
        print_json({"job": job.id, "url": url})
    else:
        print(printable(url), flush=True)
    say(f"The link works once, within a minute. `jg open {job.id[:8]}` gives another.")
    if not given.no_browser and url.startswith("http"):
        webbrowser.open(url)
    if forwarder:
        say("Leave this running. Ctrl-C closes the way to the app, but does not end it.")
        forwarder.serve_until_job_ends()
    return 0
