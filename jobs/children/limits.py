"""The limits on what an account runs at once, for jobs that are on the cluster already. They wait there, on hold."""

from django.db import transaction
from django.utils import timezone

from accounts.models import Account
from core.tasks import enqueue
from jobs.dispatch.admission import room_of
from jobs.models import Job
from jobs.states import ON_CLUSTER, State
from sites.models import Site
from sites.schedulers.records import JobAction

MOST_AT_ONCE = 100
OVER_LIMIT = "It started past the limit on what the account may run at once. Call sbatch or qsub without a path."


def await_admission(job: Job, *, is_held: bool) -> None:
    """Mark a child that is not stored yet. One that went past the stand-in is put on hold now, if it still waits."""
    job.awaits_admission = True
    if not is_held:
        job.pending_action = JobAction.HOLD.value
        job.action_due_at = timezone.now()


def admit_children(account: Account) -> None:
    """Release the oldest children that fit, and cancel any that has started without fitting."""
    waiting = account.jobs.filter(state__in=ON_CLUSTER, awaits_admission=True, pending_action="")
    if not waiting.exists():
        return
    with transaction.atomic():
        Site.objects.select_for_update(no_key=True).values("pk").get(pk=account.site_id)  # as a dispatcher does
        jobs_left, gpus_left = room_of(account)
        started = list(waiting.filter(state=State.RUNNING))
        line = waiting.exclude(state=State.RUNNING).filter(on_hold=False).order_by("created_at")[:MOST_AT_ONCE]
        for job in [*started, *line]:
            row = Job.objects.filter(pk=job.pk, pending_action="")
            now = {"awaits_admission": False, "action_due_at": timezone.now()}
            if job.tasks_at_once <= max(0, jobs_left) and job.gpus_at_once <= max(0, gpus_left):
                jobs_left -= job.tasks_at_once
                gpus_left -= job.gpus_at_once
                row.update(pending_action=JobAction.RELEASE.value, **now)
            elif job in started:
                row.update(pending_action=JobAction.CANCEL.value, refusal=OVER_LIMIT, **now)
            else:
                break
        enqueue("sweep")
