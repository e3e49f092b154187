"""Checking jobs against their sender's accounts, in a number of queries that does not grow with the jobs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from uuid import UUID

from django.db.models import QuerySet

from accounts.codes import AccountCode
from accounts.grants.lifecycle import why_unusable
from accounts.models import Account, User
from accounts.permissions import accounts_used_by, rights_of
from accounts.provisioning.disk_usage import why_too_full
from accounts.users.terms import why_terms_are_missing
from core.errors import Problem, Refusal
from core.prepared_queries import fetch
from core.validation import quote_value
from jobs.codes import JobCode
from jobs.control.maintenance import warning_for
from jobs.permissions import visible_jobs, why_cannot_enter
from jobs.submission.account_rules import check_for_account
from sites.codes import AdviceCode
from sites.models import Maintenance
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict


def references(spec: JobSpec) -> Iterator[tuple[str, UUID | int]]:
    """Yield the jobs that this one waits for, each with its field. Only a job of a batch has indexes among them."""
    for field, named in (("depends_on", spec.depends_on), ("after", spec.after)):
        for place, reference in enumerate(named):
            yield f"{field}.{place}", reference


def _coming_windows() -> QuerySet[Maintenance]:
    return Maintenance.objects.coming()


class JobChecker:
    """Checks all but the budget, which jobs that come together share."""

    def __init__(self, sender: User, specs: Iterable[JobSpec]) -> None:
        self._sender = sender
        self._accounts = fetch(accounts_used_by, sender, variant=rights_of(sender))
        self._grant_of = cache(lambda account: account.grant)
        self._windows = fetch(_coming_windows)
        named = {job for spec in specs for _, job in references(spec) if isinstance(job, UUID)}
        self._known = set(visible_jobs(sender).filter(pk__in=named).values_list("pk", flat=True) if named else [])

    def check(self, spec: JobSpec) -> tuple[Account, Verdict]:
        """Check one job. Raise only if there is no account to check against."""
        account = self.account(spec.account)
        site = account.site
        grant = self._grant_of(account)
        verdict = check_for_account(spec, account, grant)
        obstacles = [why_unusable(account), None if spec.setup else why_too_full(account)]
        obstacles.append(why_terms_are_missing(self._sender, site))
        if (spec.interactive or spec.app) and site.profile.interactive.enabled:  # policy judges the profile's part
            obstacles.append(why_cannot_enter(account))
        if errors := [*filter(None, obstacles), *self._unknown_jobs(spec), *verdict.errors]:
            return account, replace(verdict, errors=errors)
        assert verdict.placement
        placement = replace(verdict.placement, site=account.site.name)
        windows = (window for window in self._windows if window.site_id == account.site_id)
        warning = warning_for(placement.walltime_seconds, windows)
        if spec.interactive and warning and warning.code is AdviceCode.IN_MAINTENANCE:
            detail = "The site is in maintenance, and a terminal cannot wait."
            fix = "Start it once that has ended."
            return account, Verdict([Problem(JobCode.TERMINAL_MUST_WAIT, detail, fix, "interactive")], verdict.warnings)
        warnings = [*verdict.warnings, *filter(None, [warning])]
        return account, replace(verdict, placement=placement, warnings=warnings)

    def account(self, named: str | None) -> Account:
        own = self._accounts
        if named is None:
            candidates = [account for account in own if not why_unusable(account)] or own
        else:
            candidates = [account for account in own if account.pk.hex == named.lower().replace("-", "")]
        if len(candidates) == 1:
            return candidates[0]
        choices = ", ".join(f"{account.pk} ({account.project}, on {account.site})" for account in own)
        fix = f"Give one of yours as `account`: {choices}." if own else "Ask for one at /api/v1/account-requests."
        if named is not None:
            raise Refusal(
                Problem(AccountCode.UNKNOWN_ACCOUNT, f"You have no account {quote_value(named)}.", fix, "account")
            )
        detail = "You have several accounts." if own else "You have no account yet."
        raise Refusal(Problem(AccountCode.ACCOUNT_REQUIRED, detail, fix, "account"))

    def _unknown_jobs(self, spec: JobSpec) -> Iterator[Problem]:
        for field, job in references(spec):
            if isinstance(job, UUID) and job not in self._known:
                yield Problem(JobCode.UNKNOWN_JOB, f"You have no job {job}.", "Give the id of one in /jobs.", field)
