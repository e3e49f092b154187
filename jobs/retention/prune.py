"""Emptying the folders of jobs that ended long ago, and sealing those that a backup would bring back to life."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.models import Account, Backup
from accounts.provisioning.disk_usage import measure_soon
from core.errors import Conflict, Problem
from jobs.codes import FileCode
from jobs.models import Job
from jobs.retention.tombstones import tombstone_text
from jobs.states import State
from sites import connections
from sites.job_folder.pruning import PRELUDE, prune_command, seal_command
from sites.models import Site
from sites.schedulers.records import output_of
from sites.ssh.errors import LoginRefused, SshError

log = logging.getLogger(__name__)

AT_ONCE = 200
LEASE = timedelta(minutes=1)
RETRY = timedelta(hours=1)


def require_folder(job: Job) -> None:
    if job.pruned_at:
        detail = f"The job ended on {job.ended_at:%F}. Its output and its folder were removed on {job.pruned_at:%F}."
        raise Conflict(Problem(FileCode.JOB_PRUNED, detail, "Look in the workspace: what it wrote there is kept."))


def _ended(account: Any) -> QuerySet[Job]:
    """Return the jobs whose folders may be pruned. A lost job's folder stays, as the evidence for settling it."""
    return Job.objects.filter(pruned_at=None, account=account).exclude(state=State.LOST)


def _too_old(account: UUID | OuterRef) -> QuerySet[Job]:
    days = settings.JOB_FOLDER_DAYS
    return _ended(account).filter(ended_at__lt=timezone.now() - timedelta(days=days)) if days else Job.objects.none()


def _unsealed(account: UUID | OuterRef) -> QuerySet[Job]:
    """Return the jobs that ended without a start.

    The cluster knows nothing of that, and a backup may have them as waiting.
    """
    if not (latest := Backup.objects.aggregate(at=Max("made_at"))["at"]):
        return Job.objects.none()
    never_ran = _ended(account).filter(is_sealed=False, started_at=None, ended_at__isnull=False)
    return never_ran.filter(created_at__lte=latest)


def _due_accounts() -> QuerySet[Account]:
    """Return the accounts that have folders to prune. A closed account's Unix user may be another project's."""
    # Asked for each account's first job in an index's order. A plain join makes PostgreSQL read all jobs.
    old = Subquery(_too_old(OuterRef("pk")).order_by("ended_at").values("ended_at")[:1])
    unsealed = Subquery(_unsealed(OuterRef("pk")).order_by("created_at").values("created_at")[:1])
    accounts = Account.objects.exclude(state=Account.State.CLOSED).exclude(folder="").alias(old=old, unsealed=unsealed)
    return accounts.filter(Q(old__isnull=False) | Q(unsealed__isnull=False), prune_due_at__lte=timezone.now())


def sites_to_prune() -> set[tuple[int]]:
    return set(_due_accounts().values_list("site"))


def prune_folders(site: Site) -> None:
    """Prune one batch of job folders for each account. A later sweep starts the next batch."""
    for account in _due_accounts().filter(site=site):
        row = Account.objects.filter(pk=account.pk)
        now = timezone.now()
        if row.exclude(state=Account.State.CLOSED).filter(prune_due_at__lte=now).update(prune_due_at=now + LEASE):
            row.update(prune_due_at=now if _prune(site, account) else now + RETRY)


def _prune(site: Site, account: Account) -> bool:
    """Return False if it is no use to come again soon."""
    # In a random order, so that folders that cannot be emptied do not fill every batch.
    old = list(_too_old(account.pk).select_related("account").order_by("?")[:AT_ONCE])
    unsealed = [job for job in _unsealed(account.pk).select_related("account")[:AT_ONCE] if job not in old]
    commands = {job.scheduler_name: seal_command(job.folder, _outcome(job)) for job in unsealed}
    for job in old:
        commands[job.scheduler_name] = prune_command(
            job.folder, _outcome(job), even_if_absent=job.started_at is not None
        )
    try:
        answers = connections.run(site, account.unix_user, commands, PRELUDE)
    except LoginRefused:
        return False  # housekeeping must not bring a ban
    except SshError:
        return True  # the link has pauses of its own
    done = Job.objects.filter(pk__in=[job.pk for job in old + unsealed if not answers[job.scheduler_name].status])
    if done.filter(pk__in=[job.pk for job in old]).update(pruned_at=timezone.now()):
        measure_soon(Account.objects.filter(pk=account.pk))
    if done.update(is_sealed=True) or not answers:
        return True
    words = output_of(next(iter(answers.values())))
    log.warning("Cannot prune the job folders in %s: %s", account.folder, words, extra={"site": site.name})
    return False


def _outcome(job: Job) -> str:
    return tombstone_text(job.state, job.reason, job.exit_code, job.started_at, job.ended_at)
