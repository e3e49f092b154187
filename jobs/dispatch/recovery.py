"""After an unclear attempt: look for the job by its name, and only then submit it again."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from jobs.dispatch.results import pause_after, record_refused, record_submitted, retry_later, why_deferred
from jobs.models import Job
from jobs.states import Reason
from jobs.tracking.lookup import look_up
from sites.job_folder.attempts import Attempt
from sites.models import Site
from sites.schedulers.records import Result, UnreadableOutput
from sites.ssh.errors import SshError

# A request that timed out may lie in the controller's socket and be served just after our search.
GRACE_PERIOD = timedelta(seconds=4)
# A scheduler that answers the search each time is not down. Its refusal only sounds so.
MOST_FUTILE_ATTEMPTS = 8


def recover(site: Site, user: str, attempts: dict[Job, Attempt]) -> None:
    # A refusal is final only once the folder is sealed against an earlier attempt.
    refused = {job for job, attempt in attempts.items() if _is_refusal(job, attempt)}
    try:
        evidence = look_up(site, user, list(attempts), ask_queue=True, ask_history=list(attempts), seal=refused)
    except (SshError, UnreadableOutput) as error:
        for job in attempts:
            retry_later(job, Reason.OUTCOME_UNKNOWN, f"Whether the scheduler got it is not known yet. {error}")
        return
    now = timezone.now()
    # Without a receipt, the submit command may be running still.
    grace_without_receipt = timedelta(seconds=0.75 * site.profile.timeouts.command)
    for job, attempt in attempts.items():
        found = evidence[job]
        since = job.missing_since or now
        words = attempt.receipt.words if attempt.receipt else "it left no receipt"
        full = why_deferred(attempt.receipt) if attempt.receipt and attempt.receipt.is_queue_full else None
        if job in refused and found.trace.sealed:
            record_refused(job, words)
        elif found.scheduler_job_id:
            record_submitted(job, found.scheduler_job_id)
        elif now - since < (GRACE_PERIOD if attempt.receipt else grace_without_receipt):
            detail = f"The attempt to submit it was unclear ({words}). The gateway is looking for it."
            reason, detail = full or (Reason.OUTCOME_UNKNOWN, detail)
            retry_later(job, reason, detail, missing_since=since)
        else:
            detail = f"The attempt to submit it came to nothing ({words}), so it is sent again."
            wait = pause_after(job.attempt) if job.attempt > 2 else timedelta(0)
            anew: dict[str, Any] = {"missing_since": None, "attempt": job.attempt + 1, "is_resent": True}
            anew["futile_attempts"] = job.futile_attempts + _is_unclear_refusal(attempt)
            reason, detail = full or (Reason.OUTCOME_UNKNOWN, detail)
            retry_later(job, reason, detail, wait, **anew)


def _is_unclear_refusal(attempt: Attempt) -> bool:
    return bool(attempt.receipt and not attempt.receipt.is_queue_full)


def _is_refusal(job: Job, attempt: Attempt) -> bool:
    if attempt.receipt and attempt.receipt.result is Result.REFUSED:
        return True
    return _is_unclear_refusal(attempt) and job.futile_attempts >= MOST_FUTILE_ATTEMPTS
