"""A command, a port and a stock ssh client's connection, each over a WebSocket."""

import asyncio
import shlex
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated

import asyncssh
from aiohttp import web
from pydantic import Field

from core.errors import Conflict, Problem
from core.validation import StrictModel, Text
from gateway.tunnel.logins import ANSWER_SECONDS, WINDOW_BYTES, JobLogin
from gateway.tunnel.sockets import Reader, Writer, keep_alive, receive_all, send_all, until_first_ends
from jobs.codes import JobCode
from jobs.models import Job
from sites.job_folder.agent_code import require_short

Command = Annotated[list[Text], Field(max_length=1000)]


@dataclass(frozen=True)
class Connection:
    """An open WebSocket, and the job that it leads to."""

    socket: web.WebSocketResponse
    job: Job
    login: JobLogin
    note_use: Callable[[], None]


class Request(StrictModel):
    task: int | None = Field(None, ge=0)


class ExecRequest(Request):
    command: Command = Field(min_length=1)


class PortRequest(Request):
    port: int = Field(ge=1, le=65535)


class SshRequest(Request):
    public_key: str = Field(pattern=r"^[\w@.-]{1,60} [A-Za-z0-9+/=]{1,2000}$")


async def run_command(connection: Connection, request: ExecRequest) -> None:
    socket = connection.socket
    process = await connection.login.start(f"exec -- {require_short(shlex.join(request.command))}")

    async def send_output() -> None:
        await asyncio.gather(send_all(process.stdout, socket, b"\1"), send_all(process.stderr, socket, b"\2"))
        await process.wait_closed()
        if (code := process.returncode) is None:
            raise asyncssh.ConnectionLost("The command has no exit status.")
        await socket.send_json({"exit_status": code if code >= 0 else 128 - code})

    with closing(process):
        try:
            await socket.send_json({"open": True})
            await until_first_ends(
                send_output(), receive_all(socket, process.stdin, connection.note_use), keep_alive(socket)
            )
        finally:
            with suppress(OSError):
                process.terminate()  # without a terminal, a command would outlive its channel


async def forward_port(connection: Connection, request: PortRequest) -> None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            reader, writer = await connection.login.connection.open_connection(
                "localhost", request.port, window=WINDOW_BYTES
            )
    except asyncssh.ChannelOpenError:
        detail = f"Nothing listens on port {request.port} of the job's node."
        raise Conflict(Problem(JobCode.CANNOT_ENTER, detail, "Start the server, on 127.0.0.1.")) from None
    with closing(writer):
        await carry(connection, reader, writer)


async def serve_ssh(connection: Connection, request: SshRequest) -> None:
    with closing(await connection.login.start(shlex.join(["jg_sshd", request.public_key]))) as process:
        await carry(connection, process.stdout, process.stdin)


async def carry(connection: Connection, reader: Reader, writer: Writer) -> None:
    """Carry a stream both ways. Each direction can end by itself, as in TCP."""
    socket = connection.socket

    async def send_output() -> None:
        await send_all(reader, socket)
        await socket.send_json({"end": True})
        await asyncio.Event().wait()

    await socket.send_json({"open": True})
    await until_first_ends(
        send_output(),
        receive_all(socket, writer, connection.note_use),
        keep_alive(socket),
        connection.login.connection.wait_closed(),
    )
