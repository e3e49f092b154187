"""GPU time by the local day on which it was used, so that a report of any period need not read its jobs.

The worker adds ended jobs in numbered batches. A reader takes the totals with the number of their last batch, and adds
the jobs that are in none of those. When the time zone changes, the totals begin anew.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import islice
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core.local_time import local_time, start_of
from jobs.models import Job, PeriodTotal, UsageBatches
from jobs.states import OPEN, State
from jobs.tracking.array_tasks import read_task_states

AT_ONCE = 2000
BATCHES_AT_ONCE = 10
ONE_DAY = timedelta(days=1)

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class DayOfJob:
    account_id: UUID
    owner_id: int
    day: date
    has_started: bool  # on that day
    gpu_seconds: int


def jobs_outside(first: int, last: int) -> QuerySet[Job]:
    """Return the jobs that have started, and are in none of these batches."""
    return Job.objects.filter(Q(usage_batch__lt=first) | Q(usage_batch__gt=last), started_at__isnull=False)


def days_of_jobs(jobs: QuerySet[Job]) -> Iterator[DayOfJob]:
    """Divide each job's GPU time among the days on which it ran. A job that runs counts up to now."""
    now = timezone.now()
    rows = jobs.only("account", "owner", "state", "tasks", "placement", "gpu_seconds", "started_at", "ended_at")
    flowing = rows.iterator(AT_ONCE)
    while chunk := list(islice(flowing, AT_ONCE)):
        task_states = read_task_states(chunk)
        for job in chunk:
            runs = [(each.state, each.started_at, each.ended_at) for each in task_states.get(job.pk, {}).values()]
            whole = [(State(job.state), job.started_at, job.ended_at)]
            yield from _days_of(job, _spans(job, runs, now) or _spans(job, whole, now))


def _spans(job: Job, runs: list[tuple[State, datetime | None, datetime | None]], now: datetime) -> list[Span]:
    """Return when the job or its tasks ran. The time limit bounds a lost job, whose end is when the gateway gave up."""
    limit = timedelta(seconds=job.placement["walltime_seconds"] or 366 * 86400)
    return [
        (start, max(start, min(end or job.ended_at or now, start + limit)))
        for state, start, end in runs
        if start and (state is State.RUNNING or state not in OPEN)
    ]


def _days_of(job: Job, spans: list[Span]) -> Iterator[DayOfJob]:
    assert job.started_at
    first = local_time(job.started_at).date()
    seconds: defaultdict[date, float] = defaultdict(float, {first: 0})
    for start, end in spans if job.placement["gpus"] else ():
        day = local_time(start).date()
        while start < end:
            until = min(end, start_of(day + ONE_DAY))
            seconds[day] += until.timestamp() - start.timestamp()  # local times would be subtracted as on a wall clock
            start = until
            day += ONE_DAY
    # An ended job's days add up to exactly what its budget was charged.
    ran = sum(seconds.values())
    total = job.gpu_seconds if job.is_final else round(ran * job.placement["gpus"])
    shares = {day: int(total * part / ran) if ran else 0 for day, part in seconds.items()}
    shares[first] += total - sum(shares.values())
    for day, share in shares.items():
        yield DayOfJob(job.account_id, job.owner_id, day, day == first, share)


def add_ended_jobs() -> None:
    for _ in range(BATCHES_AT_ONCE):
        batches = UsageBatches.objects.first() or UsageBatches()
        has_other_zone = batches.last and batches.time_zone != settings.TIME_ZONE
        if not (has_other_zone or _ended_jobs_outside(batches).exists()):
            return
        _add_batch()


def _ended_jobs_outside(batches: UsageBatches) -> QuerySet[Job]:
    return jobs_outside(batches.first, batches.last).exclude(ended_at=None).exclude(state__in=OPEN)


def _add_batch() -> None:
    UsageBatches.objects.get_or_create(pk=1)
    with transaction.atomic():
        batches = UsageBatches.objects.select_for_update().get()
        if batches.time_zone != settings.TIME_ZONE:
            PeriodTotal.objects.all().delete()
            batches.time_zone = settings.TIME_ZONE
            batches.first = batches.last + 1
        taken = _ended_jobs_outside(batches).select_for_update(no_key=True, skip_locked=True)
        jobs = Job.objects.filter(pk__in=list(taken.values_list("pk", flat=True)[:AT_ONCE]))
        _add(list(days_of_jobs(jobs)))
        batches.last += 1
        jobs.update(usage_batch=batches.last)
        batches.save()


def _add(days: list[DayOfJob]) -> None:
    sums: defaultdict[tuple[int, date, UUID, int], list[int]] = defaultdict(lambda: [0, 0])
    for each in days:
        for day in (each.day.day, PeriodTotal.WHOLE_MONTH):
            figures = sums[day, each.day.replace(day=1), each.account_id, each.owner_id]
            figures[0] += each.has_started
            figures[1] += each.gpu_seconds
    keys = ["day", "month", "account_id", "owner_id"]
    near = PeriodTotal.objects.filter(**{f"{name}__in": {key[n] for key in sums} for n, name in enumerate(keys)})
    stored = {row[:4]: row[4:] for row in near.values_list(*keys, "count", "used")}
    totals = []
    for key, (count, used) in sums.items():
        before = stored.get(key, (0, 0))
        totals.append(PeriodTotal(**dict(zip(keys, key, strict=True)), count=before[0] + count, used=before[1] + used))
    PeriodTotal.objects.bulk_create(totals, update_conflicts=True, update_fields=["count", "used"], unique_fields=keys)
