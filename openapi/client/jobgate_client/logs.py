"""Reading one stream of a job's output from where the last read stopped."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

from jobgate_client.transport import Setback, Transport

Stream: TypeAlias = Literal["stdout", "stderr"]


class LogReader:
    def __init__(self, transport: Transport, path: str, stream: Stream, task: int | None, tail: int | None) -> None:
        self.transport = transport
        self.path = path
        self.stream = stream
        self.task = task
        self.tail = tail
        self.offset = 0

    def read(self) -> Iterator[bytes]:
        """Yield all that is new."""
        while True:
            piece, rest = self.transport.persist(self._start)
            if not piece:
                return
            yield piece
            with suppress(Setback):  # a reply that is cut is followed by one from the new offset
                yield from rest
                return

    def _start(self) -> tuple[bytes, Iterator[bytes]]:
        pieces = self._pieces()
        return next(pieces, b""), pieces

    def _pieces(self) -> Iterator[bytes]:
        start = {"offset": self.offset} if self.tail is None else {"tail": self.tail}
        params = {"stream": self.stream, "task": self.task, **start}
        with self.transport.open("GET", self.path, params=params) as response:
            self.offset = int(response.headers.get("X-Offset", self.offset))
            self.tail = None
            for piece in response.iter_bytes():
                self.offset += len(piece)
                yield piece
            if self.offset < int(response.headers.get("X-Next-Offset", 0)):
                raise Setback("The log was cut short.")
