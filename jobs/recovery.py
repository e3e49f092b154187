"""After an unclear attempt: look for the job by its name, and only then submit it again."""

from datetime import timedelta

from django.utils import timezone

from jobs.models import Job
from jobs.receipts import mark_refused, mark_submitted, pause_after, retry_later, why_deferred
from jobs.search import search
from jobs.states import Reason
from sites.folder.attempts import Attempt
from sites.models import Site
from sites.remote.errors import SshError
from sites.schedulers.interface import Result, Unreadable

# A request that timed out may lie in the controller's socket and be served just after our search.
SETTLING = timedelta(seconds=4)
# Without a receipt, the submit command may be running still.
SETTLING_WITHOUT_RECEIPT = timedelta(seconds=15)


def recover(site: Site, user: str, attempts: dict[Job, Attempt]) -> None:
    # A refusal is final only once the folder is sealed against an earlier attempt.
    refused = {job for job, attempt in attempts.items() if attempt.receipt and attempt.receipt.result is Result.REFUSED}
    try:
        findings = search(site, user, list(attempts), ask_queue=True, ask_history=list(attempts), seal=refused)
    except (SshError, Unreadable) as error:
        for job in attempts:
            retry_later(job, Reason.OUTCOME_UNKNOWN, f"Whether the scheduler got it is not known yet. {error}")
        return
    now = timezone.now()
    for job, attempt in attempts.items():
        found = findings[job]
        since = job.missing_since or now
        words = attempt.receipt.words if attempt.receipt else "it left no receipt"
        full = why_deferred(attempt.receipt) if attempt.receipt and attempt.receipt.is_queue_full else None
        if job in refused and found.trace.sealed:
            mark_refused(job, words)
        elif found.scheduler_job_id:
            mark_submitted(job, found.scheduler_job_id)
        elif now - since < (SETTLING if attempt.receipt else SETTLING_WITHOUT_RECEIPT):
            detail = f"The attempt to submit it was unclear ({words}). The gateway is looking for it."
            reason, detail = full or (Reason.OUTCOME_UNKNOWN, detail)
            retry_later(job, reason, detail, missing_since=since)
        else:
            detail = f"The attempt to submit it came to nothing ({words}), so it is sent again."
            wait = pause_after(job.attempt) if job.attempt > 2 else timedelta(0)
            anew = {"missing_since": None, "attempt": job.attempt + 1, "is_resent": True}
            reason, detail = full or (Reason.OUTCOME_UNKNOWN, detail)
            retry_later(job, reason, detail, wait, **anew)
