"""Mail about a job's start and end. `jobs.logs.excerpts` adds the log's last lines afterwards."""

from django.db.models import prefetch_related_objects

from accounts.mail.messages import render_mail
from accounts.mail.outbox import queue_mails
from jobs.models import Job
from jobs.states import State


def wants_mail(job: Job, *, had_started: bool) -> bool:
    """Return True if the job's owner asked to hear of its new state."""
    occasions = {
        "start": job.started_at is not None and not had_started,
        "end": job.is_final,
        "fail": job.state in (State.FAILED, State.LOST),
    }
    return any(occasions[occasion] for occasion in job.notify)


def mail_owners(jobs: list[Job]) -> None:
    prefetch_related_objects(jobs, "owner")
    mails = [render_mail(job.owner.email, "job_state", job=job) for job in jobs]
    for job, mail in zip(jobs, mails, strict=True):
        if job.is_final and job.started_at:
            mail.awaits_log_of = job.pk
    queue_mails(mails)
