"""A WebSocket into a job. Its first message says what is wanted, and the reply is `open` or `error`."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from aiohttp import WSMessageTypeError, web

from core.errors import Refusal
from core.validation import validate
from gateway.api.bodies import parse_json
from gateway.tunnel import streams, terminals
from gateway.tunnel.database import query
from gateway.tunnel.logins import ANSWER_SECONDS, login_to
from gateway.tunnel.sockets import PING_SECONDS, close, new_socket
from gateway.tunnel.streams import Connection
from gateway.tunnel.visits import Visit
from jobs.interactive.access import task_to_enter

Handler = Callable[[Connection, Any], Awaitable[None]]

ROUTES: dict[str, tuple[type[streams.Request], Handler]] = {
    "exec": (streams.ExecRequest, streams.run_command),
    "port": (streams.PortRequest, streams.forward_port),
    "ssh": (streams.SshRequest, streams.serve_ssh),
    "terminal": (terminals.TerminalRequest, terminals.attach),
}


async def serve_socket(
    request: web.BaseRequest,
    visit: Visit,
    name: str,
    address: str,
    route: tuple[type[streams.Request], Handler] | None = None,
) -> web.WebSocketResponse:
    model, handler = route or ROUTES[name]
    # A terminal must soon notice that its laptop is closed, so that another can attach.
    socket = new_socket(heartbeat=PING_SECONDS if name == "terminal" else None)
    await socket.prepare(request)

    async def connect() -> None:
        wanted = validate(model, parse_json(await socket.receive_str(timeout=ANSWER_SECONDS)))
        job = visit.job
        task = await query(task_to_enter, job, wanted.task) if job.tasks or wanted.task is not None else None
        await visit.record(f"port {wanted.port}" if isinstance(wanted, streams.PortRequest) else name, address)
        async with login_to(job, task) as login:
            await handler(Connection(socket, job, login, visit.note_use), wanted)

    try:
        with suppress(ConnectionError, WSMessageTypeError, asyncio.TimeoutError):
            await visit.run(connect())
    except Refusal as refusal:
        await close(request, socket, refusal)
    else:
        await close(request, socket)
    return socket
