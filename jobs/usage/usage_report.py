"""Who used how many GPU hours in a period. `docs/reports.md` defines the figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django.conf import settings
from django.db.models import Q, Subquery, Sum

from accounts.models import Account, User
from accounts.permissions import filter_administered
from core.codes import InputCode
from core.errors import Malformed, Problem
from core.local_time import local_today, start_of
from core.spreadsheets import csv_text
from core.validation import quote_value
from jobs.models import PeriodTotal, UsageBatches
from jobs.usage.gpu_hours import hours
from jobs.usage.period_totals import ONE_DAY, days_of_jobs, jobs_outside

# Each way to group, and the columns that it gives.
GROUPINGS = {
    "institute": ["institute"],
    "tutor": ["tutor"],
    "account": ["account", "project"],
    "user": ["user", "name"],
    "site": ["site"],
    "month": ["month"],
}
EARLIEST = date(2000, 1, 1)
LATEST = date(2199, 12, 31)

Use = tuple[UUID, int, date, int, int]  # account, user, month, jobs, GPU seconds


@dataclass
class Row:
    labels: dict[str, str | None]
    jobs: int = 0
    gpu_seconds: int = 0

    @property
    def gpu_hours(self) -> float:
        return hours(self.gpu_seconds)

    def as_json(self) -> dict[str, object]:
        return {**self.labels, "jobs": self.jobs, "gpu_hours": self.gpu_hours}


@dataclass(frozen=True)
class Report:
    first: date
    last: date
    columns: list[str]
    rows: list[Row]  # the largest first, within each month if they are by month
    months: dict[date, Row]
    total: Row

    def as_csv(self) -> str:
        return csv_text([[*self.columns, "jobs", "gpu_hours"], *(row.as_json().values() for row in self.rows)])


def usage_report(reader: User, *, first: date | None, last: date | None, by: Sequence[str]) -> Report:
    """Sum up the use that the reader may see, from the start of one local day to the end of another."""
    last = last or local_today()
    first = first or last.replace(month=1, day=1)
    _require_sound(first, last, by)
    uses = list(_uses(reader, first, last))
    accounts = Account.objects.filter(pk__in={use[0] for use in uses}).select_related("site", "owner")
    accounts_by_id = accounts.only("project", "tutor_email", "site__name", "owner__institute").in_bulk()
    users = User.objects.in_bulk({use[1] for use in uses})
    columns = [column for name in dict.fromkeys(by) for column in GROUPINGS[name]]
    report = Report(first, last, columns, [], {}, Row({}))
    rows: dict[tuple[str | None, ...], Row] = {}
    for account_id, user_id, month, jobs, seconds in uses:
        labels = _labels(accounts_by_id[account_id], users[user_id], month)
        chosen = {column: labels[column] or None for column in columns}
        own = rows.setdefault(tuple(chosen.values()), Row(chosen))
        for row in (own, report.months.setdefault(month, Row({})), report.total):
            row.jobs += jobs
            row.gpu_seconds += seconds
    report.rows.extend(
        sorted(rows.values(), key=lambda row: (row.labels.get("month") or "", -row.gpu_seconds, str(row.labels)))
    )
    return report


def _require_sound(first: date, last: date, by: Sequence[str]) -> None:
    if unknown := [name for name in by if name not in GROUPINGS]:
        detail = f"Use cannot be grouped by {quote_value(unknown[0])}."
        raise Malformed(Problem(InputCode.INVALID_VALUE, detail, f"Give some of: {', '.join(GROUPINGS)}.", "by"))
    for name, day in (("to", last), ("from", first)):
        if not EARLIEST <= day <= LATEST:
            fix = f"Give a day from {EARLIEST} to {LATEST}."
            raise Malformed(Problem(InputCode.INVALID_VALUE, f"{day} is out of range.", fix, name))
    if first > last:
        raise Malformed(Problem(InputCode.INVALID_VALUE, "The period ends before it begins.", "Swap the two.", "to"))


def _labels(account: Account, user: User, month: date) -> dict[str, str]:
    return {
        "institute": user.institute or account.owner.institute,
        "tutor": account.tutor_email,
        "account": str(account.pk),
        "project": account.project,
        "user": user.email,
        "name": user.name,
        "site": account.site.name,
        "month": f"{month:%Y-%m}",
    }


def _visible_to(reader: User) -> Q:
    """Match the reader's own jobs, and all jobs of the accounts that they own, tutor or administer."""
    if reader.administers_all:
        return Q()
    accounts = Account.objects.filter(Q(owner=reader) | Q(tutor_email=reader.email))
    return Q(owner=reader) | Q(account__in=accounts | filter_administered(Account.objects.all(), reader))


def _uses(reader: User, first: date, last: date) -> Iterator[Use]:
    visible = _visible_to(reader)
    batches = UsageBatches.objects.filter(time_zone=settings.TIME_ZONE)
    covered = batches.values_list("first", "last").first()
    if covered:
        totals = PeriodTotal.objects.filter(visible, _periods(first, last)).values_list("account", "owner", "month")
        # In the same statement, since the worker may add a batch at any time.
        rows = list(totals.annotate(Sum("count"), Sum("used")).annotate(batch=Subquery(batches.values("last"))))
        covered = (covered[0], rows[0][-1]) if rows else covered
        yield from (row[:-1] for row in rows)
    jobs = jobs_outside(*covered or (1, 0)).filter(visible).exclude(ended_at__lt=start_of(first))
    sums: defaultdict[tuple[UUID, int, date], list[int]] = defaultdict(lambda: [0, 0])
    for each in days_of_jobs(jobs.filter(started_at__lt=start_of(last + ONE_DAY))):
        if first <= each.day <= last:
            figures = sums[each.account_id, each.owner_id, each.day.replace(day=1)]
            figures[0] += each.has_started
            figures[1] += each.gpu_seconds
    yield from ((*key, count, seconds) for key, (count, seconds) in sums.items())


def _periods(first: date, last: date) -> Q:
    """Match the totals of the whole months between two days, and those of the single days at both ends."""
    first_month = first.replace(day=1)
    last_month = last.replace(day=1)
    if first_month == last_month:
        return Q(month=first_month, day__in=range(first.day, last.day + 1))
    between = (first_month + relativedelta(months=1), last_month - ONE_DAY)
    return (
        Q(month=first_month, day__in=range(first.day, 32))
        | Q(month__range=between, day=PeriodTotal.WHOLE_MONTH)
        | Q(month=last_month, day__in=range(1, last.day + 1))
    )
