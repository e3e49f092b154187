"""The regular poll of each site, and the poll of one Unix user's jobs."""

import logging
import random
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import Account
from core.concurrency import run_in_parallel
from core.database import release_database
from core.prepared_queries import current_time
from jobs.children.search import search_soon
from jobs.models import Job
from jobs.states import ON_CLUSTER, State
from jobs.tracking import duplicates
from jobs.tracking.changes import JobSummary, job_summaries
from jobs.tracking.comparison import SECONDS_FOR_EACH_USER, Comparison
from jobs.tracking.external_jobs import foreign_ids
from jobs.tracking.locked_out import locked_out_accounts
from jobs.tracking.lookup import with_names
from sites import connections
from sites.models import Site
from sites.schedulers.records import Record, UnreadableOutput, scheduler_name
from sites.ssh.errors import SshError, details_of

log = logging.getLogger(__name__)

IDLE_USERS_IN_EACH_POLL = 4  # pooled Unix users without jobs, which are asked for by turns in case of external jobs


def sites_to_poll() -> QuerySet[Site]:
    polled = Job.objects.filter(site=OuterRef("pk"), state__in=ON_CLUSTER)
    resent = duplicates.jobs_that_may_get_one().filter(site=OuterRef("pk"))
    return Site.objects.filter(Exists(polled) | Exists(resent), next_poll_at__lte=current_time())


def poll(site: Site) -> None:
    """Read the site's queue, and update its jobs. A poll that fails changes no job."""
    began = timezone.now()
    if not sites_to_poll().filter(pk=site.pk).update(next_poll_at=began + site.round_trip_lease):
        return
    failure = None
    try:
        poll_now(site)
    except (SshError, UnreadableOutput) as error:
        failure = details_of(error)
        if failure != site.poll_error:
            log.warning("The poll failed: %s", failure, extra={"site": site.name})
    began = min(began, timezone.now())  # the clock may have been set back meanwhile
    outcome = {"poll_error": "", "polled_at": began} if failure is None else {"poll_error": failure}
    Site.objects.filter(pk=site.pk).update(
        next_poll_at=began + timedelta(seconds=site.profile.poll_interval), **outcome
    )


def poll_now(site: Site) -> None:
    # Read before the queue is, so that a job submitted meanwhile is not taken for missing.
    summaries = job_summaries(site)
    users = {job.unix_user for job in summaries}
    users.update(duplicates.jobs_that_may_get_one().filter(site=site).values_list("account__unix_user", flat=True))
    if not users:
        return
    pooled = _pooled_accounts(site)
    idle = sorted(pooled.keys() & set(site.pool) - users)
    users.update(random.sample(idle, min(len(idle), IDLE_USERS_IN_EACH_POLL)))
    listing = _list_queue(site, site.user, users, summaries)
    # A site may hide their jobs from the control account, or fail to resolve one user of several.
    hidden = {job.unix_user for job in summaries} - {record.user for record in listing} - {site.user}
    seen = [job for job in summaries if job.unix_user not in hidden]
    comparison = Comparison(site, seen, listing, site.user)
    comparison.store_what_is_clear()
    work = {user: partial(comparison.inspect, user) for user in comparison.users_to_inspect}
    work |= {user: partial(poll_login, site, user) for user in hidden}
    release_database()  # the threads need the pool's connections
    run_in_parallel(site.pk, {("poll", user): piece for user, piece in work.items()}, seconds=SECONDS_FOR_EACH_USER)
    _search_for_children(seen, comparison.changed, listing, pooled)


def poll_login(site: Site, user: str) -> None:
    """Update the jobs of one Unix user, from the queue as that user sees it."""
    summaries = job_summaries(site, user)
    try:
        listing = _list_queue(site, user, [user], summaries)
    except (SshError, UnreadableOutput) as error:
        log.warning("Cannot list the jobs of %s: %s", user, error, extra={"site": site.name})
        if locked_out_accounts().filter(site=site, unix_user=user).exists():
            Comparison(site, summaries, [], site.user).inspect_without_login(user)
        return
    comparison = Comparison(site, summaries, listing, user)
    comparison.store_what_is_clear()
    comparison.inspect(user)
    _search_for_children(summaries, comparison.changed, listing, {})


def _pooled_accounts(site: Site) -> dict[str, Account]:
    leases = site.leases.filter(released_at=None).exclude(folder="").select_related("account")
    return {lease.unix_user: lease.account for lease in leases if lease.account.unix_user == lease.unix_user}


def _list_queue(site: Site, asker: str, users: Collection[str], summaries: list[JobSummary]) -> list[Record]:
    answers = connections.run(site, asker, {"queue": site.scheduler.queue_command(sorted(users))})
    children = {(job.unix_user, job.scheduler_job_id): scheduler_name(job.pk) for job in summaries if job.parent_id}
    return with_names(site.scheduler.read_queue(answers["queue"]), children)


def _search_for_children(
    summaries: list[JobSummary], changed: Collection[UUID], listing: list[Record], pooled: Mapping[str, Account]
) -> None:
    """Have those accounts searched whose jobs may have submitted some. The jobs' new states are stored by now."""
    active = {
        job.account_id for job in summaries if job.state == State.RUNNING or job.pk in changed or job.awaits_admission
    }
    users = {job.account_id: job.unix_user for job in summaries} | {each.pk: user for user, each in pooled.items()}
    foreign = foreign_ids(listing, {(job.unix_user, job.scheduler_job_id) for job in summaries})
    search_soon(active, {account_id: foreign[user] for account_id, user in users.items() if user in foreign})
