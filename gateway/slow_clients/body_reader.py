"""Reading a request's body with a time limit, which granian does not have.

Its `wsgi.input.read` blocks until the bytes have come or the client has gone, and WSGI has no way to close a
connection. So a second thread reads, and a reply that is shorter than it says makes the server close the connection.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

from django.conf import settings
from django.http import HttpResponse

ENVIRON_KEY = "jobgate.body"
PIECE_BYTES = 256 << 10
FLUSH_SECONDS = 0.1


class IncomingBody:
    """To its reader, a body that has timed out looks like one whose client has gone: it ends early."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.has_timed_out = False
        self._read = read
        self._thread = ThreadPoolExecutor(1)
        self._piece: Future[bytes] | None = None

    @property
    def is_awaited(self) -> bool:
        """Return True if the second thread still waits for the client."""
        return self._piece is not None and not self._piece.done()

    def arrives(self, size: int, seconds: float) -> bool:
        """Wait for the next piece, which the next `read` returns."""
        self._piece = self._piece or self._thread.submit(self._read, min(size, PIECE_BYTES))
        wait([self._piece], seconds)
        return self._piece.done()

    def read(self, size: int) -> bytes:
        if self.has_timed_out or not self.arrives(size, settings.IDLE_SECONDS):
            self.has_timed_out = True
            return b""
        assert self._piece
        piece = self._piece
        self._piece = None
        return piece.result()

    def close(self) -> None:
        """End the second thread. If it waits for the client, this returns once the connection has closed."""
        self._thread.shutdown(wait=self.is_awaited)


class LastReply:
    """A reply after which the server closes the connection, because it is a byte short of its `Content-Length`."""

    def __init__(self, response: HttpResponse, body: IncomingBody) -> None:
        self._response = response
        self._body = body
        response["Content-Length"] = len(response.content) + 1
        response["Connection"] = "close"

    def __iter__(self) -> Iterator[bytes]:
        yield self._response.content
        time.sleep(FLUSH_SECONDS)  # the server drops what it has not sent by the time it notices

    def close(self) -> None:
        self._response.close()

    def __del__(self) -> None:
        # When a request is over, granian waits for any read of its body while holding the GIL, which would stop the
        # whole process. So wait here first. `close` is too early: the server calls it before it ends the reply.
        self._body.close()
