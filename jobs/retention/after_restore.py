"""After a restore: asking the cluster what became of the jobs that the backup has as waiting, before any is sent."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.grants.lifecycle import transition_account
from accounts.mail.messages import mail_admins
from accounts.models import Account, RestoreCheck
from accounts.provisioning.after_restore import find_account_folders, quarantine
from core.tasks import enqueue
from jobs.dispatch.results import record_submitted, record_unreachable, return_to_accepted
from jobs.models import Job
from jobs.retention.tombstones import read_tombstone
from jobs.states import OPEN, Reason, State, Status
from jobs.tracking.lookup import look_up
from jobs.tracking.outcomes import Evidence
from jobs.tracking.updates import PolledJob, store_updates
from jobs.transitions import transition
from sites.models import Site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

AT_ONCE = 100
RETRY = timedelta(seconds=10)

# As `submitting`, a cancel does not report that the job never went to the cluster.
IN_DOUBT = {
    "state": State.SUBMITTING.value,
    "reason": Reason.RESTORED.value,
    "parked_for": "",
    "detail": "The gateway was restored from a backup, and is finding out whether the job was sent since.",
}


def due_restore_checks() -> QuerySet[RestoreCheck]:
    """Return the restore checks that are due and have work. Logging in as accounts long gone could bring a ban."""
    accounts = Account.objects.filter(site=OuterRef("site"), unix_user=OuterRef("unix_user"))
    work = [Q(jobs__state__in=OPEN), Q(state=Account.State.PROVISIONING), Q(sync_tasks__isnull=False)]
    has_work = Q(*(Exists(accounts.filter(kind)) for kind in work), is_taken=True, _connector=Q.OR)
    return RestoreCheck.objects.filter(has_work, due_at__lte=timezone.now())


def run_restore_check(site: Site, user: str) -> None:
    """Compare a Unix user's job folders with the restored database.

    Every step can be repeated, so two workers at once do no harm.
    """
    if not (check := due_restore_checks().filter(site=site, unix_user=user).first()):
        return
    row = RestoreCheck.objects.filter(pk=check.pk)  # not one of a later restore
    row.update(due_at=timezone.now() + RETRY)
    try:
        found = find_account_folders(site, user)
        for account in found.gone:
            _give_up(account)
        jobs = list(_doubtful().filter(site=site, account__unix_user=user).select_related("account"))
        for start in range(0, len(jobs), AT_ONCE):
            some = jobs[start : start + AT_ONCE]
            for job, evidence in look_up(site, user, some, ask_queue=True, ask_history=some).items():
                _follow(job, evidence)
    except (SshError, UnreadableOutput) as error:
        log.warning("Cannot compare the restored jobs of %s with the cluster: %s", user, error)
        record_unreachable(site.job_set.filter(state=State.ACCEPTED, account__unix_user=user), error)
        return
    if user in site.pool and found.unknown_folders and not found.present:
        quarantine(site, user, found.unknown_folders)
    else:
        row.delete()
        enqueue("sweep")


def record_lost(job: Job, why: str) -> None:
    detail = f"The gateway was restored from a backup, and cannot tell whether the job ran since: {why}."
    transition(job, Status(State.LOST, f"{detail} Resubmit it if it did not.", Reason.NO_TRACE))


def _doubtful() -> QuerySet[Job]:
    return Job.objects.filter(state__in=[State.SUBMITTING, State.AWAITING_APPROVAL])


def _follow(job: Job, found: Evidence) -> None:
    if read_tombstone(found.trace.outcome):
        store_updates([(PolledJob(job, [], {}, job.site.profile.timeouts), found)], job.site.scheduler)
    elif found.scheduler_job_id:
        record_submitted(job, found.scheduler_job_id)
    elif job.reason == Reason.RESTORED:
        return_to_accepted(
            job, Reason.RESTORED, "The cluster has not had it, so it waits its turn again.", timedelta(0)
        )


def _give_up(account: Account) -> None:
    """Record the jobs of an account whose folder is gone as lost, and suspend it.

    The files that stop a job from running twice were in that folder. Most likely the account was closed.
    """
    why = f"the account's folder {account.folder} is gone"
    with transaction.atomic():
        for job in _doubtful().filter(account=account):
            record_lost(job, why)
        if transition_account(
            account, [Account.State.ACTIVE], Account.State.SUSPENDED, note=f"After a restore, {why}."
        ):
            mail_admins(account.site_id, "restored_account_has_no_folder", account=account, why=why)
