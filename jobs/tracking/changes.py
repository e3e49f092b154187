"""The poll's first pass over all jobs. Those that the queue shows as they are stored need never be loaded whole."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from jobs.models import Job
from jobs.states import ON_CLUSTER, State, Status
from jobs.tracking.outcomes import held_for_limits, live_status
from sites.models import Site
from sites.schedulers.records import Record, scheduler_name


class JobSummary(NamedTuple):
    pk: UUID
    unix_user: str
    scheduler_job_id: str
    state: str
    reason: str
    detail: str
    started_at: datetime | None
    is_plain: bool
    account_id: UUID
    parent_id: UUID | None
    awaits_admission: bool
    polled_counts: dict[str, int]

    def is_like(self, job: Job) -> bool:
        """Return False if the job has moved since, perhaps by a listing of the queue that is newer than ours."""
        return (job.state, job.polled_counts) == (self.state, self.polled_counts)


def job_summaries(site: Site, user: str = "") -> list[JobSummary]:
    """Return the site's jobs that are on the cluster, or those of one Unix user."""
    jobs = Job.objects.filter(site=site, state__in=ON_CLUSTER)
    jobs = jobs.filter(account__unix_user=user) if user else jobs
    jobs = jobs.annotate(is_plain=Q(tasks=[], is_resent=False, missing_since=None))
    return list(map(JobSummary._make, jobs.values_list("pk", "account__unix_user", *JobSummary._fields[2:])))


def possibly_changed(
    summaries: Iterable[JobSummary], queue: Mapping[tuple[str, str], list[Record]]
) -> dict[UUID, JobSummary]:
    statuses: dict[object, Status | None] = {}  # most jobs wait for the same few reasons

    def is_unchanged(job: JobSummary) -> bool:
        records = queue.get((scheduler_name(job.pk), job.unix_user), [])
        if not job.is_plain or len(records) != 1 or (record := records[0]).id != job.scheduler_job_id:
            return False
        key = (job.state, record.phase, record.raw, record.why, record.started_at, record.restarts)
        if key not in statuses:
            statuses[key] = live_status(records, State(job.state))
        status = statuses[key]
        if status and job.awaits_admission:
            status = held_for_limits(status)
        return (
            status is not None
            and (status.state, status.reason or "", status.detail) == (job.state, job.reason, job.detail)
            and status.started_at in (None, job.started_at)
        )

    return {job.pk: job for job in summaries if not is_unchanged(job)}
