"""Reaching a site as one of its accounts, and backing off when that fails."""

import logging
import random
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

from django.db import connection as database
from django.utils import timezone
from paramiko import Channel

from sites.leased_connections import current_lease
from sites.models import Link, Site
from sites.remote.connection import CommandOverran, Connection, Run
from sites.remote.errors import LoginRefused, NotSent, SshError, StillRefused, Unreachable
from sites.remote.framing import Answer
from sites.remote.keeping import kept_connection, kept_lanes
from sites.remote.streams import Stream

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
                _note_success(site, user)
            exchange = stack.enter_context(connection.shell()) if start_shell else connection.run

        def run_once(steps: Mapping[str, str], prelude: str) -> dict[str, Answer]:
            with _reaching(site, user, connection, proves_link=True), stack:
                return exchange(steps, prelude)

        yield run_once


def run(
    site: Site, user: str, steps: Mapping[str, str], prelude: str = "", *, urgent: bool = False
) -> dict[str, Answer]:
    with _reaching(site, user, proves_link=True) as connection:
        return connection.run(steps, prelude, urgent=urgent)


@contextmanager
def stream(site: Site, user: str, script: str) -> Iterator[Stream]:
    with channel(site, user) as line, closing(Stream(line)) as flowing:
        flowing.start(script)
        yield flowing


@contextmanager
def channel(site: Site, user: str) -> Iterator[Channel]:
    """Only a failure to log in counts against the link: one slow transfer must not hold up the site's jobs."""
    lanes = kept_lanes(site.name, site.login(user), current_lease(site, user))
    with _reaching(site, user, lanes.first) as connection:
        was_open = connection.is_open
        connection.open()
    if not was_open:
        _note_success(site, user)
        release_database()
    with lanes.channel() as line:
        yield line


def release_database() -> None:
    """A hung site must not hold the pool's database connections."""
    if not database.in_atomic_block:
        database.close()


def pause(failures: int, longest: float = LONGEST_PAUSE_SECONDS) -> timedelta:
    """Doubling, with jitter so that many waiters do not come back at once."""
    return timedelta(seconds=min(2 ** min(failures, 16), longest) * random.uniform(0.5, 1))


@contextmanager
def _reaching(
    site: Site, user: str, connection: Connection | None = None, *, proves_link: bool = False
) -> Iterator[Connection]:
    connection = connection or kept_connection(site.name, site.login(user), current_lease(site, user))
    failing = {link.user: link for link in Link.objects.filter(site=site, failures__gt=0)}
    _require_turn(site, failing, connection)
    release_database()
    try:
        yield connection
    except CommandOverran:
        raise  # a pause would hold up the login's other commands
    except SshError as error:
        _note_failure(failing.get(user) or Link(site=site, user=user), error)
        raise
    if proves_link and user in failing:
        _note_success(site, user)


def _require_turn(site: Site, failing: dict[str, Link], connection: Connection) -> None:
    now = timezone.now()
    own = failing.get(connection.login.user)
    if own and own.retry_at > now:
        raise _latest_failure(own)
    # When several accounts are refused, the key itself is probably revoked, and trying the rest would bring a ban.
    # The control account is tried all the same: no project can spoil its login, and every poll needs it.
    refused = {user: link for user, link in failing.items() if link.refusals and link.failed_at > now - REFUSAL_PAUSE}
    is_revoked = len(refused) >= REFUSED_ACCOUNTS_BEFORE_PAUSE - (site.user in refused)
    if is_revoked and connection.login.user != site.user and not connection.is_open:
        raise _latest_failure(next(iter(refused.values())))
    if own and not connection.is_open:
        # Of all threads and processes that see the pause end, one tries to log in.
        unchanged = Link.objects.filter(pk=own.pk, retry_at=own.retry_at)
        if not unchanged.update(retry_at=now + timedelta(seconds=LONGEST_PAUSE_SECONDS)):
            raise _latest_failure(own)


def _latest_failure(link: Link) -> NotSent:
    return StillRefused(link.error) if link.refusals else Unreachable(link.error)


def _note_failure(link: Link, error: SshError) -> None:
    now = timezone.now()
    refusals = link.refusals + 1 if isinstance(error, LoginRefused) else 0
    wait = REFUSAL_PAUSE if refusals >= REFUSALS_BEFORE_PAUSE else pause(link.failures + 1)
    if error.details != link.error:
        log.warning("%s", error.details, extra={"site": link.site.name})
    state = {"failures": link.failures + 1, "refusals": refusals, "error": error.details, "failed_at": now}
    Link.objects.update_or_create(site=link.site, user=link.user, defaults=state | {"retry_at": now + wait})


def _note_success(site: Site, user: str) -> None:
    failing = Link.objects.filter(site=site, user=user, failures__gt=0)
    if failing.exists():  # a read, since even an UPDATE of no rows takes SQLite's write lock
        failing.update(failures=0, refusals=0, error="")
