"""Jobs of the gateway's Unix users that it did not send, and telling the administrators of them."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_admins
from accounts.models import Account
from jobs.models import ExternalJob, Job
from sites.schedulers.records import NAME_PATTERN, Record, scheduler_name

BETWEEN_MAILS = timedelta(hours=1)


def foreign_ids(listing: list[Record], expected: Collection[tuple[str, str]]) -> dict[str, list[str]]:
    """Return, by Unix user, the listed jobs that the gateway did not send.

    `expected` are the Unix users and scheduler's ids of the gateway's open jobs.
    """
    doubtful = [record for record in listing if (record.user, record.id) not in expected]
    named = {record.name.removeprefix("jg-") for record in doubtful if re.fullmatch(NAME_PATTERN, record.name)}
    rows = Job.objects.filter(pk__in=named).values_list("pk", "account__unix_user", "attempt", "scheduler_job_id")
    ours = {(scheduler_name(pk), user): (attempt, own_id) for pk, user, attempt, own_id in rows}
    found = defaultdict(set)
    for record in doubtful:
        attempt, own_id = ours.get((record.name, record.user), (0, None))
        # Only a job that was sent more than once can have a duplicate.
        if attempt <= 1 and own_id not in ("", record.id):
            found[record.user].add(record.id)
    return {user: sorted(ids) for user, ids in found.items()}


def report_external_jobs(account: Account, ids: list[str], *, cancelled: list[str]) -> None:
    """Report jobs that no job of the account submitted, and those that one did, past the check and against a rule."""
    reported = set(account.externaljob_set.filter(scheduler_job_id__in=ids).values_list("scheduler_job_id", flat=True))
    if not (new := sorted({*ids, *cancelled} - reported, key=lambda text: (len(text), text))):
        return
    detail = f"{account.unix_user} has jobs on {account.site} that the gateway did not send: {', '.join(new[:20])}."
    if cancelled:
        detail += f" These broke the grant or a rule, and are cancelled: {', '.join(cancelled[:20])}."
    with transaction.atomic():
        was_told = account.externaljob_set.filter(seen_at__gt=timezone.now() - BETWEEN_MAILS).exists()
        ExternalJob.objects.bulk_create(
            [ExternalJob(account=account, scheduler_job_id=each) for each in new], ignore_conflicts=True
        )
        record_event(EventKind.ACCOUNT_EXTERNAL_JOBS, subject=account, owner_id=account.owner_id, detail=detail)
        if not was_told:
            mail_admins(account.site_id, "external_jobs", account=account, detail=detail)
