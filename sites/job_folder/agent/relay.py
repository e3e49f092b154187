"""On the login host: asking a job for an sshd, and joining standard input and output to it.

The request and the answer are the two lines of one file in the job's folder. NFS may hide a new file for a minute, but
shows at once what was added to a file that is opened again.
"""

import contextlib
import json
import os
import secrets
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Any

REQUESTS_FILE = "launch.requests"
ANSWER_SECONDS = 15
CHUNK_BYTES = 1 << 17


def network_id() -> str:
    """Return a text that is the same for processes that share a loopback interface."""
    return Path("/proc/sys/kernel/random/boot_id").read_text() + str(Path("/proc/self/ns/net").stat().st_ino)


def relay(arguments: "list[str]") -> int:
    """Read a request from standard input. Print the answer as one line, and then pass on the bytes of SSH."""
    request = dict(json.loads(sys.stdin.readline()), network=network_id(), password=secrets.token_hex(16))
    answer = _ask(arguments[0], request)
    if "error" not in answer:
        try:
            connection = socket.create_connection((answer["host"], answer["port"]), ANSWER_SECONDS)
        except OSError as error:
            answer = {"error": f"The login host cannot connect to the job's node: {error}."}
    print(json.dumps(answer), flush=True)
    if "error" in answer:
        return 1
    connection.settimeout(None)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(request["password"].encode())
    threading.Thread(target=_copy, args=[0, connection.fileno()]).start()
    _copy(connection.fileno(), 1)
    return 0


def _ask(task: str, request: "dict[str, str]") -> Any:
    file = Path(f"launch.request-{secrets.token_hex(8)}")
    os.umask(0o077)
    deadline = time.monotonic() + ANSWER_SECONDS
    try:
        file.write_text(json.dumps(request) + "\n")
        with Path(REQUESTS_FILE).open("a") as requests:
            requests.write(f"{Path(sys.argv[0]).name} {file} {task}\n")
        while time.monotonic() < deadline:
            lines = file.read_text().split("\n")
            if len(lines) > 2:
                return json.loads(lines[1])
            time.sleep(0.05)
        return {"error": "The job does not answer. It may be starting, or from before the site let people in."}
    except OSError as error:
        return {"error": f"The job's folder cannot be written: {error.strerror}."}
    finally:
        with contextlib.suppress(OSError):
            file.unlink()


def _copy(source: int, target: int) -> None:
    """Copy until either end closes, and then end the process, with the other direction."""
    with contextlib.suppress(OSError):
        for chunk in iter(lambda: os.read(source, CHUNK_BYTES), b""):
            while chunk:
                chunk = chunk[os.write(target, chunk) :]
    os._exit(0)
