"""An administrator's word on a job that is over the site's threshold."""

from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.mail.messages import mail_admins, mail_to
from accounts.models import User
from accounts.permissions import require_admin
from core.errors import Conflict, Problem
from core.tasks import enqueue
from jobs.models import Job
from jobs.states import Reason, State, Status
from jobs.transitions import transition


def ask_for_approval(job: Job) -> None:
    """Call it before the job is stored. One mail stands for all of an account's jobs that wait together."""
    if not job.account.jobs.filter(state=State.AWAITING_APPROVAL).exists():
        mail_admins(job.site_id, "job_to_approve", job=job)


def approve_job(*, job: Job, admin: User, note: str = "") -> None:
    detail = f"An administrator has approved it, and it is on its way to the cluster. {note}"
    _decide(job, admin, Status(State.ACCEPTED, detail.strip()))
    enqueue("sweep")


def reject_job(*, job: Job, admin: User, note: str = "") -> None:
    with transaction.atomic():
        _decide(
            job, admin, Status(State.CANCELLED, f"An administrator has rejected it. {note}".strip(), Reason.REJECTED)
        )
        mail_to(job.owner.email, "job_rejected", job=job, note=note)


def _decide(job: Job, admin: User, status: Status) -> None:
    require_admin(admin, job.site_id)
    if job.state != State.AWAITING_APPROVAL or not transition(job, status, actor=admin, due_at=timezone.now()):
        raise Conflict(Problem(AccountCode.WRONG_STATE, "The job does not await approval.", "No action is needed."))
