"""The connections that a process keeps for each site, login and lease."""

import threading
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from sites.ssh.connection import Connection
from sites.ssh.login import Login
from sites.ssh.streams import StreamConnections

Way = TypeVar("Way", Connection, StreamConnections)


class LeaseId(NamedTuple):
    pk: int
    created_at: datetime  # a restored database gives out its keys again


class Kept(Generic[Way]):
    """Changed settings or a new lease get a new connection. One that nobody asks for any more closes when idle."""

    def __init__(self, make: Callable[[Login], Way]) -> None:
        self._make: Callable[[Login], Way] = make
        self._kept: dict[tuple[str, Login, LeaseId | None], Way] = {}
        self._lock = threading.Lock()

    def __call__(self, site: str, login: Login, lease: LeaseId | None) -> Way:
        key = site, login, lease
        with self._lock:
            if key not in self._kept:
                self._kept[key] = self._make(login)
            return self._kept[key]

    def connected_leases(self) -> set[LeaseId]:
        with self._lock:
            return {lease for (_, _, lease), way in self._kept.items() if lease and way.is_connected}

    def close(self, leases: Collection[LeaseId]) -> None:
        """Close the connections of these leases, even those in use."""
        with self._lock:
            ended = [self._kept.pop(key) for key in list(self._kept) if key[2] in leases]
        for way in ended:
            way.close()


command_connections = Kept(Connection)
# A command that waits for hints holds its session, of which an sshd may allow only one to a connection.
waiting_connections = Kept(Connection)
stream_connections = Kept(StreamConnections)
ALL_KEPT = (command_connections, waiting_connections, stream_connections)
