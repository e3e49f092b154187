"""Keeping waiting jobs out of the dispatcher's sight, so that a sweep does no work for each of them.

A parked job has the reason in `parked_for`, and is woken by whatever can end that wait:

- DEPENDENCY: `jobs.dispatch.dependencies`, once the jobs that it waits for have ended.
- SINGLETON: an earlier job of its name, when that leaves the gateway.
- One of LINES: the line moving up. An account's oldest jobs with that reason are never parked.
- CANCELLED: nothing. `jobs.control.actions` is about to end it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import Combinable
from django.utils import timezone

from accounts.models import Account
from core.database import pages, short_transaction
from jobs.models import Job
from jobs.states import Reason, State

AWAKE_PER_BACKLOG = 200  # of a line: enough for the batches that one worker claims at the same time
MOST_AT_ONCE = 1000  # jobs whose reason or parking one statement changes; the next sweep does the rest
BACKLOG_REASONS = (
    Reason.ACCOUNT_PROVISIONING,
    Reason.ACCOUNT_SUSPENDED,
    Reason.GPU_LIMIT,
    Reason.JOB_LIMIT,
    Reason.MAINTENANCE,
    Reason.QUEUE_FULL,
    Reason.SCHEDULER_BUSY,
    Reason.SITE_UNREACHABLE,
)

_ACCEPTED = Job.objects.filter(state=State.ACCEPTED)


def oldest_ids(jobs: QuerySet[Job], count: int = MOST_AT_ONCE) -> list[UUID]:
    return list(jobs.order_by("created_at").values_list("pk", flat=True)[:count])


def still_in_state(ids: Collection[UUID], *states: State) -> QuerySet[Job]:
    """Return those of the jobs that are in these states. Given `state__in`, SQLite would search by state, not by id."""
    return Job.objects.filter(pk__in=ids).exclude(state__in=[state for state in State if state not in states])


def set_reason(jobs: QuerySet[Job], reason: Reason, detail: str) -> None:
    """Say why jobs wait that are not on the cluster yet. Their state stays."""
    waiting = {"reason": reason.value, "detail": detail}
    still_in_state(oldest_ids(jobs.exclude(**waiting)), State.ACCEPTED, State.SUBMITTING).update(**waiting)


def park(ids: Collection[UUID], reason: str, *conditions: Combinable, detail: str = "") -> None:
    """Park those of the jobs that are still accepted and meet the conditions."""
    fields = {"parked_for": str(reason), "reason": str(reason)} | ({"detail": detail} if detail else {})
    still_in_state(ids, State.ACCEPTED).filter(*conditions, parked_for="").update(**fields)


def wake(ids: Collection[UUID], *conditions: Combinable) -> int:
    """Wake those of the jobs that are parked and meet the conditions, and return their number."""
    parked = Job.objects.filter(*conditions, pk__in=ids).exclude(parked_for__in=["", Reason.CANCELLED])
    return parked.update(parked_for="")


def wake_next_singletons(left: Iterable[Job]) -> None:
    """Wake the next job of the same name for each singleton that has left the state `accepted`."""
    for account_id, name in {(job.account_id, job.name) for job in left if job.singleton}:
        wake(oldest_ids(_ACCEPTED.filter(account=account_id, parked_for=Reason.SINGLETON, name=name), 1))


def advance_backlogs(account_ids: Collection[UUID]) -> None:
    """Leave the oldest FRONT jobs of each of these accounts' lines awake, and park the others."""
    awake = _ACCEPTED.filter(parked_for="")
    sizes = awake.filter(account__in=account_ids, reason__in=BACKLOG_REASONS).values_list("account", "reason")
    lines = defaultdict(set)
    for account_id, reason, _ in sizes.annotate(size=Count("pk")).filter(size__gt=AWAKE_PER_BACKLOG):
        lines[account_id].add(reason)
    accounts = Account.objects.filter(_has_jobs(parked_for__in=BACKLOG_REASONS), pk__in=account_ids)
    for account_id in accounts.values_list("pk", flat=True):
        has_line = Account.objects.values_list(*(_has_jobs(parked_for=each) for each in BACKLOG_REASONS)).get(
            pk=account_id
        )
        lines[account_id].update(reason for reason, exists in zip(BACKLOG_REASONS, has_line, strict=True) if exists)
    for account_id, reasons in lines.items():
        for reason in reasons:
            parked = _ACCEPTED.filter(account=account_id, parked_for=reason)
            _advance(awake.filter(account=account_id, reason=reason), parked, reason)


def _advance(awake_jobs: QuerySet[Job], parked_jobs: QuerySet[Job], reason: str) -> None:
    awake, parked = (
        list(jobs.order_by("created_at").values_list("created_at", "pk")[:count])
        for jobs, count in ((awake_jobs, AWAKE_PER_BACKLOG + MOST_AT_ONCE), (parked_jobs, AWAKE_PER_BACKLOG))
    )
    front = {pk for _, pk in sorted(awake + parked)[:AWAKE_PER_BACKLOG]}
    wake([pk for _, pk in parked if pk in front])
    park([pk for _, pk in awake if pk not in front], reason)


def wake_stalled_jobs() -> None:
    """Wake the parked jobs of accounts that have ended, and move up lines whose whole front was cancelled."""
    reasons = [*BACKLOG_REASONS, Reason.DEPENDENCY, Reason.SINGLETON]
    has_ended = Q(state=Account.State.CLOSED) | Q(expires_at__lte=timezone.now())
    for account in Account.objects.filter(has_ended, _has_jobs(parked_for__in=reasons)):
        for page in pages(oldest_ids(_ACCEPTED.filter(account=account, parked_for__in=reasons))):
            with short_transaction():
                wake(page)
    stalled = Account.objects.filter(_has_jobs(parked_for__in=BACKLOG_REASONS))
    advance_backlogs(list(stalled.values_list("pk", flat=True)))


def _has_jobs(**conditions: object) -> Exists:
    return Exists(_ACCEPTED.filter(account=OuterRef("pk"), **conditions))
