"""Ending the jobs of an account that is over, once the site no longer lets its Unix user log in.

Their folders cannot be read, so the control account asks the scheduler.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import Account
from jobs.dispatch.results import record_submitted
from jobs.models import Job
from jobs.states import Reason, State, Status
from jobs.tracking.lookup import look_up_as_control_account
from jobs.transitions import transition, transition_waiting
from sites.connections import REFUSALS_BEFORE_PAUSE
from sites.models import LoginStatus, Site
from sites.schedulers.records import UnreadableOutput
from sites.ssh.errors import SshError

FAILURES = 6  # a locked user can also fail after the key was accepted, as with the shell `nologin`
AT_ONCE = 100

_UNKNOWN = Status(
    State.LOST,
    "Whether the scheduler got it is not known. The account is over and its login is refused, and the control account "
    "sees no record of the job. An administrator can settle it.",
    Reason.NO_TRACE,
)


def locked_out_accounts() -> QuerySet[Account]:
    failing = LoginStatus.objects.filter(Q(refusals__gte=REFUSALS_BEFORE_PAUSE) | Q(failures__gte=FAILURES))
    over = Account.objects.filter(state__in=[Account.State.EXPIRED, Account.State.CLOSED])
    return over.filter(Exists(failing.filter(site=OuterRef("site"), user=OuterRef("unix_user"))))


def stranded_jobs() -> QuerySet[Job]:
    """Return those that no dispatcher can finish with. The poll sees to those that are on the cluster."""
    return Job.objects.filter(account__in=locked_out_accounts(), state__in=[State.ACCEPTED, State.SUBMITTING])


def end_stranded_jobs(site: Site, user: str) -> None:
    stranded = stranded_jobs().filter(site=site, account__unix_user=user)
    transition_waiting(
        stranded, Status(State.FAILED, "It was not submitted: the account is over.", Reason.ACCOUNT_EXPIRED)
    )
    if not (jobs := list(stranded.filter(state=State.SUBMITTING)[:AT_ONCE])):
        return
    try:
        evidence = look_up_as_control_account(site, user, jobs)
    except (SshError, UnreadableOutput):
        return  # the whole site is in trouble, which says nothing of the jobs
    for job, found in evidence.items():
        if found.scheduler_job_id:
            record_submitted(job, found.scheduler_job_id)
        elif job.missing_since is None:
            stranded.filter(pk=job.pk).update(missing_since=timezone.now())
        elif (timezone.now() - job.missing_since).total_seconds() >= site.profile.timeouts.lost_after:
            transition(job, _UNKNOWN)
