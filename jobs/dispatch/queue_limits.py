"""What follows when the scheduler's limits on the number of jobs stop a submit."""

from collections.abc import Iterable
from dataclasses import replace

from django.utils import timezone

from jobs.models import Job
from sites import connections
from sites.job_folder.attempts import Attempt
from sites.models import NEVER, Site
from sites.schedulers.records import Receipt, Result
from sites.ssh.errors import SshError


def refuse_oversized_arrays(site: Site, user: str, attempts: dict[Job, Attempt]) -> dict[Job, Attempt]:
    """Return the attempts, with a refusal for each array that would wait for ever."""
    stopped = {
        job: receipt
        for job, attempt in attempts.items()
        if (receipt := attempt.receipt)
        and (receipt.result is Result.DEFERRED or receipt.is_queue_full)
        and len(job.tasks) > 1  # last, as it takes a query
    }
    if not stopped:
        return attempts
    try:
        answer = connections.run(site, user, {"limits": site.scheduler.count_limits_command(user)})["limits"]
    except SshError:
        return attempts  # the next attempt asks again
    refused = {
        job: replace(attempts[job], receipt=Receipt(Result.REFUSED, f"{limit.rule} {limit.fix}"))
        for job, receipt in stopped.items()
        if (limit := site.scheduler.read_exceeded_limit(answer, receipt, len(job.tasks)))
    }
    return attempts | refused


def record_whether_queue_is_full(site: Site, attempts: Iterable[Attempt]) -> None:
    """Store it for the site's health."""
    receipts = [attempt.receipt for attempt in attempts if attempt.receipt]
    row = Site.objects.filter(pk=site.pk)
    if any(receipt.is_queue_full for receipt in receipts):
        site.queue_full_at = timezone.now()
    elif site.is_queue_full and any(receipt.id for receipt in receipts):
        site.queue_full_at = NEVER
    else:
        return
    row.update(queue_full_at=site.queue_full_at)
