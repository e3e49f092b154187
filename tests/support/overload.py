"""One client's ways to take what a gateway on loopback shares, for the fault suite and the benchmark."""

import http.client
import json
import resource
import socket
from contextlib import ExitStack, contextmanager, suppress

from tests.support.gateway import Account

FORM = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={'a' * 32}"}
JSON = {"Content-Type": "application/json"}
BODY_BYTES = 8 << 20


def account_of(gateway, name, site, job_classes):
    """Return a new person's approved account, once its workspace is made."""
    owner = gateway.person(name, "--employee")
    application = {"site": site, "project": name, "duration_months": 1, "job_classes": job_classes}
    request = owner.make("/account-requests", application)
    account = Account(owner, gateway.admin.make(f"/account-requests/{request['id']}/approve")["account"])
    assert account.workspace
    return account


def token_header(person):
    return {"Authorization": person.headers["Authorization"]}


def filled_with(piece, start=b"[", end=b"0]"):
    """Return a body of the greatest size allowed."""
    return start + piece * ((BODY_BYTES - len(start) - len(end)) // len(piece)) + end


class OpenRequest:
    """A request whose client sends and reads only when told to."""

    def __init__(self, port, method, path, headers, body=b""):
        self.socket = socket.socket()
        # As across a real network. Loopback's own buffers would take several MiB of a reply.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        self.socket.settimeout(120)
        self.socket.connect(("127.0.0.1", port))
        lines = [
            f"{method} {path} HTTP/1.1",
            "Host: 127.0.0.1",
            *(f"{name}: {value}" for name, value in headers.items()),
        ]
        with suppress(ConnectionError):  # refused before all was sent
            self.socket.sendall("\r\n".join([*lines, "", ""]).encode() + body)

    @property
    def status(self):
        """None while no reply has begun, and 0 if the connection was closed without one."""
        self.socket.settimeout(0)
        try:
            return int(self.socket.recv(12, socket.MSG_PEEK)[9:] or 0)
        except BlockingIOError:
            return None
        except ConnectionError:
            return 0
        finally:
            self.socket.settimeout(120)

    @property
    def is_closed(self):
        """Whether the gateway has closed the connection. Nothing is read, so a paused reply stays paused."""
        established = 1
        return self.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] != established

    def json(self):
        reply = http.client.HTTPResponse(self.socket)
        reply.begin()
        return json.loads(reply.read())


@contextmanager
def open_requests(count, *request):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with ExitStack() as sockets:
        requests = []
        for _ in range(count):
            requests.append(OpenRequest(*request))
            sockets.enter_context(requests[-1].socket)
        yield requests


@contextmanager
def paced_requests(person, count, *request):
    """Open them forty at a time, and let the gateway answer another request in between."""
    with ExitStack() as held:
        requests = []
        while len(requests) < count:
            requests += held.enter_context(open_requests(min(40, count - len(requests)), *request))
            person.read("/me")
        yield requests


def half_sent(count, port, method, path, headers):
    return open_requests(count, port, method, path, headers | {"Content-Length": 1000}, b"a=b")


def with_status(requests, *statuses):
    return [request for request in requests if request.status in statuses]
