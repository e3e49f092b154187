"""Cancel, hold and release. The action is stored at once, and the job's state follows when it is carried out."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event, record_events
from accounts.models import User
from core.database import pages, short_transaction
from core.errors import Conflict, Problem
from core.prepared_queries import current_time
from core.tasks import enqueue
from jobs.dispatch.parking import still_in_state
from jobs.models import Job
from jobs.notifications import mail_of_cancels
from jobs.permissions import controllable_jobs, require_control, require_no_admin_hold
from jobs.states import IN_GATEWAY, ON_CLUSTER, OPEN, Reason, State, Status
from jobs.transitions import for_update, transition, transition_waiting
from sites import connections
from sites.job_folder.hints import Hint, hint_command
from sites.models import Site
from sites.schedulers.records import JobAction, Result, output_of
from sites.ssh.errors import SshError

log = logging.getLogger(__name__)

REPEAT = timedelta(seconds=10)
BATCH_SIZE = 100
TIME_TO_FINISH = timedelta(minutes=2)  # for a request that cancels many jobs, before the worker takes over

_NEVER_SENT = Status(State.CANCELLED, "It was cancelled before it went to the cluster.", Reason.CANCELLED)


@dataclass(frozen=True)
class Cancels:
    cancelled: int
    requested: int


def cancel(*, job: Job, actor: User, note: str = "", descendants: bool = True) -> None:
    """Cancel a job, and those that it has submitted. It may have ended itself."""
    require_control(job, actor)
    with transaction.atomic():
        if request_cancel(job, actor, note):
            mail_of_cancels([job], actor, note)
        if descendants:
            Job.objects.filter(pk=job.pk).update(cancels_children=True)
    below = _mark_descendants([job.pk]) if descendants else []
    _cancel_found(below, actor)
    if job.is_final and job.state != State.CANCELLED and not below:
        raise Conflict(
            Problem(AccountCode.WRONG_STATE, f"The job has ended already, as {job.state}.", "No action is needed.")
        )


def _mark_descendants(ids: Sequence[UUID]) -> list[tuple[str, UUID]]:
    """Mark the jobs and all below them, so that a child found later is cancelled too. Return the open descendants."""
    found = []
    while ids:
        level: list[tuple[str, UUID]] = []
        for page in pages(ids):
            Job.objects.filter(pk__in=page).update(cancels_children=True)
            level += Job.objects.filter(parent__in=page).values_list("state", "pk")
        found += [(state, pk) for state, pk in level if state in OPEN]
        ids = [pk for _, pk in level]
    return found


def cancel_all(*, jobs: QuerySet[Job], actor: User, everyone: bool = False) -> Cancels:
    """Cancel the actor's own jobs among these. With `everyone`, also those of others that the actor may cancel."""
    allowed = controllable_jobs(actor).filter(pk__in=jobs.values("pk"))
    return cancel_jobs(allowed if everyone else allowed.filter(owner=actor), actor)


def cancel_jobs(jobs: QuerySet[Job], actor: User) -> Cancels:
    """Cancel any number of jobs, in short transactions.

    Their descendants are cancelled too. Every job in the gateway is marked before any job ends. Otherwise an end would
    start or fail the next of a chain.
    """
    rows = list(jobs.filter(state__in=OPEN).values_list("state", "pk"))
    return _cancel_found({*rows, *_mark_descendants([pk for state, pk in rows if state not in IN_GATEWAY])}, actor)


def _cancel_found(rows: Iterable[tuple[str, UUID]], actor: User) -> Cancels:
    found = sorted(rows, key=lambda row: OPEN.index(State(row[0])))  # those in the gateway first, running ones last
    now = timezone.now()
    marked = []
    for page in pages([pk for _, pk in found]):
        with short_transaction():
            marked += _request_cancels(page, actor, now)
    mail_of_cancels([job for job in marked if job.pending_action != JobAction.CANCEL], actor)  # as they were read
    cancelled = _cancel_in_gateway([job.pk for job in marked if job.state in IN_GATEWAY], actor)
    return Cancels(cancelled, requested=len(marked) - cancelled)


def _request_cancels(ids: Sequence[UUID], actor: User, now: datetime) -> list[Job]:
    """Store the cancel, and return those of the jobs that have not ended."""
    jobs = list(for_update(still_in_state(ids, *OPEN)).only("state", "pending_action", "owner", "site", "account"))
    new = [job for job in jobs if job.pending_action != JobAction.CANCEL]
    Job.objects.filter(pk__in=[job.pk for job in new]).update(pending_action=JobAction.CANCEL.value, action_due_at=now)
    waiting = Job.objects.filter(pk__in=[job.pk for job in new if job.state in IN_GATEWAY])
    waiting.update(parked_for=Reason.CANCELLED.value, due_at=timezone.now() + TIME_TO_FINISH)
    _end_pauses(new)
    record_events(EventKind.JOB_CANCEL_REQUESTED, new, actor)
    if any(job.state not in IN_GATEWAY for job in new):
        enqueue("sweep")
    return jobs


def _cancel_in_gateway(ids: Sequence[UUID], actor: User | None) -> int:
    count = 0
    for page in pages(ids):
        with short_transaction():
            count += len(transition_waiting(Job.objects.filter(pk__in=page), _NEVER_SENT, actor=actor))
    return count


def finish_cancels() -> None:
    """End the jobs that `cancel_jobs` marked in a process that has died since."""
    waiting = Job.objects.filter(state__in=IN_GATEWAY, site__in=Site.objects.values("pk"))
    left = waiting.filter(parked_for=Reason.CANCELLED, due_at__lte=timezone.now())
    _cancel_in_gateway(list(left.values_list("pk", flat=True)), None)


def request_cancel(job: Job, actor: User | None, note: str = "") -> bool:
    """Store a cancel. Return False if the job has ended, or is being cancelled already."""
    with transaction.atomic():
        is_new = _store(job, JobAction.CANCEL, OPEN, actor, note)
        if is_new and job.state in IN_GATEWAY:
            cancel_in_gateway(job, actor)
        _end_pauses([job])
    return is_new


def _end_pauses(cancelled: list[Job]) -> None:
    """Make cancelled jobs that wait between two attempts due now."""
    paused = [Reason.QUEUE_FULL, Reason.SCHEDULER_BUSY, Reason.OUTCOME_UNKNOWN]
    submitting = [job.pk for job in cancelled if job.state == State.SUBMITTING]
    Job.objects.filter(pk__in=submitting, reason__in=paused).update(due_at=timezone.now())


def set_hold(*, job: Job, actor: User, on_hold: bool, note: str = "") -> None:
    """Hold or release a waiting job, or the waiting tasks of an array that is running."""
    require_control(job, actor)
    require_no_admin_hold(job, actor)
    action = JobAction.HOLD if on_hold else JobAction.RELEASE
    if job.awaits_admission:  # it stays on hold until its turn in any case
        action = JobAction.HOLD
    fields = {"on_hold": on_hold}
    if actor.administers(job.site_id):
        fields["held_by_admin"] = on_hold and actor.pk != job.owner_id
    with transaction.atomic():
        states = [state for state in OPEN if job.tasks or state != State.RUNNING]
        if not _store(job, action, states, actor, note, **fields):
            detail = f"The job is {'being cancelled' if job.pending_action == JobAction.CANCEL else job.state}."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, f"Use {action} on a job that is waiting."))


def cancel_in_gateway(job: Job, actor: User | None = None) -> None:
    transition(job, _NEVER_SENT, actor=actor)


def _store(
    job: Job, action: JobAction, states: Sequence[State], actor: User | None, note: str, **fields: object
) -> bool:
    row = Job.objects.filter(pk=job.pk, state__in=states).exclude(pending_action=JobAction.CANCEL)
    stored = row.update(pending_action=action.value, action_due_at=timezone.now(), **fields)
    job.refresh_from_db()
    if stored:
        words = {"note": note} if note else {}
        record_event(EventKind(f"job.{action}_requested"), subject=job, owner_id=job.owner_id, actor=actor, **words)
        enqueue("sweep")
    return bool(stored)


def due_actions() -> QuerySet[Job]:
    return Job.objects.filter(state__in=ON_CLUSTER, action_due_at__lte=current_time())


def send_actions(site: Site, user: str) -> None:
    """Send one service account's due actions, on a channel that no submit can hold up.

    An action can be repeated safely. A cancel is, until the poll sees the job gone.
    """
    jobs = []
    until = timezone.now() + REPEAT
    # Of jobs cancelled together `running` sorts last, so that none that is queued starts on the GPUs that it frees.
    due = due_actions().filter(site=site, account__unix_user=user).order_by("action_due_at", "state")
    for job in due.select_related("account")[:BATCH_SIZE]:
        if Job.objects.filter(pk=job.pk, action_due_at=job.action_due_at).update(action_due_at=until):
            job.action_due_at = until
            jobs.append(job)
    if jobs:
        _send(site, user, jobs)


def _command(site: Site, user: str, job: Job) -> str:
    action = JobAction(job.pending_action)
    if job.parent_id:
        return site.scheduler.action_by_id_command(action, job.scheduler_job_id, user=user)
    only_id = "" if job.is_resent else job.scheduler_job_id
    return site.scheduler.action_command(action, name=job.scheduler_name, user=user, job_id=only_id)


def _send(site: Site, user: str, jobs: list[Job]) -> None:
    commands = {job.scheduler_name: _command(site, user, job) for job in jobs}
    if site.profile.takes_hints:  # a job that has not started has no wrapper to give one
        commands["hints"] = "\n".join(hint_command(job.account.folder, str(job.pk), Hint.CHANGED) for job in jobs)
    try:
        answers = connections.run(site, user, commands, urgent=True)
    except SshError:
        return
    for job in jobs:
        answer = answers[job.scheduler_name]
        unchanged = Job.objects.filter(pk=job.pk, action_due_at=job.action_due_at)
        if (
            answer.status != 0
            and job.pending_action != JobAction.CANCEL
            and site.scheduler.read_receipt(answer).result is Result.REFUSED
        ):
            with transaction.atomic():
                if unchanged.update(pending_action="", action_due_at=None):
                    record_event(
                        EventKind(f"job.{job.pending_action}_refused"),
                        subject=job,
                        owner_id=job.owner_id,
                        detail=output_of(answer),
                    )
        elif answer.status != 0:
            log.warning("Cannot %s the job: %s", job.pending_action, output_of(answer), extra={"job_id": job.pk})
        elif job.pending_action == JobAction.CANCEL:
            # scancel reports success for a job that has gone, too.
            unchanged.filter(missing_since=None).update(cancel_taken=True)
        else:
            unchanged.update(pending_action="", action_due_at=None)
