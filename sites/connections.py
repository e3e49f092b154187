"""Reaching a site as one of its accounts, and backing off when that fails."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from paramiko import Channel

from core.database import release_database
from core.prepared_queries import fetch
from core.retry import pause
from sites.leased_connections import current_lease
from sites.models import LoginStatus, Site
from sites.ssh.connection import Connection, Run
from sites.ssh.errors import CommandOverran, LoginRefused, NotSent, SshError, StillRefused, Unreachable
from sites.ssh.framing import Answer
from sites.ssh.pool import command_connections, stream_connections, waiting_connections
from sites.ssh.streams import Stream

log = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 15
# fail2ban's default is a ban after 5 refusals in 10 minutes.
REFUSAL_PAUSE = timedelta(minutes=5)
REFUSALS_BEFORE_PAUSE = 2
REFUSED_ACCOUNTS_BEFORE_PAUSE = 3


@contextmanager
def opened(site: Site, user: str, *, start_shell: bool) -> Iterator[Run]:
    """Raise NotSent unless commands can be sent now. `start_shell` saves time where one `run` is sure to follow."""
    with ExitStack() as stack:
        with _reaching(site, user) as connection:
            if not connection.is_open:
                connection.open()
                _record_success(site, user)
            exchange = stack.enter_context(connection.shell()) if start_shell else connection.run

        def run_once(commands: Mapping[str, str], prelude: str) -> dict[str, Answer]:
            with _reaching(site, user, connection, proves_login=True), stack:
                return exchange(commands, prelude)

        yield run_once


def run(
    site: Site, user: str, commands: Mapping[str, str], prelude: str = "", *, urgent: bool = False
) -> dict[str, Answer]:
    with _reaching(site, user, proves_login=True) as connection:
        return connection.run(commands, prelude, urgent=urgent)


def run_waiting(site: Site, user: str, command: str) -> Answer:
    """Run a command that mostly waits, on a connection where it holds up no other."""
    with _reaching(site, user, waiting_connections(site.name, site.login(user), current_lease(site, user))) as own:
        return own.run({"wait": command})["wait"]


@contextmanager
def stream(site: Site, user: str, script: str, *, in_kept_shell: bool = False) -> Iterator[Stream]:
    """Start a script. One that reads no input, and whose output is read to its end, may use a kept shell."""
    with (
        channel(site, user, of_kept_shell=in_kept_shell) as line,
        closing(Stream(line, site.profile.timeouts.command)) as flowing,
    ):
        (flowing.start_in_kept_shell if in_kept_shell else flowing.start)(script)
        yield flowing


@contextmanager
def channel(site: Site, user: str, *, of_kept_shell: bool = False) -> Iterator[Channel]:
    """Open a channel for a transfer.

    Only a failed login counts against the connection, so a slow transfer delays no job.
    """
    connections = stream_connections(site.name, site.login(user), current_lease(site, user))
    with _reaching(site, user, connections.first) as connection:
        was_open = connection.is_open
        connection.open()
    if not was_open:
        _record_success(site, user)
        release_database()
    with connections.channel(of_kept_shell=of_kept_shell) as line:
        yield line


@contextmanager
def _reaching(
    site: Site, user: str, connection: Connection | None = None, *, proves_login: bool = False
) -> Iterator[Connection]:
    connection = connection or command_connections(site.name, site.login(user), current_lease(site, user))
    failing = {status.user: status for status in fetch(_failing_logins, site)}
    _require_turn(site, failing, connection)
    release_database()
    try:
        yield connection
    except CommandOverran:
        raise  # a pause would hold up the login's other commands
    except SshError as error:
        _record_failure(failing.get(user) or LoginStatus(site=site, user=user), error)
        raise
    if proves_login and user in failing:
        _record_success(site, user)


def _failing_logins(site: Site) -> QuerySet[LoginStatus]:
    return LoginStatus.objects.filter(site=site, failures__gt=0)


def _require_turn(site: Site, failing: dict[str, LoginStatus], connection: Connection) -> None:
    now = timezone.now()
    own = failing.get(connection.login.user)
    if own and own.retry_at > now:
        raise _latest_failure(own)
    # When several accounts are refused, the key itself is probably revoked, and trying the rest would bring a ban.
    # The control account is tried all the same: no project can spoil its login, and every poll needs it.
    refused = {
        user: status for user, status in failing.items() if status.refusals and status.failed_at > now - REFUSAL_PAUSE
    }
    threshold = REFUSED_ACCOUNTS_BEFORE_PAUSE - 1 if site.user in refused else REFUSED_ACCOUNTS_BEFORE_PAUSE
    is_revoked = len(refused) >= threshold
    if is_revoked and connection.login.user != site.user and not connection.is_open:
        raise _latest_failure(next(iter(refused.values())))
    if own and not connection.is_open:
        # Of all threads and processes that see the pause end, one tries to log in.
        unchanged = LoginStatus.objects.filter(pk=own.pk, retry_at=own.retry_at)
        if not unchanged.update(retry_at=now + timedelta(seconds=LONGEST_PAUSE_SECONDS)):
            raise _latest_failure(own)


def _latest_failure(status: LoginStatus) -> NotSent:
    return StillRefused(status.error) if status.refusals else Unreachable(status.error)


def _record_failure(status: LoginStatus, error: SshError) -> None:
    now = timezone.now()
    refusals = status.refusals + 1 if isinstance(error, LoginRefused) else 0
    wait = REFUSAL_PAUSE if refusals >= REFUSALS_BEFORE_PAUSE else pause(status.failures + 1, LONGEST_PAUSE_SECONDS)
    if error.details != status.error:
        log.warning("%s", error.details, extra={"site": status.site.name})
    state = {"failures": status.failures + 1, "refusals": refusals, "error": error.details, "failed_at": now}
    LoginStatus.objects.update_or_create(site=status.site, user=status.user, defaults=state | {"retry_at": now + wait})


def _record_success(site: Site, user: str) -> None:
    failing = LoginStatus.objects.filter(site=site, user=user, failures__gt=0)
    if failing.exists():  # a read, since even an UPDATE of no rows takes SQLite's write lock
        failing.update(failures=0, refusals=0, error="")
