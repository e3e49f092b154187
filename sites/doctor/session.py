"""The doctor's own connections."""

from collections.abc import Callable, Iterator

from sites.doctor.findings import Finding, Outcome, failed
from sites.models import Site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.connection import Connection
from sites.ssh.errors import Misconfigured, SshError
from sites.ssh.framing import Answer


class Session:
    """It does not wait out the gateway's pause after failed logins, since it is there to find their cause."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.profile = site.profile
        self.scheduler = site.scheduler
        self.hosts: list[str] = []  # those that let the control account in
        self.connections: dict[str, Connection] = {}  # of the accounts that got in, all on the first of those hosts

    @property
    def runners(self) -> list[str]:
        """Return the accounts that run jobs."""
        return [user for user in self.site.pool or [self.site.user] if user in self.connections]

    @property
    def runner(self) -> str:
        """Choose an account for trial jobs, if possible not a leased one, whose jobs would be reported."""
        if not self.runners:
            raise NoRunner
        leased = set(self.site.leases.filter(released_at=None).values_list("unix_user", flat=True))
        return min(self.runners, key=lambda user: user in leased)

    def ask(self, user: str, command: str, prelude: str = "") -> Answer:
        return self.connections[user].run({"check": command}, prelude)["check"]

    def attempt(self, name: str, check: Callable[["Session"], Iterator[Finding]]) -> Iterator[Finding]:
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
        except UnreadableOutput as error:
            yield failed(name, str(error), "Run that command on the login host, and check the scheduler's daemon.")

    def close(self) -> None:
        for connection in self.connections.values():
            connection.close()


class NoRunner(Exception):
    """No account that runs jobs could log in."""
