"""Acting on what came of an attempt to submit."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.retry import pause
from jobs.control.actions import cancel_in_gateway
from jobs.dispatch.parking import oldest_ids, set_reason, still_in_state
from jobs.models import Job
from jobs.states import Reason, State, Status
from jobs.transitions import Transition, lock_jobs, transition, transition_all
from sites.job_folder.attempts import Attempt, Progress
from sites.schedulers.records import JobAction, Receipt, Result

RETRY = timedelta(seconds=2)
DISK_RETRY = timedelta(seconds=10)
WAITS_FOR_CLUSTER = "It waits for the cluster. {}"

_WITHDRAWN = Status(State.CANCELLED, "It was cancelled before the scheduler got it.", Reason.CANCELLED)
_SECRETS_LOST = Status(
    State.FAILED, "Its secrets cannot be read, as the gateway's key has changed. Send them again.", Reason.SECRETS_LOST
)


def record_results(attempts: dict[Job, Attempt], fresh: set[Job]) -> dict[Job, Attempt]:
    """Return those of which it is unclear whether the scheduler has the job."""
    ids = {job: attempt.receipt.id for job, attempt in attempts.items() if attempt.receipt and attempt.receipt.id}
    others = {job: attempt for job, attempt in attempts.items() if job not in ids}
    with transaction.atomic():
        if others:
            lock_jobs(Job.objects.filter(pk__in=[job.pk for job in attempts]).only("pk"))
        transition_all([_submitted(job, scheduler_job_id) for job, scheduler_job_id in ids.items()])
        return {job: each for job, each in others.items() if not _record_unsent(job, each, is_fresh=job in fresh)}


def _record_unsent(job: Job, attempt: Attempt, *, is_fresh: bool) -> bool:
    receipt = attempt.receipt
    if attempt.progress is Progress.SKIPPED:
        transition(job, Status(State.SUBMITTING, "It is in the next batch."), due_at=timezone.now())
    elif attempt.progress is Progress.WITHDRAWN:
        transition(job, _WITHDRAWN if job.pending_action == JobAction.CANCEL else _SECRETS_LOST)
    elif attempt.progress is Progress.UNWRITABLE:
        wait = return_to_accepted if is_fresh else retry_later
        wait(job, Reason.FOLDER_UNWRITABLE, f"It waits until its folder can be written: {attempt.words}", DISK_RETRY)
    elif receipt is None or receipt.result is Result.UNKNOWN or (receipt.result is Result.REFUSED and job.is_resent):
        return False
    elif receipt.result is Result.REFUSED:
        record_refused(job, receipt.words)
    else:
        _defer(job, receipt)
    return True


def _defer(job: Job, receipt: Receipt) -> None:
    reason, detail = why_deferred(receipt)
    if job.is_resent:  # it stays `submitting`, where a cancel goes to the cluster
        retry_later(job, reason, detail, pause_after(job.attempt, longest=30), attempt=job.attempt + 1)
        return
    return_to_accepted(job, reason, detail, pause_after(job.attempt), attempt=job.attempt + 1)
    # The account's backlog would meet the same limit, so it waits as long.
    behind = Job.objects.filter(account=job.account_id, state=State.ACCEPTED, parked_for="", due_at__lte=timezone.now())
    still_in_state(oldest_ids(behind), State.ACCEPTED).update(due_at=job.due_at, reason=reason.value, detail=detail)


def why_deferred(receipt: Receipt) -> tuple[Reason, str]:
    if receipt.is_queue_full:
        return Reason.QUEUE_FULL, "It waits because the scheduler's queue is full. The gateway keeps trying."
    return Reason.SCHEDULER_BUSY, f"It waits because the scheduler takes no more for now: {receipt.words}"


def pause_after(attempt: int, longest: float = 120) -> timedelta:
    """Return a pause that doubles with every second attempt, and so stays well below the time already waited."""
    return pause(attempt // 2 + 1, longest)


def record_submitted(job: Job, scheduler_job_id: str) -> None:
    transition_all([_submitted(job, scheduler_job_id)])


def _submitted(job: Job, scheduler_job_id: str) -> Transition:
    state, detail = (State.HELD, "It is on hold.") if job.on_hold else (State.QUEUED, "The scheduler has taken it.")
    return Transition(job, Status(state, detail, scheduler_job_id=scheduler_job_id), {"missing_since": None})


def record_refused(job: Job, words: str) -> None:
    transition(job, Status(State.FAILED, f"The scheduler refused it: {words}", Reason.SCHEDULER_REFUSED))


def return_to_accepted(job: Job, reason: Reason, detail: str, wait: timedelta = RETRY, **fields: Any) -> None:
    """Make a job `accepted` again. Call this only if the attempt has certainly not reached the scheduler."""
    with transaction.atomic():
        # After the lease another dispatcher may be sending it, and a cancel must then go to the cluster.
        if not Job.objects.select_for_update(no_key=True).filter(pk=job.pk, due_at=job.due_at).exists():
            return
        if transition(
            job, Status(State.ACCEPTED, detail, reason), due_at=timezone.now() + wait, missing_since=None, **fields
        ):
            job.refresh_from_db(fields=["pending_action"])
            if job.pending_action == JobAction.CANCEL:
                cancel_in_gateway(job)


def retry_later(job: Job, reason: Reason, detail: str, wait: timedelta = RETRY, **fields: Any) -> None:
    transition(job, Status(State.SUBMITTING, detail, reason), due_at=timezone.now() + wait, **fields)


def record_unreachable(jobs: QuerySet[Job], error: Exception) -> None:
    """Tell jobs why they wait. Their state stays."""
    set_reason(jobs, Reason.SITE_UNREACHABLE, WAITS_FOR_CLUSTER.format(error))
