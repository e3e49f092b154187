"""What each account's jobs add up to."""

from typing import Any

from django.db.models import Aggregate, BigIntegerField, Count, Exists, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from accounts.models import Account
from jobs.models import Job
from jobs.states import OPEN


def with_usage(accounts: QuerySet[Account]) -> QuerySet[Any]:
    """Add `job_count`, and GPU seconds as `used` by ended jobs and `reserved` by unfinished ones."""
    seconds = Sum("jobs__gpu_seconds")
    return accounts.annotate(
        job_count=_own(Sum("totals__count")) + _own(Count("jobs"), jobs__is_rolled_up=False),
        used=_own(Sum("totals__used")) + _own(seconds, jobs__is_rolled_up=False, jobs__ended_at__isnull=False),
        reserved=_own(seconds, jobs__is_rolled_up=False, jobs__ended_at=None),
    )


def _own(figure: Aggregate, **only: object) -> Coalesce:
    account = Account.objects.filter(pk=OuterRef("pk"), **only).values("pk")
    return Coalesce(Subquery(account.annotate(figure=figure).values("figure")), 0, output_field=BigIntegerField())


class AccountJobs:
    """Implements `accounts.account_jobs.JobSource`."""

    def has_jobs(self, account: Account) -> bool:
        return account.jobs.exists()

    def with_unfinished_jobs(self, accounts: QuerySet[Account]) -> QuerySet[Account]:
        return accounts.filter(Exists(Job.objects.filter(account=OuterRef("pk"), state__in=OPEN)))
