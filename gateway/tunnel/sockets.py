"""Carrying bytes over a WebSocket. A binary message is data, and a text message is a JSON object about it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from typing import Any, Protocol

from aiohttp import WSMsgType, web

from core.errors import Refusal
from gateway.tunnel.logins import CHUNK_BYTES

PING_SECONDS = 20  # proxies close a connection that is silent
CLOSE_SECONDS = 2
MOST_MESSAGE_BYTES = 1 << 20


class Reader(Protocol):
    async def read(self, n: int) -> bytes: ...


class Writer(Protocol):
    def write(self, data: bytes) -> None: ...
    def write_eof(self) -> None: ...
    async def drain(self) -> None: ...


def new_socket(**options: Any) -> web.WebSocketResponse:
    options.setdefault("max_msg_size", MOST_MESSAGE_BYTES)
    return web.WebSocketResponse(compress=False, **options)


async def close(request: web.BaseRequest, socket: web.WebSocketResponse, refusal: Refusal | None = None) -> None:
    """Close the socket, with the reason if there is one, and do not wait long for a client that does not read."""
    with suppress(ConnectionError, TimeoutError):
        async with asyncio.timeout(CLOSE_SECONDS if refusal else None):
            if refusal:
                await socket.send_json({"error": refusal.problems[0].as_json()})
            await socket.close()
    if refusal and request.transport:
        request.transport.abort()


async def until_first_ends(*parts: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def keep_alive(socket: web.WebSocketResponse) -> None:
    """Ping, but demand no answer: it would wait behind data that the other end is slow to take."""
    while True:
        await asyncio.sleep(PING_SECONDS)
        await socket.ping()


async def chunks(reader: Reader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(CHUNK_BYTES):
        yield chunk


async def send_all(reader: Reader, socket: web.WebSocketResponse, prefix: bytes = b"") -> None:
    async for chunk in chunks(reader):
        await socket.send_bytes(prefix + chunk)


async def receive_all(socket: web.WebSocketResponse, writer: Writer, on_data: Callable[[], None]) -> None:
    """Write what the client sends until it closes the socket. A text message ends its input."""
    async for message in socket:
        on_data()
        with suppress(OSError):  # the program has stopped reading, and its output may still come
            if message.type is WSMsgType.BINARY:
                writer.write(message.data)
                await writer.drain()
            else:
                writer.write_eof()
