"""In the job: a terminal that outlives its connection. It talks lines of JSON, as `docs/inside-a-job.md` lists them."""

import contextlib
import fcntl
import json
import os
import pty
import select
import socket
import struct
import termios
import time
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

from .processes import execute, exit_code, fork, run_supervised

FIRST_NAME = "1"
KEPT_BYTES = 256 << 10  # of the output, for a client that attaches again
CHUNK_BYTES = 16 << 10
CLIENT_SECONDS = 5
UNATTENDED_FILE = "unattended"  # the wrapper looks for it


def socket_path(runtime_dir: str, name: str) -> str:
    return f"{runtime_dir}/terminal-{name}"


def run_job(arguments: "list[str]") -> int:
    """Run an interactive job's script on its first terminal."""
    runtime_dir, keep_seconds, *command = arguments

    def serve() -> int:
        code = Terminal(runtime_dir, FIRST_NAME, int(keep_seconds), command).serve()
        if code is None:
            Path(runtime_dir, UNATTENDED_FILE).touch()
        return 1 if code is None else code

    return run_supervised(serve, runtime_dir)


def open_in_background(arguments: "list[str]") -> int:
    """Open one more terminal in a running job, and return once it can be attached."""
    runtime_dir, name, keep_seconds, *command = arguments
    terminal = Terminal(runtime_dir, name, int(keep_seconds), command)

    def serve() -> int:
        os.setsid()
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        return terminal.serve() or 0

    fork(serve)
    return 0


class Terminal:
    """The program starts when the first client attaches, and so has that client's type and size of terminal."""

    def __init__(self, runtime_dir: str, name: str, keep_seconds: int, command: "list[str]") -> None:
        self.name = name
        self.path = Path(socket_path(runtime_dir, name))
        self.keep_seconds = keep_seconds
        self.command = command
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.path))
        self.listener.listen()
        self.client: "socket.socket | None" = None
        self.attended_at = time.monotonic()
        self.pid = 0
        self.master = -1
        self.output = bytearray()
        self.dropped = 0  # bytes of output that came before those in `output`
        self.from_client = bytearray()
        self.to_client = bytearray()
        self.to_program = bytearray()

    def serve(self) -> "int | None":
        """Return the program's exit code, or None once nobody has been attached for too long."""
        try:
            while self.client or time.monotonic() - self.attended_at < self.keep_seconds:
                self._pass_on()
                pid, status = os.waitpid(self.pid, os.WNOHANG) if self.pid else (0, 0)
                if pid:
                    self._finish(exit_code(status))
                    return exit_code(status)
            return None
        finally:
            with contextlib.suppress(OSError):
                self.path.unlink()

    def _pass_on(self) -> None:
        """Move what is ready. Neither side is read while the other is behind, so no buffer grows."""
        clients = [self.client] if self.client else []
        masters = [self.master] if self.master >= 0 else []
        sources: "list[Any]" = [self.listener]
        sources += [] if self.to_client else masters
        sources += [] if self.to_program else clients
        targets: "list[Any]" = [*(clients if self.to_client else []), *(masters if self.to_program else [])]
        readable, writable, _ = select.select(sources, targets, [], 0.1)
        if self.master in writable:
            with contextlib.suppress(OSError):
                del self.to_program[: os.write(self.master, self.to_program)]
        if self.master in readable and not self._read_program():
            time.sleep(0.01)  # the program has closed the terminal, and is about to end
        try:
            if self.client and self.client in writable:
                del self.to_client[: self.client.send(self.to_client)]
            if self.client and self.client in readable:
                self._read_client(self.client)
        except (OSError, EOFError, ValueError):
            self._detach()
        if self.listener in readable:
            with contextlib.suppress(OSError, ValueError):
                self._attach(self.listener.accept()[0])

    def _read_program(self) -> bool:
        try:
            chunk = os.read(self.master, CHUNK_BYTES)
        except OSError:
            return False
        self.output += chunk
        excess = max(0, len(self.output) - KEPT_BYTES)
        del self.output[:excess]
        self.dropped += excess
        self._send_output(chunk)
        return bool(chunk)

    def _read_client(self, client: socket.socket) -> None:
        chunk = client.recv(CHUNK_BYTES)
        if not chunk:
            raise EOFError
        *lines, self.from_client = (self.from_client + chunk).split(b"\n")
        for message in map(json.loads, lines):
            self.to_program += b64decode(message["input"])
            if message["rows"] and message["columns"]:
                _resize(self.master, message)

    def _attach(self, client: socket.socket) -> None:
        client.settimeout(CLIENT_SECONDS)
        with client.makefile("rb", buffering=0) as lines:
            hello = json.loads(lines.readline())
        if self.client and not hello["take_over"]:
            client.sendall(_line(busy=True))
            return
        if self.client:
            with contextlib.suppress(OSError):
                self.client.sendall(self.to_client + _line(taken_over=True))
        self._detach()
        client.setblocking(False)
        self.client = client
        if not self.pid:
            self._start(hello)
        _resize(self.master, hello)
        offset = min(max(hello["offset"], self.dropped), self.dropped + len(self.output))
        self.to_client += _line(terminal=self.name, offset=offset, keep_seconds=self.keep_seconds)
        self._send_output(bytes(self.output[offset - self.dropped :]))

    def _start(self, hello: "dict[str, Any]") -> None:
        self.pid, self.master = pty.fork()
        if self.pid == 0:
            _resize(0, hello)
            os._exit(execute(self.command, dict(os.environ, TERM=hello["term"])))
        os.set_blocking(self.master, False)

    def _detach(self) -> None:
        if self.client:
            self.client.close()
        self.client = None
        self.attended_at = time.monotonic()
        self.from_client = bytearray()
        self.to_client = bytearray()

    def _send_output(self, output: bytes) -> None:
        if self.client:
            for start in range(0, len(output), CHUNK_BYTES):
                self.to_client += _line(output=b64encode(output[start : start + CHUNK_BYTES]).decode())

    def _finish(self, code: int) -> None:
        while len(self.to_client) < KEPT_BYTES and self._read_program() and self.client:
            pass
        if self.client:
            with contextlib.suppress(OSError):
                self.client.settimeout(CLIENT_SECONDS)
                self.client.sendall(self.to_client + _line(exit_status=code))
                while self.client.recv(CHUNK_BYTES):  # the job's end would cut off what is still on its way
                    pass


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _resize(descriptor: int, size: "dict[str, int]") -> None:
    fcntl.ioctl(descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", size["rows"], size["columns"], 0, 0))
