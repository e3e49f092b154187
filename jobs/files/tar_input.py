"""A request's body as a file that `tarfile` can read, in bounded memory."""

import gzip
import io
from collections.abc import Callable
from tarfile import BLOCKSIZE, ReadError
from typing import Any

from sites.ssh.streams import CHUNK_BYTES

MAX_HEADER_BYTES = 64 << 10
MAX_PADDING_BYTES = 16 << 20


class _Body(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class TarInput:
    """It goes forward only, and gives no more than it was last allowed: tarfile reads a header of any stated size."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        body = io.BufferedReader(_Body(read), CHUNK_BYTES)
        self._file = gzip.GzipFile(fileobj=body) if body.peek(2).startswith(b"\x1f\x8b") else body
        self._position = 0
        self._last = b""
        self.allow(MAX_HEADER_BYTES)

    def allow(self, count: int) -> None:
        self._limit = self._position + count

    def read(self, count: int) -> bytes:
        if not 0 <= count <= self._limit - self._position:
            raise ReadError(f"a header is broken, or longer than {MAX_HEADER_BYTES >> 10} KiB")
        self._last = self._file.read(count)
        self._position += len(self._last)
        return self._last

    def seek(self, position: int) -> None:
        while position != self._position:
            if not self.read(min(position - self._position, CHUNK_BYTES)):
                raise ReadError("unexpected end of data")

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def require_end(self) -> None:
        """Check that the archive is complete.

        tarfile takes a cut or a broken header for the end. Reading on also has gzip check its sum.
        """
        if self._last != bytes(BLOCKSIZE):
            raise ReadError("it is cut short, or has a broken header")
        for _ in range(MAX_PADDING_BYTES // CHUNK_BYTES):
            if not (padding := self._file.read(CHUNK_BYTES)):
                return
            if padding.strip(b"\0"):
                break
        raise ReadError("more data follows its end")
