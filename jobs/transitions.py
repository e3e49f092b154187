"""The one way in which a job's state changes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import new_event
from accounts.models import Event, User
from core import wakeups
from core.database import update_each
from jobs.dispatch.parking import wake_next_singletons
from jobs.models import Dependency, Job
from jobs.notifications import mail_owners, wants_mail
from jobs.states import IN_GATEWAY, OPEN, State, Status

log = logging.getLogger(__name__)

# Given the states to include, SQLite would search by state and not by id.
_LEFT_GATEWAY = [state for state in State if state not in IN_GATEWAY]


@dataclass(frozen=True)
class Transition:
    job: Job
    status: Status
    fields: Mapping[str, object] = field(default_factory=dict)  # further columns

    @cached_property
    def changes(self) -> dict[str, object]:
        job = self.job
        status = self.status
        changes = {**self.fields, "state": status.state.value, "reason": str(status.reason or ""), "parked_for": ""}
        for name in ("detail", "exit_code", "started_at", "ended_at", "scheduler_job_id"):
            if getattr(status, name) is not None:
                changes[name] = getattr(status, name)
        if status.state not in OPEN:
            ended_at = status.ended_at or job.ended_at or timezone.now()
            changes |= {"ended_at": ended_at, "pending_action": "", "action_due_at": None}
            if not job.is_final:
                changes["gpu_seconds"] = _gpu_seconds_used(job, status, ended_at)
        return changes

    @property
    def is_news(self) -> bool:
        return any(getattr(self.job, name) != value for name, value in self.changes.items())


def transition(job: Job, status: Status, *, actor: User | None = None, **fields: object) -> bool:
    """Apply a report, unless someone else has moved the job since it was read."""
    one = Transition(job, status, fields)
    return not one.is_news or bool(transition_all([one], actor))


def transition_all(moves: Sequence[Transition], actor: User | None = None) -> list[Job]:
    """Apply `transition` to any number of jobs, in a fixed number of queries. Return those that changed."""
    if not moves:
        return []
    names = sorted({"attempt", *(name for each in moves for name in each.changes)})
    with transaction.atomic(savepoint=False):
        rows = for_update(Job.objects.filter(pk__in=[each.job.pk for each in moves])).values("pk", *names)
        stored = {row["pk"]: row for row in rows}
        moves = [each for each in moves if each.job.pk in stored and _is_as_read(each, stored[each.job.pk])]
        update_each(Job, names, [stored[each.job.pk] | each.changes for each in moves])
        _record_changes(moves, actor)
    return [each.job for each in moves]


def _is_as_read(move: Transition, row: Mapping[str, object]) -> bool:
    names = ["state", "attempt", *(move.changes.keys() & {"polled_counts"})]  # two polls may meet on an array
    return all(row[name] == getattr(move.job, name) for name in names)


def transition_waiting(
    jobs: QuerySet[Job], status: Status, *, actor: User | None = None, **fields: object
) -> list[Job]:
    """Move alike those of the jobs that are still in the gateway, and return them."""
    with transaction.atomic(savepoint=False):
        waiting = lock_jobs(jobs.exclude(state__in=_LEFT_GATEWAY))
        if moves := [Transition(job, status, fields) for job in waiting]:
            Job.objects.filter(pk__in=[job.pk for job in waiting]).update(**moves[0].changes)
            _record_changes(moves, actor)
    return waiting


def lock_jobs(jobs: QuerySet[Job]) -> list[Job]:
    return list(for_update(jobs).defer("tasks", "warnings"))


def for_update(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Lock jobs in the order of their ids, so that no two transactions wait for each other."""
    return jobs.select_for_update(no_key=True, of=["self"]).order_by("pk")


def _record_changes(moves: Sequence[Transition], actor: User | None) -> None:
    """Bring the jobs in memory up to date, and store the events and the mail of those whose state is new."""
    _wake_dependents(moves)
    events = []
    to_mail = []
    for each in moves:
        job = each.job
        state_before = each.job.state
        had_started = each.job.started_at is not None
        for name, value in each.changes.items():
            setattr(job, name, value)
        if job.state != state_before:
            reason = job.reason or None
            events.append(
                new_event(EventKind(f"job.{job.state}"), job, job.owner_id, actor, reason=reason, detail=job.detail)
            )
            if wants_mail(job, had_started=had_started):
                to_mail.append(job)
            log.info("Job is %s", job.state, extra={"job_id": job.pk, "reason": reason})
    if events:
        Event.objects.bulk_create(events)
        wakeups.announce(wakeups.JOB_STATES)
    mail_owners(to_mail)


def _wake_dependents(moves: Sequence[Transition]) -> None:
    """Make the jobs that depend on these due for review. Call it while the jobs in memory have their old states."""
    changed = [each for each in moves if each.job.state != each.status.state]
    ended = [each.job.pk for each in changed if each.status.state not in OPEN]
    if ended:
        Dependency.objects.filter(on__in=ended).update(is_due=True)
    wake_next_singletons(each.job for each in changed if each.job.state == State.ACCEPTED)


def _gpu_seconds_used(job: Job, status: Status, ended_at: datetime) -> int:
    """Return the GPU seconds to charge.

    They never exceed what was reserved: a lost job's end is only when the gateway gave up.
    """
    started_at = status.started_at or job.started_at or ended_at
    seconds = (ended_at - started_at).total_seconds() if status.task_seconds is None else status.task_seconds
    return min(job.gpu_seconds, max(0, round(job.placement["gpus"] * seconds)))
