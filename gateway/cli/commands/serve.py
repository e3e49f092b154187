"""`jobgate serve`, and its parts alone. `gateway.processes` can be imported only once Django is set up."""

import os
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

import typer
from django.conf import settings

from gateway.cli.apps import new_app
from gateway.cli.database import prepare
from gateway.cli.stopping import until_stopped
from gateway.tunnel.addresses import USUAL_TUNNEL_PORT, apps_url, tunnel_url
from gateway.variables import text

serve_app = new_app()
web_app = new_app()
tunnel_app = new_app()
worker_app = new_app()
beat_app = new_app()

Host = Annotated[
    str,
    typer.Option(
        parser=lambda text: str(ip_address(text)), metavar="IP", help="For others to use it, set JOBGATE_URL too."
    ),
]
Port = Annotated[int, typer.Option(min=1, max=65535)]
TunnelPort = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="For connections into jobs, and apps. By default 8001, or any free one."),
]


@serve_app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000, tunnel_port: TunnelPort = None) -> None:
    """Migrate the database, then run web, tunnel, worker and beat until Ctrl-C."""
    prepare_to_serve(host, port)
    listener = listen_for_tunnel(host, tunnel_port, web_port=port)
    from gateway import processes

    with until_stopped(), processes.all_parts(host, port, listener) as watch:
        print(f"Serving on {_url(host, port)}. The API's manual is at /api/docs, the admin at /admin/.", flush=True)
        watch()


@web_app.command()
def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the web process alone. Any number may run."""
    prepare_to_serve(host, port)
    from gateway import processes

    processes.web(host, port)


@tunnel_app.command()
def tunnel(host: Host = "127.0.0.1", port: Port = USUAL_TUNNEL_PORT) -> None:
    """Run the process for connections into jobs and for apps alone. Any number may run."""
    listener = _listen(host, port)
    prepare()
    from gateway import processes

    processes.tunnel(listener)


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
    _listen(host, port).close()  # Granian would quietly share the port with another gateway
    os.environ.setdefault("JOBGATE_URL", _url(host, port))
    prepare()


def listen_for_tunnel(host: str, port: int | None, *, web_port: int) -> socket.socket:
    """Open the tunnel's port. Clients learn it from the API, so any will do unless a proxy or a setting names it."""
    listener = None
    if port is None and web_port != USUAL_TUNNEL_PORT:
        with suppress(OSError):
            listener = socket.create_server((host, USUAL_TUNNEL_PORT), family=_family(host))
    listener = listener or _listen(host, port or 0)
    actual = listener.getsockname()[1]
    if not (text("TUNNEL_URL") or settings.IS_BEHIND_PROXY):
        settings.TUNNEL_URL = tunnel_url(settings.PUBLIC_URL, actual, is_behind_proxy=False)
        settings.APPS_URL = settings.APPS_URL if text("APPS_URL") else apps_url(settings.TUNNEL_URL)
    elif port is None and actual != USUAL_TUNNEL_PORT:
        print(f"Port {USUAL_TUNNEL_PORT} is taken, so the tunnel is on {actual}. Give --tunnel-port.", file=sys.stderr)
    return listener


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=_family(host))
    except OSError as error:
        sys.exit(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}. Give another --port or --host."
        )


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
