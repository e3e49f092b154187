"""WebSockets into a running job."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
import msgspec
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from jobgate_client.client import Client
from jobgate_client.errors import Refused
from jobgate_client.models import Job, Problem
from jobgate_client.transport import Setback

CHUNK_BYTES = 128 << 10
OPEN_SECONDS = 60


@contextmanager
def open_socket(client: Client, job: Job, route: str, **request: object) -> Iterator[tuple[ClientConnection, Any]]:
    """Yield the socket and the gateway's first message. Raise Setback if it cannot be opened now, or breaks."""
    try:
        with connect(
            f"{job.tunnel_url}/{route}",
            additional_headers={"Authorization": f"Bearer {client.login.token}"},
            user_agent_header="jobgate-client",
            compression=None,
            open_timeout=OPEN_SECONDS,
            close_timeout=1,
            # Elsewhere the answer to a ping may wait behind data that the job is slow to take.
            ping_interval=20 if route == "terminal" else None,
        ) as socket:
            socket.send(json.dumps(request))
            yield socket, read_message(socket.recv(OPEN_SECONDS))
    except InvalidStatus as refused:
        reply = refused.response
        raise client.transport.failure(httpx.Response(reply.status_code, content=bytes(reply.body or b""))) from None
    except BrokenPipeError:
        raise  # of our own output
    except ConnectionClosed as error:
        raise Setback("The connection to the job has ended.") from error
    except (WebSocketException, OSError) as error:
        raise Setback(f"{job.tunnel_url.partition('/tunnel/')[0]} does not answer: {error}.") from error


def read_message(text: str | bytes) -> Any:
    message = json.loads(text)
    if "error" in message:
        raise Refused(409, [msgspec.convert(message["error"], Problem)])
    return message


def send_in_background(socket: ClientConnection, read: Callable[[int], bytes]) -> threading.Thread:
    """Send all that `read` gives, and then say that it has ended."""

    def send() -> None:
        with suppress(ConnectionClosed):
            with suppress(OSError):
                while chunk := read(CHUNK_BYTES):
                    socket.send(chunk)
            socket.send(json.dumps({"end": True}))

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    return sender


def receive(socket: ClientConnection, write: Callable[[bytes], object]) -> Any:
    """Pass the job's bytes to `write`, and return the message that ends them."""
    while isinstance(message := socket.recv(), bytes):
        write(message)
    return read_message(message)
