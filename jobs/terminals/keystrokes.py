"""What is typed into a terminal, on its way to the web process that holds it. It passes the broker encrypted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from kombu import Queue
from pydantic import SecretStr

from core.errors import Problem, Unavailable
from core.tasks import broker
from jobs.codes import JobCode
from jobs.secrets import decrypt_secrets, encrypt_secrets

MAX_WAITING = 64


@dataclass(frozen=True)
class Keys:
    typed: bytes = b""
    size: tuple[int, int] | None = None  # rows and columns


def send_keys(job_id: UUID, keys: Keys) -> None:
    message = {**encrypt_secrets({"typed": SecretStr(keys.typed.hex())}), "size": keys.size}
    try:
        with broker().producer_or_acquire() as producer:
            if producer.channel.queue_declare(_queue(job_id)).message_count < MAX_WAITING:
                producer.publish(message, routing_key=_queue(job_id), serializer="json", retry=False)
                return
        cause = "The terminal is behind with what was typed."
    except Exception:  # each broker has errors of its own
        cause = "The gateway's broker does not answer."
    raise Unavailable(Problem(JobCode.TERMINAL_BUSY, cause, "Send it again shortly."))


def receive_keys(job_id: UUID) -> Iterator[Keys | None]:
    """Yield keystrokes as they come, and None after each second without any."""
    arrived: list[Any] = []
    queue = Queue(_queue(job_id), no_ack=True)
    with (
        broker().connection_for_read() as connection,
        connection.Consumer([queue], callbacks=[lambda body, _: arrived.append(body)], accept=["json"], no_ack=True),
    ):
        try:
            while True:
                with suppress(TimeoutError):
                    connection.drain_events(timeout=1)
                if not arrived:
                    yield None
                while arrived:
                    body = arrived.pop(0)
                    size = body.pop("size")
                    yield Keys(bytes.fromhex(decrypt_secrets(body)["typed"]), size and (size[0], size[1]))
        finally:
            queue(connection.default_channel).purge()


def _queue(job_id: UUID) -> str:
    return f"keys-{job_id.hex}"
