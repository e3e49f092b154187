"""Adding a job's last lines to the mail about its end. The mail waits a little for them, and then goes without."""

import logging
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from accounts.mail.messages import quoted
from accounts.models import Mail
from core.errors import Refusal
from core.tasks import enqueue
from jobs.logs.read import QUOTED_BYTES, as_on_a_terminal, last_lines
from jobs.logs.redaction import hide_secrets
from jobs.models import Job, Payload
from jobs.secrets import decrypt_secrets
from jobs.states import State
from jobs.tracking.array_tasks import tasks_of
from sites.models import Site

log = logging.getLogger(__name__)

LINES = 20
LINE_LENGTH = 300


def jobs_with_pending_mail() -> QuerySet[Job]:
    return Job.objects.filter(pk__in=Mail.objects.exclude(awaits_log_of=None).values("awaits_log_of"))


def add_logs_to_mail(site: Site, account_id: UUID) -> None:
    for job in jobs_with_pending_mail().filter(site=site, account=account_id).select_related("account__site")[:100]:
        try:
            excerpts = _log_excerpts(job)
        except Refusal as refusal:
            log.warning("The mail goes without the log: %s", refusal, extra={"job_id": job.pk})
            excerpts = ""
        awaiting = Mail.objects.filter(awaits_log_of=job.pk)
        for mail in awaiting:
            awaiting.filter(pk=mail.pk).update(body=mail.body + excerpts, awaits_log_of=None, due_at=timezone.now())
        enqueue("deliver_mail")


def _log_excerpts(job: Job) -> str:
    failed = (task for task, status in tasks_of(job).items() if status.state is State.FAILED)
    task = next(failed, job.tasks[0] if job.tasks else None)
    sealed = Payload.objects.filter(job=job).values_list("secrets", flat=True).first() or {}
    secrets = decrypt_secrets(sealed)
    if len(secrets) < len(sealed):  # one that cannot be decrypted cannot be hidden
        return ""
    excerpts = ""
    for stream in ["stdout"] if job.joined_output else ["stdout", "stderr"]:
        tail = last_lines(job, LINES, stream=stream, task=task)
        text = hide_secrets(as_on_a_terminal(tail), secrets.values(), is_cut=len(tail.encode()) >= QUOTED_BYTES)
        if text.strip():
            whose = stream if task is None else f"task {task}'s {stream}"
            excerpts += f"\nThe end of {whose}:\n{quoted(_for_mail(text))}"
    return excerpts


def _for_mail(text: str) -> str:
    lines = text.removesuffix("\n").expandtabs().split("\n")
    return "\n".join("".join(filter(str.isprintable, line))[:LINE_LENGTH] for line in lines)
