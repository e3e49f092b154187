"""Ending apps that do no work and that nobody uses, after a warning."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.mail.messages import mail_to
from jobs.control.actions import request_cancel
from jobs.models import Job
from jobs.states import State
from jobs.usage.live import read_live_figures
from jobs.usage.statistics import Figures, Point
from sites.models import Site
from sites.ssh.errors import SshError

BUSY_GPU_PERCENT = 2
BUSY_CPUS = 0.1
WARNING_SHARE = 0.25  # of the idle timeout, that is left when the warning goes out


def record_use(job_id: UUID) -> None:
    Job.objects.filter(pk=job_id, pending_action="").update(last_used_at=timezone.now(), idle_ends_at=None)


def unused_apps() -> QuerySet[Job]:
    """Return the apps that are due for a warning or for their end, unless they turn out to be working."""
    now = timezone.now()
    due = Q(idle_ends_at__lte=now)
    for site in Site.objects.all():
        due |= Q(site=site, idle_ends_at=None, used_at__lte=now - _timeout(site) * (1 - WARNING_SHARE))
    running = Job.objects.filter(state=State.RUNNING, pending_action="").exclude(app="")
    return running.annotate(used_at=Greatest(Coalesce("last_used_at", "started_at"), "started_at")).filter(due)


def end_idle_apps(site: Site, user: str) -> None:
    for job in unused_apps().filter(site=site, account__unix_user=user).select_related("site", "account", "owner"):
        try:
            figures = read_live_figures(job)
        except SshError:
            return  # not knowing is no reason to end it
        unchanged = Job.objects.filter(pk=job.pk, last_used_at=job.last_used_at, idle_ends_at=job.idle_ends_at)
        worked_at = _last_work(figures)
        with transaction.atomic():
            if worked_at and worked_at > timezone.now() - _timeout(site) * (1 - WARNING_SHARE):
                unchanged.update(last_used_at=worked_at, idle_ends_at=None)
            elif job.idle_ends_at is None:
                _warn(job, unchanged, timezone.now() + _timeout(site) * WARNING_SHARE)
            elif unchanged.select_for_update(no_key=True).exists():
                request_cancel(job, None, "It was idle, and nobody used it.")


def _timeout(site: Site) -> timedelta:
    return timedelta(seconds=site.profile.interactive.idle_timeout)


def _last_work(figures: Figures) -> datetime | None:
    """Return when the job last did work. One of which nothing was measured counts as working now."""
    if not figures.points:
        return timezone.now()
    busy = [point.seconds for point in figures.points if _is_busy(point)]
    return timezone.now() - timedelta(seconds=figures.seconds - busy[-1]) if busy else None


def _is_busy(point: Point) -> bool:
    """Judge by the GPUs where they are measured, and otherwise by the CPUs, which any work on a GPU needs too."""
    return point.cpus_busy >= BUSY_CPUS if point.gpu_percent is None else point.gpu_percent >= BUSY_GPU_PERCENT


def _warn(job: Job, unchanged: QuerySet[Job], ends_at: datetime) -> None:
    if unchanged.update(idle_ends_at=ends_at):
        record_event(EventKind.JOB_IDLE, subject=job, owner_id=job.owner_id, ends_at=ends_at.isoformat())
        mail_to(job.owner.email, "app_is_idle", job=job, ends_at=ends_at)
