"""Cancel, hold and release. An order is stored at once, and the job's state follows when it is carried out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events import record_event, record_events
from accounts.models import User
from accounts.nudges import nudge
from accounts.rights import visible
from jobs.models import Job
from jobs.parking import still
from jobs.short_transactions import pages, short_transaction
from jobs.states import IN_GATEWAY, ON_CLUSTER, OPEN, Reason, Report, State
from jobs.transitions import locking, move, move_waiting
from sites import links
from sites.models import Site
from sites.problems import Conflict, Forbidden, Problem
from sites.remote.errors import SshError
from sites.schedulers.interface import Order, Result, words_of

log = logging.getLogger(__name__)

REPEAT = timedelta(seconds=10)
BATCH_ORDERS = 100
TIME_TO_FINISH = timedelta(minutes=2)  # for a request that cancels many jobs, before the worker takes over

_NEVER_SENT = Report(State.CANCELLED, "It was cancelled before it went to the cluster.", Reason.CANCELLED)


@dataclass(frozen=True)
class Cancels:
    cancelled: int
    requested: int


def cancel(*, job: Job, actor: User) -> None:
    require_control(job, actor)
    order_cancel(job, actor)
    if job.is_final and job.state != State.CANCELLED:
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The job has ended already, as {job.state}.", "Leave it."))


def cancel_all(*, jobs: QuerySet[Job], actor: User, everyone: bool = False) -> Cancels:
    """Of these, cancel the actor's own. With `everyone`, also those of others that the actor may cancel."""
    chosen = Job.objects.filter(pk__in=jobs.values("pk"))
    allowed = visible(chosen, actor, Q(owner=actor) | Q(account__owner=actor))
    return cancel_jobs(allowed if everyone else allowed.filter(owner=actor), actor)


def cancel_jobs(jobs: QuerySet[Job], actor: User) -> Cancels:
    """Cancel any number of jobs, in short transactions.

    Every job in the gateway is marked before any job ends. Otherwise an end would start or fail the next of a chain.
    """
    rows = jobs.filter(state__in=OPEN).values_list("state", "pk")
    found = sorted(rows, key=lambda row: OPEN.index(State(row[0])))  # those in the gateway first, running ones last
    now, marked = timezone.now(), []
    for page in pages([pk for _, pk in found]):
        with short_transaction():
            marked += _request_cancels(page, actor, now)
    cancelled = _cancel_in_gateway([job.pk for job in marked if job.state in IN_GATEWAY], actor)
    return Cancels(cancelled, requested=len(marked) - cancelled)


def _request_cancels(ids: Sequence[UUID], actor: User, now: datetime) -> list[Job]:
    """Store the order, and return those of the jobs that have not ended."""
    jobs = list(locking(still(ids, *OPEN)).only("state", "order", "owner", "site", "account"))
    new = [job for job in jobs if job.order != Order.CANCEL]
    Job.objects.filter(pk__in=[job.pk for job in new]).update(order=Order.CANCEL.value, order_due_at=now)
    waiting = Job.objects.filter(pk__in=[job.pk for job in new if job.state in IN_GATEWAY])
    waiting.update(parked_for=Reason.CANCELLED.value, due_at=timezone.now() + TIME_TO_FINISH)
    _end_pauses(new)
    record_events("job.cancel_requested", new, actor)
    for site_id in {job.site_id for job in new if job.state not in IN_GATEWAY}:
        nudge("dispatch", site_id)
    return jobs


def _cancel_in_gateway(ids: Sequence[UUID], actor: User | None) -> int:
    count = 0
    for page in pages(ids):
        with short_transaction():
            count += len(move_waiting(Job.objects.filter(pk__in=page), _NEVER_SENT, actor=actor))
    return count


def finish_cancels() -> None:
    """End the jobs that `cancel_jobs` marked in a process that has died since."""
    waiting = Job.objects.filter(state__in=IN_GATEWAY, site__in=Site.objects.values("pk"))
    left = waiting.filter(parked_for=Reason.CANCELLED, due_at__lte=timezone.now())
    _cancel_in_gateway(list(left.values_list("pk", flat=True)), None)


def order_cancel(job: Job, actor: User) -> None:
    with transaction.atomic():
        if _store(job, Order.CANCEL, OPEN, actor) and job.state in IN_GATEWAY:
            cancel_in_gateway(job, actor)
        _end_pauses([job])


def _end_pauses(cancelled: list[Job]) -> None:
    """Have jobs that wait between two attempts withdrawn now, and not at their next attempt."""
    paused = [Reason.QUEUE_FULL, Reason.SCHEDULER_BUSY, Reason.OUTCOME_UNKNOWN]
    submitting = [job.pk for job in cancelled if job.state == State.SUBMITTING]
    Job.objects.filter(pk__in=submitting, reason__in=paused).update(due_at=timezone.now())


def may_control(job: Job, user: User) -> bool:
    return user.pk in (job.owner_id, job.account.owner_id) or user.administers(job.site_id)


def require_control(job: Job, user: User) -> None:
    if not may_control(job, user):
        detail = "A member changes only their own jobs."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, f"Ask {job.owner}, or the account's owner."))


def set_hold(*, job: Job, actor: User, on_hold: bool) -> None:
    require_control(job, actor)
    is_admin = actor.administers(job.site_id)
    if job.held_by_admin and not is_admin:
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, "An administrator holds the job.", "Ask them to release it."))
    order = Order.HOLD if on_hold else Order.RELEASE
    fields = {"on_hold": on_hold} | ({"held_by_admin": on_hold and actor.pk != job.owner_id} if is_admin else {})
    with transaction.atomic():
        if not _store(job, order, [state for state in OPEN if state != State.RUNNING], actor, **fields):
            detail = f"The job is {'being cancelled' if job.order == Order.CANCEL else job.state}."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, f"Use {order} on a job that is waiting."))


def cancel_in_gateway(job: Job, actor: User | None = None) -> None:
    move(job, _NEVER_SENT, actor=actor)


def _store(job: Job, order: Order, states: Sequence[State], actor: User, **fields: object) -> bool:
    row = Job.objects.filter(pk=job.pk, state__in=states).exclude(order=Order.CANCEL)
    stored = row.update(order=order.value, order_due_at=timezone.now(), **fields)
    job.refresh_from_db()
    if stored:
        record_event(f"job.{order}_requested", subject=job, owner_id=job.owner_id, actor=actor)
        nudge("dispatch", job.site_id)
    return bool(stored)


def due_orders() -> QuerySet[Job]:
    return Job.objects.filter(state__in=ON_CLUSTER, order_due_at__lte=timezone.now())


def logins_with_orders(**only: int) -> list[tuple[int, str]]:
    return list(due_orders().filter(**only).values_list("site", "account__unix_user").distinct())


def send_orders(site: Site, user: str) -> None:
    """Send one service account's due orders, on a channel that no submit can hold up.

    An order can be repeated safely. A cancel is, until the poll sees the job gone.
    """
    jobs = []
    until = timezone.now() + REPEAT
    # Of jobs cancelled together `running` sorts last, so that none that is queued starts on the GPUs that it frees.
    due = due_orders().filter(site=site, account__unix_user=user).order_by("order_due_at", "state")
    for job in due[:BATCH_ORDERS]:
        if Job.objects.filter(pk=job.pk, order_due_at=job.order_due_at).update(order_due_at=until):
            job.order_due_at = until
            jobs.append(job)
    if jobs:
        _send(site, user, jobs)


def _send(site: Site, user: str, jobs: list[Job]) -> None:
    steps = {
        job.scheduler_name: site.scheduler.order_command(Order(job.order), name=job.scheduler_name, user=user)
        for job in jobs
    }
    try:
        answers = links.run(site, user, steps, urgent=True)
    except SshError:
        return
    for job in jobs:
        answer = answers[job.scheduler_name]
        unchanged = Job.objects.filter(pk=job.pk, order_due_at=job.order_due_at)
        if (
            answer.status != 0
            and job.order != Order.CANCEL
            and site.scheduler.read_receipt(answer).result is Result.REFUSED
        ):
            with transaction.atomic():
                if unchanged.update(order="", order_due_at=None):
                    record_event(
                        f"job.{job.order}_refused", subject=job, owner_id=job.owner_id, detail=words_of(answer)
                    )
        elif answer.status != 0:
            log.warning("Cannot %s the job: %s", job.order, words_of(answer), extra={"job_id": job.pk})
        elif job.order == Order.CANCEL:
            # scancel reports success for a job that has gone, too.
            unchanged.filter(missing_since=None).update(cancel_taken=True)
        else:
            unchanged.update(order="", order_due_at=None)
