"""After a restore: asking the cluster what became of the jobs that the backup has as waiting, before any is sent."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.holdings import holdings_of, set_aside
from accounts.letters import tell_admins
from accounts.lifecycle import move_account
from accounts.models import Account, Recheck
from accounts.nudges import nudge
from jobs.left_outcomes import read_outcome
from jobs.models import Job
from jobs.outcomes import Findings
from jobs.receipts import give_back, mark_submitted, note_unreachable
from jobs.search import search
from jobs.states import OPEN, Reason, Report, State
from jobs.transitions import move
from jobs.watching import Watched, store_findings
from sites.models import Site
from sites.remote.errors import SshError
from sites.schedulers.interface import Unreadable

log = logging.getLogger(__name__)

AT_ONCE = 100
RETRY = timedelta(seconds=10)

# As `submitting`, a cancel does not claim that the job never went to the cluster.
IN_DOUBT = {
    "state": State.SUBMITTING.value,
    "reason": Reason.RESTORED.value,
    "parked_for": "",
    "detail": "The gateway was restored from a backup, and is finding out whether the job was sent since.",
}


def due_rechecks() -> QuerySet[Recheck]:
    """Only where there is work: logging in as accounts that are long gone could bring a ban."""
    accounts = Account.objects.filter(site=OuterRef("site"), unix_user=OuterRef("unix_user"))
    work = [Q(jobs__state__in=OPEN), Q(state=Account.State.PROVISIONING), Q(errands__isnull=False)]
    has_work = Q(*(Exists(accounts.filter(kind)) for kind in work), is_taken=True, _connector=Q.OR)
    return Recheck.objects.filter(has_work, due_at__lte=timezone.now())


def recheck(site: Site, user: str) -> None:
    """Every step can be repeated, so two workers at once do no harm."""
    if not (found := due_rechecks().filter(site=site, unix_user=user).first()):
        return
    row = Recheck.objects.filter(pk=found.pk)  # not one of a later restore
    row.update(due_at=timezone.now() + RETRY)
    try:
        holdings = holdings_of(site, user)
        for account in holdings.gone:
            _give_up(account)
        jobs = list(_doubtful().filter(site=site, account__unix_user=user).select_related("account"))
        for start in range(0, len(jobs), AT_ONCE):
            some = jobs[start : start + AT_ONCE]
            for job, findings in search(site, user, some, ask_queue=True, ask_history=some).items():
                _follow(job, findings)
    except (SshError, Unreadable) as error:
        log.warning("Cannot compare the restored jobs of %s with the cluster: %s", user, error)
        note_unreachable(site.job_set.filter(state=State.ACCEPTED, account__unix_user=user), error)
        return
    if user in site.pool and holdings.unknown_folders and not holdings.present:
        set_aside(site, user, holdings.unknown_folders)
    else:
        row.delete()
        nudge("sweep")


def lose(job: Job, why: str) -> None:
    detail = f"The gateway was restored from a backup, and cannot tell whether the job ran since: {why}."
    move(job, Report(State.LOST, f"{detail} Resubmit it if it did not.", Reason.NO_TRACE))


def _doubtful() -> QuerySet[Job]:
    return Job.objects.filter(state__in=[State.SUBMITTING, State.AWAITING_APPROVAL])


def _follow(job: Job, found: Findings) -> None:
    if read_outcome(found.trace.outcome):
        store_findings([(Watched(job, [], {}), found)], job.site.scheduler)
    elif found.scheduler_job_id:
        mark_submitted(job, found.scheduler_job_id)
    elif job.reason == Reason.RESTORED:
        give_back(job, Reason.RESTORED, "The cluster has not had it, so it waits its turn again.", timedelta(0))


def _give_up(account: Account) -> None:
    """The marks and claims went with the folder. Most likely the account was closed, and its lease passed on."""
    why = f"the account's folder {account.folder} is gone"
    with transaction.atomic():
        for job in _doubtful().filter(account=account):
            lose(job, why)
        if move_account(account, [Account.State.ACTIVE], Account.State.SUSPENDED, note=f"After a restore, {why}."):
            text = f"The account of {account.owner} is suspended, as {why}. If it was closed before, close it again."
            path = f"accounts/account/{account.pk}/change/"
            tell_admins(account.site_id, f"A restored account has no folder on {account.site}", text, path)
