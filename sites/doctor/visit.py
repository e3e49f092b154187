"""The doctor's own connections, and what a check reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from sites.models import Site
from sites.remote.connection import Connection
from sites.remote.errors import Misconfigured, SshError
from sites.remote.framing import Answer
from sites.schedulers.interface import Unreadable


class Outcome(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    check: str
    detail: str
    fix: str = ""


def passed(check: str, detail: str) -> Finding:
    return Finding(Outcome.OK, check, detail)


def warning(check: str, detail: str, fix: str) -> Finding:
    return Finding(Outcome.WARNING, check, detail, fix)


def failed(check: str, detail: str, fix: str) -> Finding:
    return Finding(Outcome.FAILED, check, detail, fix)


class Visit:
    """It does not wait out the gateway's pause after failed logins, since it is there to find their cause."""

    def __init__(self, site: Site) -> None:
        self.site, self.profile, self.scheduler = site, site.profile, site.scheduler
        self.hosts: list[str] = []  # those that let the control account in
        self.connections: dict[str, Connection] = {}  # of the accounts that got in, all on the first of those hosts

    @property
    def runners(self) -> list[str]:
        """The accounts that run jobs."""
        return [user for user in self.site.pool or [self.site.user] if user in self.connections]

    @property
    def runner(self) -> str:
        """One that no project has, if there is one: a job of a leased account would be reported as a stray."""
        if not self.runners:
            raise NoRunner
        leased = set(self.site.leases.filter(released_at=None).values_list("unix_user", flat=True))
        return min(self.runners, key=lambda user: user in leased)

    def ask(self, user: str, command: str, prelude: str = "") -> Answer:
        return self.connections[user].run({"step": command}, prelude)["step"]

    def attempt(self, name: str, check: Callable[["Visit"], Iterator[Finding]]) -> Iterator[Finding]:
        try:
            yield from check(self)
        except NoRunner:
            yield Finding(Outcome.SKIPPED, name, "It needs a login as an account of the pool.")
        except Misconfigured as error:
            yield failed(
                name, error.details, f"Mend that, or name another file with `jobgate site update {self.site}`."
            )
        except SshError as error:
            yield failed(name, error.details, "Look for a hung file system or scheduler on the login host.")
        except Unreadable as error:
            yield failed(name, str(error), "Run that command on the login host, and check the scheduler's daemon.")

    def close(self) -> None:
        for connection in self.connections.values():
            connection.close()


class NoRunner(Exception):
    """No account that runs jobs could log in."""
