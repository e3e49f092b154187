"""The one poll for each site."""

import logging
import random
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import connection as database
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts.models import Account
from accounts.provisioning.disk_usage import measure_soon
from core.concurrency import run_in_parallel
from core.tasks import enqueue
from jobs.children.search import search_soon
from jobs.models import Job
from jobs.states import ON_CLUSTER, State
from jobs.tracking import duplicates
from jobs.tracking.array_tasks import read_task_states
from jobs.tracking.changes import JobSummary, job_summaries, possibly_changed
from jobs.tracking.external_jobs import foreign_ids
from jobs.tracking.locked_out import locked_out_accounts
from jobs.tracking.lookup import by_job, look_up, look_up_as_control_account, with_names
from jobs.tracking.outcomes import Evidence
from jobs.tracking.updates import PolledJob, store_updates
from sites import connections
from sites.models import Site
from sites.schedulers.records import JobAction, Record, UnreadableOutput, scheduler_name
from sites.ssh.connection import DEADLINE_SECONDS
from sites.ssh.errors import SshError, details_of

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=DEADLINE_SECONDS + 2)
FOLDERS_AT_ONCE = 100  # with 10 s of accounting, these must fit one command's deadline on a slow file system
SECONDS_FOR_EACH_USER = 5


def sites_to_poll() -> QuerySet[Site]:
    polled = Job.objects.filter(site=OuterRef("pk"), state__in=ON_CLUSTER)
    resent = duplicates.jobs_that_may_get_one().filter(site=OuterRef("pk"))
    return Site.objects.filter(Exists(polled) | Exists(resent), next_poll_at__lte=timezone.now())


def poll(site: Site) -> None:
    """Read the site's queue, and update its jobs. A poll that fails changes no job."""
    began = timezone.now()
    if not sites_to_poll().filter(pk=site.pk).update(next_poll_at=began + LEASE):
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
    leases = site.leases.filter(released_at=None).exclude(folder="").select_related("account")
    pooled = {lease.unix_user: lease.account for lease in leases if lease.account.unix_user == lease.unix_user}
    users |= pooled.keys() & set(site.pool)
    answers = connections.run(site, site.user, {"queue": site.scheduler.queue_command(sorted(users))})
    children = {(job.unix_user, job.scheduler_job_id): scheduler_name(job.pk) for job in summaries if job.parent_id}
    listing = with_names(site.scheduler.read_queue(answers["queue"]), children)
    queue = by_job(listing)
    live = {(record.user, record.id) for record in listing if record.phase.is_live}

    states = possibly_changed(summaries, queue)
    rows = Job.objects.filter(pk__in=states).prefetch_related("account")
    jobs = [job for job in rows if job.state == states[job.pk]]
    task_states = read_task_states(jobs)
    plain = []
    doubtful: defaultdict[str, list[PolledJob]] = defaultdict(list)
    for job in jobs:
        polled = PolledJob(job, queue[job.scheduler_name, job.account.unix_user], task_states.get(job.pk, {}))
        if polled.queue_suffices:
            plain.append((polled, Evidence(polled.records)))
        else:
            doubtful[job.account.unix_user].append(polled)
    store_updates(plain, site.scheduler)
    leftovers = duplicates.of_ended_jobs(site, listing, {scheduler_name(job.pk) for job in summaries})

    def look_as(user: str) -> None:
        own = doubtful.get(user, [])
        began = time.monotonic()
        random.shuffle(own)  # so that what one poll has no time for comes up in another
        try:
            while own and time.monotonic() - began < SECONDS_FOR_EACH_USER:
                some = own[:FOLDERS_AT_ONCE]
                renamed = [each.job for each in some if not each.records and (user, each.job.scheduler_job_id) in live]
                _inspect_jobs(site, user, {each.job: each for each in some}, renamed)
                del own[:FOLDERS_AT_ONCE]
            duplicates.remove(site, user, leftovers.get(user, [])[:FOLDERS_AT_ONCE])
        except (SshError, UnreadableOutput) as error:
            log.warning("Cannot read the folders of %s: %s", user, error, extra={"site": site.name})
            _inspect_without_login(site, user, own)

    database.close()  # the threads need the pool's connections
    users = {*doubtful, *leftovers}
    run_in_parallel(site.pk, {("poll", user): partial(look_as, user) for user in users}, seconds=SECONDS_FOR_EACH_USER)
    _search_for_children(summaries, states, listing, pooled)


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


def _inspect_without_login(site: Site, user: str, doubtful: list[PolledJob]) -> None:
    """Let the scheduler's records decide for accounts that are over. Others wait for their login to work again."""
    locked_out = set(locked_out_accounts().filter(site=site, unix_user=user).values_list("pk", flat=True))
    if own := [each for each in doubtful if each.job.account_id in locked_out][:FOLDERS_AT_ONCE]:
        with suppress(SshError, UnreadableOutput):  # the next poll reports that
            evidence = look_up_as_control_account(site, user, [each.job for each in own])
            store_updates([(each, evidence[each.job]) for each in own], site.scheduler)


def _inspect_jobs(site: Site, user: str, listed: dict[Job, PolledJob], renamed: list[Job]) -> None:
    """Read the folders and the accounting of jobs that the queue does not explain.

    Those are jobs that have ended, left the queue or have a duplicate in it, and arrays with such a task.
    """
    scheduler = site.scheduler
    if renamed:  # or their ids were reused, which the command tells apart
        commands = {
            job.scheduler_name: scheduler.rename_command(
                job.scheduler_job_id, name=job.scheduler_name, folder=job.folder
            )
            for job in renamed
        }
        answers = connections.run(site, user, commands)
        listed = {job: each for job, each in listed.items() if job not in renamed or answers[job.scheduler_name].status}
    # A site may hide the pool's jobs from the control account, or fail to resolve one user of several.
    ask_queue = (bool(site.pool) or user != site.user) and not all(each.records for each in listed.values())
    # A cancel seals the folder at once, so that a submit command that is still under way cannot run the job after all.
    ended = [job for job, each in listed.items() if not each.is_live]
    seal = {job for job in ended if listed[job].known.accounting_is_due or job.pending_action == JobAction.CANCEL}
    # Where jobs always leave the queue at once, the folder mostly suffices, and accounting is slow.
    gone = [job for job, each in listed.items() if each.is_unlisted]
    ask_history = {job for job in gone if scheduler.lists_ended_jobs or listed[job].was_missing or job.parent_id}
    # Should its folder be gone, the records of all of its submissions count.
    ask_history |= {job for job in ended if job.is_resent and scheduler.lists_ended_jobs}
    only_tasks = {job: each.tasks_in_doubt for job, each in listed.items() if job.tasks and each.is_alone}
    measure = {job for job, each in listed.items() if not (each.is_live and each.is_alone)}
    evidence = look_up(
        site,
        user,
        list(listed),
        ask_queue=ask_queue,
        ask_history=ask_history,
        seal=seal,
        measure=measure,
        only_tasks=only_tasks,
    )
    pairs = [(listed[job], found) for job, found in evidence.items()]
    if not ask_queue:
        pairs = [(each, replace(found, queue=each.records)) for each, found in pairs]
    if accounts := {job.account_id for job in store_updates(pairs, scheduler)}:
        measure_soon(site.account_set.filter(pk__in=accounts))
    enqueue("sweep")  # an end may free a limit or a dependency
    duplicates.remove(site, user, [record for _, found in pairs for record in duplicates.of_open_job(found)])
