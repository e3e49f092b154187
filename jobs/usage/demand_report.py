"""The demand report: what job classes asked for, beside what jobs used and how long they waited.

`docs/portal.md` defines the figures.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Max, Q, Sum

from accounts.models import Account, AccountRequest
from core.units import format_size, parse_size
from jobs.usage.gpu_hours import hours
from jobs.usage.rollup import EPOCH, by_job_size, day_of, not_rolled_up, size_totals_since
from sites.models import Site

_GPUS = {0: "None", 1: "1", 2: "2", 4: "3 to 4", 8: "5 to 8", 16: "9 to 16"}
_GPU_MEMORY = [gib << 10 for gib in (8, 12, 16, 24, 32, 48, 80, 96)]
_MEMORY = [gib << 10 for gib in (8, 16, 32, 64, 128, 256, 512)]


@dataclass
class Row:
    label: str
    classes: int = 0
    jobs: int = 0
    gpu_seconds: int = 0
    measured_gpu_seconds: int = 0
    idle_gpu_seconds: int = 0
    started: int = 0
    waited_seconds: float = 0
    longest_wait_seconds: int | None = None

    @property
    def gpu_hours(self) -> float:
        return hours(self.gpu_seconds)

    @property
    def measured_gpu_hours(self) -> float:
        return hours(self.measured_gpu_seconds)

    @property
    def idle_gpu_hours(self) -> float | None:
        return hours(self.idle_gpu_seconds) if self.measured_gpu_seconds else None

    @property
    def mean_wait_seconds(self) -> int | None:
        return max(0, round(self.waited_seconds / self.started)) if self.started else None


class Scale:
    """Ranges that each end at a bound. Two more hold what is above all bounds, and what is not stated."""

    def __init__(self, labels: dict[int, str], above: str) -> None:
        self.bounds = list(labels)
        self.rows = [Row(label) for label in (*labels.values(), above, "Not stated")]

    @classmethod
    def of_sizes(cls, bounds: list[int]) -> "Scale":
        return cls({mib: f"Up to {format_size(mib)}" for mib in bounds}, f"Over {format_size(bounds[-1])}")

    def row(self, value: int | None) -> Row:
        return self.rows[-1 if value is None else bisect_left(self.bounds, value)]


@dataclass
class Demand:
    total: Row = field(default_factory=lambda: Row("All"))
    gpus: Scale = field(default_factory=lambda: Scale(_GPUS, "Over 16"))
    gpu_memory: Scale = field(default_factory=lambda: Scale.of_sizes(_GPU_MEMORY))
    memory: Scale = field(default_factory=lambda: Scale.of_sizes(_MEMORY))
    accounts: list[Row] = field(default_factory=list)  # those that held GPUs, the most idle first

    @property
    def tables(self) -> dict[str, list[Row]]:
        scales = {"GPU count": self.gpus, "GPU memory": self.gpu_memory, "main memory": self.memory}
        return {by: [row for row in scale.rows if row.classes or row.jobs] for by, scale in scales.items()}

    def rows_of(self, gpus: int, gpu_memory: int | None, memory: int | None) -> list[Row]:
        rows = [self.total, self.gpus.row(gpus), self.memory.row(memory)]
        return [*rows, self.gpu_memory.row(gpu_memory)] if gpus else rows


def demand_on(sites: Sequence[Site], *, since: date = EPOCH) -> Demand:
    """Sum up the demand on these sites from the start of that day, in UTC."""
    demand = Demand()
    start = datetime.combine(since, time(), UTC)
    for gpus, gpu_memory, memory, count in _classes(Q(site__in=sites, created_at__gte=start)):
        for row in demand.rows_of(gpus, gpu_memory, memory):
            row.classes += count
    cards = {(site.pk, model): gpu.memory for site in sites for model, gpu in site.profile.gpus.items()}
    shapes = list(_shapes(sites, since))  # first, so that each of their accounts is found
    names = Account.objects.filter(site__in=sites).values_list("pk", "site", "project", "owner__email")
    accounts = {pk: (site, Row(f"{project} ({owner})")) for pk, site, project, owner in names}
    for shape in shapes:
        site, account = accounts[shape["account"]]
        rows = demand.rows_of(shape["gpus"], cards.get((site, shape["model"])), shape["memory"] or None)
        for row in (*rows, account):
            row.jobs += shape["count"]
            row.gpu_seconds += shape["used"]
            row.measured_gpu_seconds += shape["measured"]
            row.idle_gpu_seconds += shape["idle"]
            if shape["started"]:
                row.started += shape["started"]
                row.waited_seconds += shape["waited"]
                row.longest_wait_seconds = max(row.longest_wait_seconds or 0, round(shape["longest"]))
    held = (row for _, row in accounts.values() if row.gpu_seconds)
    demand.accounts = sorted(held, key=lambda row: (-row.idle_gpu_seconds, -row.gpu_seconds, row.label))
    return demand


def _classes(scope: Q) -> Iterator[tuple[int, int | None, int, int]]:
    requests = AccountRequest.objects.filter(scope).exclude(state=AccountRequest.State.WITHDRAWN)
    for classes, students in requests.values_list("job_classes", "students").iterator():
        for each in classes:
            gpu_memory = parse_size(each["gpu_memory"]) if each.get("gpu_memory") else None
            yield each["gpus"], gpu_memory, parse_size(each["memory"]), 1 + len(students)


def _shapes(sites: Sequence[Site], since: date) -> Iterator[Any]:
    """Yield the counts for each job size. A size may come twice: from the totals, and from jobs not yet in them."""
    keys = ("account", "gpus", "model", "memory")
    sums = ("count", "used", "measured", "idle", "started", "waited")
    totals = size_totals_since(since).filter(account__site__in=sites)
    names = (*keys, *sums, "longest")
    rolled = totals.values_list(*keys).annotate(*map(Sum, sums), Max("longest"))
    jobs = not_rolled_up().alias(day=day_of("created_at")).filter(site__in=sites, day__gte=(since - EPOCH).days)
    for row in by_job_size(jobs).values_list(*names).union(rolled, all=True):
        yield dict(zip(names, row, strict=True))
