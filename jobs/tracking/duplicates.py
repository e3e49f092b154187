"""Removing duplicates without the run lock from the queue. They would not run, but count against limits."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from django.db.models import QuerySet, Value

from core.prepared_queries import current_time
from jobs.models import Job
from jobs.states import OPEN, State
from jobs.tracking.outcomes import Evidence
from sites import connections
from sites.models import Site
from sites.schedulers.records import NAME_PATTERN, Phase, Record, output_of, scheduler_name

log = logging.getLogger(__name__)

# How long a site is still polled after such a job has ended. Any later poll finds a duplicate too.
LATE_ARRIVAL = timedelta(minutes=5)


def jobs_that_may_get_one() -> QuerySet[Job]:
    """Return the jobs that have just ended, and of which an attempt that was given up may still arrive."""
    return Job.objects.filter(is_resent=True, ended_at__gt=Value(current_time()) - LATE_ARRIVAL)


def of_ended_jobs(site: Site, listing: list[Record], open_names: Collection[str]) -> dict[str, list[Record]]:
    """Return, by Unix user, what waits under the name of a job that has ended. A lost job may be what waits."""
    waiting = [record for record in listing if _waits(record) and record.name not in open_names]
    ids = [record.name.removeprefix("jg-") for record in waiting if re.fullmatch(NAME_PATTERN, record.name)]
    ended = Job.objects.filter(site=site, pk__in=ids).exclude(state__in=[*OPEN, State.LOST])
    rows = ended.values_list("pk", "account__unix_user", "scheduler_job_id")
    own_ids = {(scheduler_name(pk), user): own_id for pk, user, own_id in rows}
    by_user = defaultdict(list)
    for record in waiting:
        if own_ids.get((record.name, record.user), record.id) != record.id:
            by_user[record.user].append(record)
    return by_user


def of_open_job(found: Evidence) -> list[Record]:
    """Return what waits under an open job's name, though another holds the run lock."""
    lock_holder = found.trace.lock_holder
    return [record for record in found.queue if _waits(record) and lock_holder not in (None, record.id)]


def remove(site: Site, user: str, duplicates: list[Record]) -> None:
    if not duplicates:
        return
    commands = {each.id: site.scheduler.remove_command(each.id, name=each.name, user=user) for each in duplicates}
    for job_id, answer in connections.run(site, user, commands).items():
        if answer.status != 0:
            log.warning("Cannot remove the duplicate %s: %s", job_id, output_of(answer), extra={"site": site.name})


def _waits(record: Record) -> bool:
    """Return True if a duplicate is waiting, and so can be cancelled.

    A duplicate that runs exits by itself, and Slurm would write a cancel of it into the job's own log.
    """
    return record.phase in (Phase.WAITING, Phase.HELD)
