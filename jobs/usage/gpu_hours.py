"""GPU time: what a job counts for, and an account's totals against its budget."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.db.models import Count, QuerySet, Sum

from accounts.codes import AccountCode
from accounts.models import Account
from core.errors import Problem
from jobs.models import DayTotal, Job, UserTotal
from jobs.usage.account_totals import with_usage
from jobs.usage.rollup import date_of, day_of, not_rolled_up


@dataclass(frozen=True)
class Day:
    date: date
    jobs: int
    gpu_hours: float


@dataclass(frozen=True)
class Share:
    email: str
    jobs: int
    gpu_hours: float


@dataclass(frozen=True)
class Usage:
    jobs: int
    gpu_hours_used: float
    gpu_hours_reserved: float
    gpu_hours_budget: int | None
    disk_used_mib: int | None
    disk_limit_mib: int
    disk_measured_at: datetime | None
    days: list[Day]
    people: list[Share]


def hours(seconds: float) -> float:
    return round(seconds / 3600, 3)


def sums_by(key: str, totals: QuerySet[Any], jobs: QuerySet[Job]) -> dict[Any, tuple[int, int]]:
    """Sum jobs and GPU seconds for each value of the key. It is one statement, so a roll-up cannot come in between."""
    rolled = totals.values_list(key).annotate(Sum("count"), Sum("used"))
    others = jobs.values_list(key).annotate(Count("pk"), Sum("gpu_seconds"))
    sums: dict[Any, tuple[int, int]] = {}
    for value, count, seconds in rolled.union(others, all=True):
        before = sums.get(value, (0, 0))
        sums[value] = before[0] + count, before[1] + seconds
    return dict(sorted(sums.items()))


def jobs_by_site_and_state() -> Counter[tuple[int, str]]:
    rolled = UserTotal.objects.values_list("account__site", "state").annotate(Sum("count"))
    counts: Counter[tuple[int, str]] = Counter()
    # By way of the accounts, or SQLite reads all jobs in the order of their states.
    others = (
        not_rolled_up().filter(account__in=Account.objects.all()).values_list("site", "state").annotate(Count("pk"))
    )
    for site, state, count in rolled.union(others, all=True):
        counts[site, state] += count
    return counts


def usage_of(account: Account) -> Usage:
    """Sum up an account's usage. A job counts on the day on which it ended."""
    ended = not_rolled_up().filter(account=account).exclude(ended_at=None)
    days = sums_by("day", DayTotal.objects.filter(account=account), ended.annotate(day=day_of("ended_at")))
    people = sums_by("owner__email", account.totals.all(), ended)
    totals = with_usage(Account.objects.filter(pk=account.pk)).get()
    return Usage(
        jobs=totals.job_count,
        gpu_hours_used=hours(totals.used),
        gpu_hours_reserved=hours(totals.reserved),
        gpu_hours_budget=account.grant.gpu_hours,
        disk_used_mib=account.disk_used_mib,
        disk_limit_mib=account.disk_limit_mib,
        disk_measured_at=account.disk_measured_at,
        days=[Day(date_of(day), count, hours(seconds)) for day, (count, seconds) in days.items()],
        people=[Share(email, count, hours(seconds)) for email, (count, seconds) in people.items()],
    )


def seconds_left(account: Account) -> float:
    """Return the GPU seconds of the budget that are neither used nor reserved."""
    if (budget := account.grant.gpu_hours) is None:
        return math.inf
    taken = sums_by("account", account.totals.all(), not_rolled_up().filter(account=account))
    return budget * 3600 - sum(seconds for _, seconds in taken.values())


def why_over_budget(account: Account, gpu_seconds: int, jobs: int = 1) -> Problem | None:
    if gpu_seconds and gpu_seconds > (left := seconds_left(account)):
        return budget_problem(account, gpu_seconds, left, jobs)
    return None


def budget_problem(account: Account, gpu_seconds: int, left: float, jobs: int = 1) -> Problem:
    budget = account.grant.gpu_hours
    detail = (
        f"The {'job' if jobs == 1 else f'{jobs} jobs'} may take {hours(gpu_seconds):g} GPU hours, and "
        f"{hours(max(0, left)):g} of the budget's {budget} are left. Unfinished jobs count with their whole time limit."
    )
    fix = "Ask for a shorter walltime or fewer GPUs, wait for jobs to end, or ask for a larger budget."
    return Problem(AccountCode.BUDGET_EXCEEDED, detail, fix, "resources.walltime")
