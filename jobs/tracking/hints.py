"""Polling a Unix user's jobs early when one of them says that it has started or ended.

The scheduler still decides every state. A site's early polls are capped, and its Unix users take turns at them.
"""

import logging
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import Account
from core.database import release_database
from core.tasks import enqueue
from jobs.children.search import search_now
from jobs.models import HintReader, Job
from jobs.states import UNDER_WAY, State
from jobs.tracking.poll import poll_login
from sites import connections
from sites.job_folder.hints import Hint, read_hints, wait_command
from sites.models import NEVER, Site
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

# A wrapper ends a moment before the scheduler knows. These are the seconds between the polls that wait for that.
PAUSES = (0.25, 0.5, 1, 2, 4)
POLLS_WITHOUT_PROOF = 2  # after a hint of which the job's state cannot show that it was followed
LONGEST_WAIT_FOR_TURN = timedelta(seconds=10)


def _busy_accounts() -> QuerySet[Account]:
    return Account.objects.filter(Exists(Job.objects.filter(account=OuterRef("pk"), state__in=UNDER_WAY)))


def unwatched_logins() -> Iterable[tuple[int, str]]:
    sites = [site.pk for site in Site.objects.in_service() if site.profile.takes_hints]
    readers = HintReader.objects.filter(site=OuterRef("site"), unix_user=OuterRef("unix_user"))
    accounts = _busy_accounts().filter(~Exists(readers.filter(due_at__gt=timezone.now())), site__in=sites)
    return accounts.order_by().values_list("site", "unix_user").distinct()


_watched_here: set[tuple[int, str]] = set()


def start_watching(site: Site, user: str) -> None:
    if site.profile.takes_hints and (site.pk, user) not in _watched_here:
        enqueue("watch_for_hints", site.pk, user)


def watch_for_hints(site_id: int, user: str) -> None:
    """Follow a Unix user's hints for as long as it has jobs on the cluster."""
    reader, _ = HintReader.objects.get_or_create(site_id=site_id, unix_user=user, defaults={"due_at": NEVER})
    if reader.due_at > timezone.now():
        return
    watch = _Watch(reader)
    _watched_here.add((site_id, user))
    try:
        while watch.go_on():
            pass
    except SshError as error:
        log.info("Cannot read the hints of %s: %s", user, error)
    finally:
        _watched_here.discard((site_id, user))
    watch.set_lease(timezone.now())


class _Watch:
    def __init__(self, reader: HintReader) -> None:
        self._reader = reader
        self._user = reader.unix_user
        self._polls_since: dict[tuple[Hint, UUID], int] = {}  # of the hints that no poll has borne out yet

    def set_lease(self, until: datetime) -> bool:
        is_ours = HintReader.objects.filter(pk=self._reader.pk, due_at=self._reader.due_at).update(due_at=until)
        self._reader.due_at = until
        return bool(is_ours)

    def _keep_lease(self, length: timedelta) -> bool:
        now = timezone.now()
        return self._reader.due_at > now + length * 0.75 or self.set_lease(now + length)

    def go_on(self) -> bool:
        """Wait for hints once, and follow them. Return False if there is nothing more to wait for."""
        busy = _busy_accounts().filter(site=self._reader.site_id, unix_user=self._user)
        if not (accounts := list(busy.select_related("site"))):
            return False
        site = accounts[0].site
        if not (site.profile.takes_hints and self._keep_lease(site.round_trip_lease)):
            return False
        command = wait_command([account.folder for account in accounts], self._seconds_to_wait(site))
        hints = read_hints(connections.run_waiting(site, self._user, command).text)
        search_now(account for account in accounts if (Hint.CHILD, account.pk) in hints)
        self._polls_since |= {each: 0 for each in hints if each[0] is not Hint.CHILD}
        self._forget_settled(accounts)
        if self._polls_since:
            if _wait_for_turn(site):
                poll_login(site, self._user)
            self._polls_since = {each: polls + 1 for each, polls in self._polls_since.items()}
            self._forget_settled(accounts)
        return True

    def _seconds_to_wait(self, site: Site) -> float:
        if self._polls_since:
            return PAUSES[min(self._polls_since.values()) - 1]
        # Another account of a shared Unix user may get its first job meanwhile.
        return 1 if site.shared_user else min(10, site.profile.timeouts.command / 2)

    def _forget_settled(self, accounts: list[Account]) -> None:
        ids = {job_id for _, job_id in self._polls_since}
        jobs = Job.objects.filter(pk__in=ids).only("account", "state", "tasks").in_bulk()
        own = {account.pk for account in accounts}
        self._polls_since = {
            (hint, job_id): polls
            for (hint, job_id), polls in self._polls_since.items()
            if job_id in jobs and jobs[job_id].account_id in own and polls < _polls_needed(jobs[job_id], hint)
        }


def _polls_needed(job: Job, hint: Hint) -> int:
    if job.state not in UNDER_WAY:
        return 0
    if job.tasks or hint is Hint.CHANGED:
        return POLLS_WITHOUT_PROOF
    return 0 if hint is Hint.STARTED and job.state == State.RUNNING else len(PAUSES) + 1


def _wait_for_turn(site: Site) -> bool:
    """Take the site's next early poll, or return False if that is too far off.

    This is a token bucket, stored as the time at which it is full again. It holds a quarter of a minute's polls.
    """
    most = site.profile.early_polls_per_minute
    size = max(1, most // 4)
    spacing = timedelta(minutes=1) / max(1, most - size)
    row = Site.objects.filter(pk=site.pk)
    while True:
        stored = row.values_list("early_poll_due_at", flat=True).get()
        now = timezone.now()
        full_at = max(stored, now) + spacing
        if (wait := full_at - size * spacing - now) > LONGEST_WAIT_FOR_TURN:
            return False
        if row.filter(early_poll_due_at=stored).update(early_poll_due_at=full_at):
            release_database()
            time.sleep(max(0, wait.total_seconds()))
            return True
