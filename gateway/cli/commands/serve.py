"""`jobgate serve`, and its three parts alone. `gateway.processes` can be imported only once Django is set up."""

import os
import socket
import sys
from ipaddress import ip_address
from typing import Annotated

import typer

from gateway.cli.apps import new_app
from gateway.cli.database import prepare
from gateway.cli.stopping import until_stopped

serve_app = new_app()
web_app = new_app()
worker_app = new_app()
beat_app = new_app()

Host = Annotated[
    str,
    typer.Option(
        parser=lambda text: str(ip_address(text)), metavar="IP", help="For others to use it, set JOBGATE_URL too."
    ),
]
Port = Annotated[int, typer.Option(min=1, max=65535)]


@serve_app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Migrate the database, then run web, worker and beat until Ctrl-C."""
    prepare_to_serve(host, port)
    from gateway import processes

    with until_stopped(), processes.all_parts(host, port) as watch:
        print(f"Serving on {_url(host, port)}. The API's manual is at /api/docs, the admin at /admin/.", flush=True)
        watch()


@web_app.command()
def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the web process alone. Any number may run."""
    prepare_to_serve(host, port)
    from gateway import processes

    processes.web(host, port)


@worker_app.command()
def worker() -> None:
    """Run a worker alone. Any number may run."""
    prepare()
    from gateway import processes

    processes.worker()


@beat_app.command()
def beat() -> None:
    """Run the clock that makes the workers look for due work. One is enough, and two do no harm."""
    prepare()
    from gateway import processes

    processes.beat()


def prepare_to_serve(host: str, port: int) -> None:
    try:
        # Granian would quietly share the port with another gateway.
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        sys.exit(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. Give another --port or --host."
        )
    os.environ.setdefault("JOBGATE_URL", _url(host, port))
    prepare()


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
