"""Telling the administrators of jobs that a pooled service account submitted outside the gateway."""

import re
from collections import defaultdict
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_admins
from accounts.models import Account
from jobs.models import ExternalJob, Job
from sites.schedulers.records import NAME_PATTERN, Record

BETWEEN_MAILS = timedelta(hours=1)


def record_external_jobs(listing: list[Record], pooled: dict[str, Account], expected: set[tuple[str, str]]) -> None:
    """Record the pool's jobs that were submitted outside the gateway.

    `expected` are the Unix users and scheduler's ids of the gateway's jobs.
    """
    doubtful = defaultdict(list)
    for record in listing:
        if record.user in pooled and (record.user, record.id) not in expected:
            doubtful[pooled[record.user]].append(record)
    for account, records in doubtful.items():
        named = [record.name.removeprefix("jg-") for record in records if re.fullmatch(NAME_PATTERN, record.name)]
        ours = {job.scheduler_name: job for job in account.jobs.filter(pk__in=named)}
        ids = {record.id for record in records if not _may_be(ours.get(record.name), record)}
        if ids := ids - set(
            account.externaljob_set.filter(scheduler_job_id__in=ids).values_list("scheduler_job_id", flat=True)
        ):
            _report(account, sorted(ids, key=lambda text: (len(text), text)))


def _may_be(job: Job | None, record: Record) -> bool:
    """Return True if the record can be this job's. Only a job that was sent more than once can have a duplicate."""
    return job is not None and (job.attempt > 1 or job.scheduler_job_id in ("", record.id))


def _report(account: Account, ids: list[str]) -> None:
    detail = f"{account.unix_user} has jobs on {account.site} that the gateway did not send: {', '.join(ids[:20])}."
    with transaction.atomic():
        was_told = account.externaljob_set.filter(seen_at__gt=timezone.now() - BETWEEN_MAILS).exists()
        ExternalJob.objects.bulk_create(
            [ExternalJob(account=account, scheduler_job_id=each) for each in ids], ignore_conflicts=True
        )
        record_event(EventKind.ACCOUNT_EXTERNAL_JOBS, subject=account, owner_id=account.owner_id, detail=detail)
        if not was_told:
            mail_admins(account.site_id, "external_jobs", account=account, detail=detail)
