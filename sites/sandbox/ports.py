"""Free ports of loopback that stay a sandbox's own while its daemon is down, and from one start to the next."""

import json
import random
import socket
from pathlib import Path

from sites.sandbox.errors import SandboxUnavailable

CANDIDATES = range(15000, 32000)  # below the ports that the kernel gives to outgoing connections


class Ports:
    def __init__(self, record: Path) -> None:
        self._record = record
        self._ports: dict[str, int] = json.loads(record.read_text()) if record.exists() else {}
        self._claims: dict[str, socket.socket] = {}

    def of(self, name: str) -> int:
        if name not in self._claims:
            last_time = [self._ports[name]] if name in self._ports else []
            for port in last_time + random.SystemRandom().sample(CANDIDATES, 200):
                if reserved := reserve(port):
                    self._ports[name] = port
                    self._claims[name] = reserved
                    break
            else:
                raise SandboxUnavailable("No port of 127.0.0.1 can be opened. Check that loopback is up.")
            draft = self._record.with_suffix(".new")
            draft.write_text(json.dumps(self._ports))
            draft.replace(self._record)
        return self._ports[name]

    def release(self) -> None:
        while self._claims:
            self._claims.popitem()[1].close()


def reserve(port: int) -> socket.socket | None:
    """Reserve a port. Other sandboxes keep off a port while the abstract socket named after it exists."""
    marker = socket.socket(socket.AF_UNIX)
    try:
        marker.bind(f"\0jobgate-sandbox-{port}")
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        marker.close()
        return None
    return marker
