"""Mail about a job's start, end and cancellation. `jobs.logs.excerpts` adds the log's last lines afterwards."""

from collections import defaultdict

from accounts.mail.messages import mail_to, render_mail
from accounts.mail.outbox import queue_mails
from accounts.models import User
from core.database import load_related
from jobs.models import Job
from jobs.states import State

JOBS_IN_A_MAIL = 20


def wants_mail(job: Job, *, had_started: bool) -> bool:
    """Return True if the job's owner asked to hear of its new state."""
    occasions = {
        "start": job.started_at is not None and not had_started,
        "end": job.is_final,
        "fail": job.state in (State.FAILED, State.LOST),
    }
    return any(occasions[occasion] for occasion in job.notify)


def mail_owners(jobs: list[Job]) -> None:
    load_related(jobs, "owner")
    mails = [render_mail(job.owner.email, "job_state", job=job) for job in jobs]
    for job, mail in zip(jobs, mails, strict=True):
        if job.is_final and job.started_at:
            mail.awaits_log_of = job.pk
    queue_mails(mails)


def mail_of_cancels(jobs: list[Job], actor: User, note: str = "") -> None:
    """Tell each owner, in one mail, of their jobs that an administrator has cancelled."""
    by_owner = defaultdict(list)
    for job in jobs:
        if job.owner_id != actor.pk and actor.administers(job.site_id):
            by_owner[job.owner_id].append(job)
    for owner in User.objects.filter(pk__in=by_owner, is_active=True):
        own = by_owner[owner.pk]
        mail_to(owner.email, "jobs_cancelled", admin=actor, note=note, jobs=own[:JOBS_IN_A_MAIL], count=len(own))
