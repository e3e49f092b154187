"""Keeping a copy of the scheduler's default memory and CPUs, and of its limit on arrays, which policy needs."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from sites import connections
from sites.models import Site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.errors import SshError
from sites.ssh.framing import Answer

GREATEST_AGE = timedelta(hours=1)


def sites_with_old_job_defaults() -> QuerySet[Site]:
    """Return those that have jobs: an idle gateway does not log in."""
    now = timezone.now()
    return Site.objects.filter(job_defaults_asked_at__lt=now - GREATEST_AGE, polled_at__gt=now - timedelta(minutes=1))


def refresh_job_defaults(site: Site) -> None:
    row = Site.objects.filter(pk=site.pk)
    if not sites_with_old_job_defaults().filter(pk=site.pk).update(job_defaults_asked_at=timezone.now()):
        return
    with suppress(SshError):  # the link records it
        set_job_defaults(
            site, connections.run(site, site.user, {"defaults": site.scheduler.defaults_command()})["defaults"]
        )
        row.update(job_defaults_json=site.job_defaults_json)


def set_job_defaults(site: Site, answer: Answer) -> None:
    """Set them on the instance. If the scheduler did not answer, the earlier ones stay."""
    with suppress(UnreadableOutput):
        site.job_defaults_json = {queue: asdict(each) for queue, each in site.scheduler.read_defaults(answer).items()}
        site.job_defaults_asked_at = timezone.now()
