"""A job that serves a web app."""

import json
import os
import secrets
import socket
from pathlib import Path

from .processes import execute, run_supervised

SOCKET_NAME = "app"
PORT_FILE = "app.json"


def run_job(arguments: "list[str]") -> int:
    """Tell the app where to listen, and run it."""
    runtime_dir, *command = arguments
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    secret = secrets.token_hex(24)
    Path(runtime_dir, PORT_FILE).write_text(json.dumps({"port": port, "secret": secret}))
    environment = dict(
        os.environ,
        JOBGATE_APP_SOCKET=f"{runtime_dir}/{SOCKET_NAME}",
        JOBGATE_APP_PORT=str(port),
        JOBGATE_APP_SECRET=secret,
    )
    return run_supervised(lambda: execute(command, environment), runtime_dir)
