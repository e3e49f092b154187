"""A WebSocket to a terminal in a job. The agent holds the terminal, so it outlives this process."""

import asyncio
import json
import shlex
from contextlib import closing, suppress
from typing import Any

import asyncssh
from pydantic import Field

from core.errors import Conflict, Problem, Unavailable
from core.validation import StrictModel, validate
from gateway.api.bodies import parse_json
from gateway.tunnel.logins import WINDOW_BYTES, JobLogin
from gateway.tunnel.sockets import until_first_ends
from gateway.tunnel.streams import Command, Connection, Request
from jobs.codes import JobCode
from jobs.models import Job
from sites.job_folder.agent.terminal import FIRST_NAME, socket_path
from sites.job_folder.agent_code import require_short

MOST_TERMINALS = 20
START_SECONDS = 10

Stream = tuple[asyncssh.SSHReader[bytes], asyncssh.SSHWriter[bytes]]


class TerminalRequest(Request):
    terminal: str | None = Field(None, pattern="^[0-9]{1,2}$")
    command: Command = []
    term: str = Field("xterm", pattern=r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$")
    rows: int = Field(24, ge=1, le=10_000)
    columns: int = Field(80, ge=1, le=10_000)
    offset: int = Field(0, ge=0)


class TerminalInput(StrictModel):
    input: str = Field("", max_length=1 << 16, pattern="^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$")
    rows: int | None = Field(None, ge=1, le=10_000)
    columns: int | None = Field(None, ge=1, le=10_000)


async def attach(connection: Connection, request: TerminalRequest) -> None:
    socket = connection.socket
    (reader, writer), greeting = await _choose(connection.login, request, connection.job)

    async def send_output() -> None:
        await socket.send_json({"open": True} | greeting)
        while (line := await reader.readline()).endswith(b"\n"):
            await socket.send_str(line.decode(errors="replace"))

    async def receive_input() -> None:
        async for message in socket:
            if isinstance(message.data, str):
                connection.note_use()
                writer.write(validate(TerminalInput, parse_json(message.data)).model_dump_json().encode() + b"\n")
                await writer.drain()

    with closing(writer):
        await until_first_ends(send_output(), receive_input())


async def _choose(login: JobLogin, request: TerminalRequest, job: Job) -> tuple[Stream, dict[str, Any]]:
    """Take over the terminal that is named. Otherwise take one that nobody is attached to, or else open a new one."""
    names = [request.terminal] if request.terminal else [str(number + 1) for number in range(MOST_TERMINALS)]
    unused = []
    for name in names:
        stream = await _connect(login, name, START_SECONDS if job.interactive and name == FIRST_NAME else 0)
        if stream is None:
            unused.append(name)
        elif request.command:
            stream[1].close()
        elif attached := await _greet(stream, request):
            return attached
    if request.terminal:
        detail = f"The job has no terminal {request.terminal} any more."
        raise Conflict(Problem(JobCode.NO_SUCH_TERMINAL, detail, "Open a new one with `jg shell --job`."))
    if not unused:
        raise Conflict(Problem(JobCode.TERMINAL_BUSY, f"The job has {MOST_TERMINALS} terminals.", "Leave one."))
    keep_seconds = str(job.site.profile.interactive.keep_terminal)
    arguments = [login.runtime_dir, unused[0], keep_seconds, *(request.command or ["bash", "-i"])]
    await login.ask(require_short(shlex.join(["jg_agent", "open-terminal", *arguments])))
    if (stream := await _connect(login, unused[0], 0)) and (attached := await _greet(stream, request)):
        return attached
    raise Unavailable(Problem(JobCode.TERMINAL_BUSY, "The new terminal did not open.", "Try again."))


async def _connect(login: JobLogin, name: str, seconds: float) -> Stream | None:
    deadline = asyncio.get_running_loop().time() + seconds
    while True:
        with suppress(asyncssh.ChannelOpenError):
            path = socket_path(login.runtime_dir, name)
            return await login.connection.open_unix_connection(path, window=WINDOW_BYTES)
        if asyncio.get_running_loop().time() >= deadline:
            return None
        await asyncio.sleep(0.1)


async def _greet(stream: Stream, request: TerminalRequest) -> tuple[Stream, dict[str, Any]] | None:
    reader, writer = stream
    hello = request.model_dump(exclude={"command"}) | {"take_over": bool(request.terminal)}
    writer.write(json.dumps(hello).encode() + b"\n")
    with suppress(ValueError):
        greeting = json.loads(await reader.readline())
        if isinstance(greeting, dict) and "terminal" in greeting:
            return stream, greeting
    writer.close()
    return None
