"""Requests to the gateway: errors, pages, and trying again."""

import random
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import httpx
import msgspec

from jobgate_client.errors import JobgateError, NotLoggedIn, Refused, Unreachable
from jobgate_client.login import Login
from jobgate_client.models import ProblemDetails

T = TypeVar("T")

# A reply can take minutes while the cluster copies or unpacks a folder.
TIMEOUT = httpx.Timeout(600, connect=10)
PASSING = {"workspace_not_ready", "upload_cut", "upload_offset"}


class Page(msgspec.Struct, Generic[T]):
    results: list[T]
    next: str | None = None


class Setback(Exception):
    """A failure that may pass. `unheard` says that the request surely had no effect."""

    def __init__(self, why: str, *, unheard: bool = False, pause: float = 0) -> None:
        super().__init__(why)
        self.unheard = unheard
        self.pause = pause


class Transport:
    def __init__(self, login: Login, patience: float, notify: Callable[[str], None]) -> None:
        self.url = login.url
        self.patience = patience
        self.notify = notify
        headers = {"Authorization": f"Bearer {login.token}", "User-Agent": "jobgate-client"}
        # Reading the authorities' certificates is slow, so a plain address gets a context that trusts none.
        trust = login.url.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.http = httpx.Client(base_url=f"{login.url}/api/v1", headers=headers, timeout=TIMEOUT, verify=trust)

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """Send a request once, and yield its successful reply unread. Parameters that are None are left out."""
        params = {name: value for name, value in options.pop("params", {}).items() if value is not None}
        try:
            with self.http.stream(method, path, params=params, **options) as response:
                if not response.is_success:
                    raise self.failure(response)
                yield response
        except UnicodeEncodeError as error:
            raise JobgateError(f"{error.object[:80]!a} is not UTF-8. Rename it, or type it again.") from None
        except (httpx.TransportError, httpx.DecodingError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = "If your university has its own authority, name its file in SSL_CERT_FILE."
                raise Unreachable(f"The certificate of {self.url} is not trusted: {error}. {fix}") from None
            unheard = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            why = str(error).rstrip(".") or type(error).__name__
            raise Setback(f"{self.url} does not answer: {why}.", unheard=unheard) from error

    def once(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.open(method, path, **options) as response:
            response.read()
        return response

    def persist(self, attempt: Callable[[], T], *, repeatable: bool = True, done: Callable[[], int] = int) -> T:
        """Try until there have been `patience` seconds of setbacks in which `done` has not grown."""
        deadline = None
        most = 0
        pause = 0.0
        while True:
            try:
                return attempt()
            except Setback as setback:
                if not (repeatable or setback.unheard):
                    raise Unreachable(f"{setback} Look whether it was done before you try again.") from setback
                if deadline is None or done() > most:
                    deadline = time.monotonic() + self.patience
                    most = done()
                    pause = 0.2
                    if self.patience:
                        self.notify(f"{setback} Trying again for up to {self.patience:g} s.")
                if (left := deadline - time.monotonic()) <= 0:
                    raise Unreachable(str(setback)) from setback
                time.sleep(min(max(pause * random.uniform(0.5, 1), setback.pause), left))
                pause = min(pause * 1.5, 5)

    def ask(self, kind: type[T], method: str, path: str, *, repeatable: bool = True, **options: Any) -> T:
        return self.decode(self.persist(lambda: self.once(method, path, **options), repeatable=repeatable), kind)

    def delete(self, path: str, /, **params: Any) -> None:
        self.persist(lambda: self.once("DELETE", path, params=params), repeatable=False)

    def pages(self, kind: type[Page[T]], path: str, /, **params: Any) -> Iterator[T]:
        while True:
            page = self.ask(kind, "GET", path, params=params)
            yield from page.results
            if not page.next:
                return
            # Only the query: behind a proxy the link's host may be wrong, and the token must not follow it.
            query = httpx.URL(page.next).params
            params = {name: query.get_list(name) for name in query}

    def decode(self, response: httpx.Response, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except msgspec.DecodeError as error:
            fix = "Check the address, and that the gateway is not older than this client."
            raise Unreachable(f"{self.url} does not answer as a jobgate does: {error}. {fix}") from None

    def failure(self, response: httpx.Response) -> Exception:
        status = response.status_code
        try:
            problems = msgspec.json.decode(response.read(), type=ProblemDetails).errors
        except msgspec.DecodeError:  # from a proxy, or from something that is no jobgate
            problems = []
        why = " ".join(problem.detail for problem in problems) or f"{self.url} answers with the status {status}."
        if status in (429, 502, 503, 504) or any(problem.code in PASSING for problem in problems):
            pause = response.headers.get("Retry-After", "")
            return Setback(why, unheard=status < 500, pause=float(pause) if pause.isdecimal() else 0)
        if status == 401:
            return NotLoggedIn(f"{why} Run `jg login {self.url}`, or set JOBGATE_TOKEN.")
        if response.has_redirect_location:
            return Unreachable(
                f"{self.url} redirects to {response.headers['Location']}. Use the gateway's own address."
            )
        return Refused(status, problems) if problems else Unreachable(f"{why} Check the address.")
