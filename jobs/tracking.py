"""The one poll for each site."""

import logging
import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db import connection as database
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.disk import measure_soon
from accounts.nudges import nudge
from jobs import duplicates
from jobs.glancing import glances_at, unsettled
from jobs.locked_out import locked_out_accounts
from jobs.models import Job
from jobs.outcomes import Findings
from jobs.search import by_job, search, search_as_control_account
from jobs.side_by_side import side_by_side
from jobs.states import ON_CLUSTER
from jobs.strays import note_strays
from jobs.task_sheets import read_sheets
from jobs.watching import Watched, store_findings
from sites import links
from sites.models import Site
from sites.remote.connection import DEADLINE_SECONDS
from sites.remote.errors import SshError, details_of
from sites.schedulers.interface import Order, Unreadable, scheduler_name

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=DEADLINE_SECONDS + 2)
FOLDERS_AT_ONCE = 100  # with 10 s of accounting, these must fit one command's deadline on a slow file system
SECONDS_FOR_EACH_USER = 5


def sites_to_poll() -> QuerySet[Site]:
    watched = Job.objects.filter(site=OuterRef("pk"), state__in=ON_CLUSTER)
    resent = duplicates.jobs_that_may_get_one().filter(site=OuterRef("pk"))
    return Site.objects.filter(Exists(watched) | Exists(resent), next_poll_at__lte=timezone.now())


def poll(site: Site) -> None:
    """A poll that fails changes no job."""
    began = timezone.now()
    if not sites_to_poll().filter(pk=site.pk).update(next_poll_at=began + LEASE):
        return
    failure = None
    try:
        poll_now(site)
    except (SshError, Unreadable) as error:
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
    glances = glances_at(site)
    users = {job.unix_user for job in glances}
    users.update(duplicates.jobs_that_may_get_one().filter(site=site).values_list("account__unix_user", flat=True))
    if not users:
        return
    leases = site.leases.filter(released_at=None).exclude(folder="").select_related("account")
    pooled = {lease.unix_user: lease.account for lease in leases if lease.account.unix_user == lease.unix_user}
    users |= pooled.keys() & set(site.pool)
    answers = links.run(site, site.user, {"queue": site.scheduler.queue_command(sorted(users))})
    listing = site.scheduler.read_queue(answers["queue"])
    note_strays(listing, pooled, expected={(job.unix_user, job.scheduler_job_id) for job in glances})
    queue = by_job(listing)
    live = {(record.user, record.id) for record in listing if record.phase.is_live}

    states = unsettled(glances, queue)
    rows = Job.objects.filter(pk__in=states).prefetch_related("account")
    jobs = [job for job in rows if job.state == states[job.pk]]
    sheets, plain = read_sheets(jobs), []
    doubtful: defaultdict[str, list[Watched]] = defaultdict(list)
    for job in jobs:
        watched = Watched(job, queue[job.scheduler_name, job.account.unix_user], sheets.get(job.pk, {}))
        if watched.is_plain_to_see:
            plain.append((watched, Findings(watched.records)))
        else:
            doubtful[job.account.unix_user].append(watched)
    store_findings(plain, site.scheduler)
    leftovers = duplicates.of_ended_jobs(site, listing, {scheduler_name(job.pk) for job in glances})

    def look_as(user: str) -> None:
        own, began = doubtful.get(user, []), time.monotonic()
        random.shuffle(own)  # so that what one poll has no time for comes up in another
        try:
            while own and time.monotonic() - began < SECONDS_FOR_EACH_USER:
                some = own[:FOLDERS_AT_ONCE]
                renamed = [each.job for each in some if not each.records and (user, each.job.scheduler_job_id) in live]
                _look_closer(site, user, {each.job: each for each in some}, renamed)
                del own[:FOLDERS_AT_ONCE]
            duplicates.remove(site, user, leftovers.get(user, [])[:FOLDERS_AT_ONCE])
        except (SshError, Unreadable) as error:
            log.warning("Cannot read the folders of %s: %s", user, error, extra={"site": site.name})
            _look_without_login(site, user, own)

    database.close()  # the threads need the pool's connections
    users = {*doubtful, *leftovers}
    side_by_side({(site.name, user): partial(look_as, user) for user in users}, seconds=SECONDS_FOR_EACH_USER)


def _look_without_login(site: Site, user: str, doubtful: list[Watched]) -> None:
    """Let the scheduler's records decide for accounts that are over. Others wait for their login to work again."""
    locked_out = set(locked_out_accounts().filter(site=site, unix_user=user).values_list("pk", flat=True))
    if own := [each for each in doubtful if each.job.account_id in locked_out][:FOLDERS_AT_ONCE]:
        with suppress(SshError, Unreadable):  # the next poll reports that
            findings = search_as_control_account(site, user, [each.job for each in own])
            store_findings([(each, findings[each.job]) for each in own], site.scheduler)


def _look_closer(site: Site, user: str, listed: dict[Job, Watched], renamed: list[Job]) -> None:
    """For jobs that have ended, left the queue, or have a duplicate in it, and for arrays of which a task has."""
    scheduler = site.scheduler
    if renamed:  # or their ids were reused, which the command tells apart
        steps = {
            job.scheduler_name: scheduler.rename_command(
                job.scheduler_job_id, name=job.scheduler_name, folder=job.folder
            )
            for job in renamed
        }
        answers = links.run(site, user, steps)
        listed = {job: each for job, each in listed.items() if job not in renamed or answers[job.scheduler_name].status}
    # A site may hide the pool's jobs from the control account, or fail to resolve one user of several.
    ask_queue = (bool(site.pool) or user != site.user) and not all(each.records for each in listed.values())
    # A cancel seals the folder at once, so that a submit command that is still under way cannot run the job after all.
    ended = [job for job, each in listed.items() if not each.is_live]
    seal = {job for job in ended if listed[job].expectation.accounting_is_due or job.order == Order.CANCEL}
    # Where jobs always leave the queue at once, the folder mostly suffices, and accounting is slow.
    gone = [job for job, each in listed.items() if each.is_unlisted]
    ask_history = {job for job in gone if scheduler.lists_ended_jobs or listed[job].was_missing}
    # Should its folder be gone, the records of all of its submissions count.
    ask_history |= {job for job in ended if job.is_resent and scheduler.lists_ended_jobs}
    only_tasks = {job: each.tasks_in_doubt for job, each in listed.items() if job.tasks and each.is_alone}
    measure = {job for job, each in listed.items() if not (each.is_live and each.is_alone)}
    findings = search(
        site,
        user,
        list(listed),
        ask_queue=ask_queue,
        ask_history=ask_history,
        seal=seal,
        measure=measure,
        only_tasks=only_tasks,
    )
    pairs = [(listed[job], found) for job, found in findings.items()]
    if not ask_queue:
        pairs = [(each, replace(found, queue=each.records)) for each, found in pairs]
    if accounts := {job.account_id for job in store_findings(pairs, scheduler)}:
        measure_soon(site.account_set.filter(pk__in=accounts))
    nudge("dispatch", site.pk)  # an end may free a limit or a dependency
    duplicates.remove(site, user, [record for _, found in pairs for record in duplicates.of_open_job(found)])
