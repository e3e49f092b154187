"""The process: which request goes where."""

import asyncio
import logging
import re
import signal
import socket
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit
from uuid import UUID

from aiohttp import web
from django.conf import settings
from django.db import Error as DatabaseError

from core.errors import Problem, Refusal
from gateway.api.codes import HttpCode
from gateway.tunnel.apps import AppOrigin
from gateway.tunnel.requests import address_of, credential_of_token, refusal_response, require_own_network
from gateway.tunnel.routes import ROUTES, serve_socket
from gateway.tunnel.streams import Connection, Request, carry
from gateway.tunnel.visits import visit_of

log = logging.getLogger(__name__)

_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ROUTE = re.compile(f"/tunnel/jobs/({_ID})/({'|'.join(ROUTES)}|app)")
# Apps send long cookies and addresses. A request's body is passed on as it is.
_HTTP = {
    "access_log": None,
    "auto_decompress": False,
    "max_line_size": 64 << 10,
    "max_field_size": 64 << 10,
    "handler_cancellation": True,
}


def serve(listener: socket.socket) -> None:
    asyncio.run(_serve(listener))


async def _serve(listener: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopped.set)
    with closing(await loop.create_server(web.Server(_handle, **_HTTP), sock=listener, backlog=1024)):  # type: ignore[arg-type]
        await stopped.wait()


async def _handle(request: web.BaseRequest) -> web.StreamResponse:
    try:
        apps = urlsplit(settings.APPS_URL)
        own_host = re.fullmatch(rf"({_ID})\.{re.escape(apps.hostname or '')}(:\d+)?", request.host.lower())
        if request.path == "/tunnel/healthz" and not own_host:
            return web.Response(text="ok\n")
        require_own_network(request)
        if own_host:
            return await AppOrigin(UUID(own_host[1]), apps.scheme, address_of(request)).serve(request)
        if not (route := _ROUTE.fullmatch(request.path)):
            raise Refusal(Problem(HttpCode.NOT_FOUND, "There is no such app or route.", "Check the address."))
        visit = await visit_of(await credential_of_token(request), UUID(route[1]), check_now=True)
        address = address_of(request)
        to_app = (Request, partial(_carry_to_app, address)) if route[2] == "app" else None
        return await serve_socket(request, visit, route[2], address, to_app)
    except DatabaseError as error:
        log.error("The database failed: %s", error)
        problem = Problem(
            HttpCode.DATABASE_UNAVAILABLE, "The gateway's database does not answer.", "Try again shortly."
        )
        return refusal_response(request, Refusal(problem))
    except Refusal as refusal:
        return refusal_response(request, refusal)


async def _carry_to_app(address: str, connection: Connection, _: Request) -> None:
    """Serve a browser's connection that `jg` passes on, where there is no wildcard name.

    It goes through the same checks as any other, since `jg`'s port is open to other users and to any web page.
    """
    server = web.Server(AppOrigin(connection.job.pk, "http", address).serve, **_HTTP)  # type: ignore[arg-type]
    ours, theirs = socket.socketpair()
    await asyncio.get_running_loop().connect_accepted_socket(server, theirs)
    reader, writer = await asyncio.open_connection(sock=ours)
    with closing(writer):
        # Whether a person is at work is judged by the requests, and not by these bytes.
        await carry(Connection(connection.socket, connection.job, connection.login, lambda: None), reader, writer)
