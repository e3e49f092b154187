"""Who may see a job, and who may cancel, hold, label or replace it."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q, QuerySet

from accounts.codes import AccountCode
from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, User
from accounts.permissions import accounts_used_by, filter_visible, rights_of, uses_account
from core.errors import Conflict, Forbidden, Problem
from core.prepared_queries import fetch
from jobs.codes import JobCode
from jobs.models import Job
from sites.codes import RuleCode


@dataclass(frozen=True)
class Visibility:
    """People see their own jobs and, since members share a Unix user, all jobs of their accounts.

    `filter_visible` adds the sites that they administer, and applies a token's limit to one account.
    """

    own: Q
    accounts: QuerySet[Account]

    @classmethod
    def of(cls, user: User) -> "Visibility":
        return cls(Q(owner=user), accounts_used_by(user))


def jobs_for_display() -> QuerySet[Job]:
    return Job.objects.select_related("site", "owner", "account").defer("site__profile_text")


def visible_jobs(user: User) -> QuerySet[Job]:
    visibility = Visibility.of(user)
    return filter_visible(jobs_for_display(), user, visibility.own | Q(account__in=visibility.accounts.values("pk")))


def find_visible_job(user: User, job_id: UUID) -> Job | None:
    return next(iter(fetch(_visible_job, user, job_id, variant=rights_of(user))), None)


def _visible_job(user: User, job_id: UUID) -> QuerySet[Job]:
    return visible_jobs(user).filter(pk=job_id).defer(None).select_related(None).select_related("owner")


def controllable_jobs(user: User) -> QuerySet[Job]:
    """Return the user's own jobs, those of the accounts that they own, and those of the sites that they administer."""
    return filter_visible(Job.objects.all(), user, Q(owner=user) | Q(account__owner=user))


def may_control(job: Job, user: User) -> bool:
    return controllable_jobs(user).filter(pk=job.pk).exists()


def require_control(job: Job, user: User) -> None:
    if not may_control(job, user):
        detail = "A member changes only their own jobs."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, f"Ask {job.owner}, or the account's owner."))


def require_no_admin_hold(job: Job, user: User) -> None:
    if job.held_by_admin and not user.administers(job.site_id):
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "An administrator holds the job.", "Ask them to release it."))


def why_cannot_enter(account: Account) -> Problem | None:
    """Say why nobody can enter this account's jobs, if that is so."""
    site = account.site
    if not site.profile.interactive.enabled:
        detail = f"{site.name} does not let people enter their jobs through the gateway."
        fix = "Ask its administrators to turn on [interactive]."
    elif account.is_personal or site.shared_user or (site.pool and account.unix_user != site.user):
        return None
    else:
        detail = f"Nobody may work interactively as the control account of {site.name}, which this project uses."
        fix = "Send an ordinary job, or ask the administrators for an account with a Unix user of its own."
    return Problem(RuleCode.INTERACTIVE_UNAVAILABLE, detail, fix, "interactive")


def require_entry(job: Job, user: User) -> None:
    """Refuse anyone but the job's owner, and the owner too unless the account is still theirs to use."""
    if job.owner_id != user.pk:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "Only a job's owner can enter it.", "Start your own."))
    if not uses_account(user, job.account):
        detail = "You are no longer a member of the job's account."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Ask the account's owner."))
    if job.parent_id:
        detail = "Another job submitted this one, so it runs without the gateway's wrapper."
        raise Conflict(Problem(JobCode.CANNOT_ENTER, detail, "Enter that job instead."))
    if problem := why_unusable(job.account) or why_cannot_enter(job.account):
        raise Conflict(replace(problem, field=None))
