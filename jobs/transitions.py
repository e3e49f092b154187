"""The one way in which a job's state changes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from accounts.events import new_event
from accounts.models import Event, Mail, User
from accounts.outbox import queue_mails
from jobs.models import Dependency, Job
from jobs.parking import wake_next_singletons
from jobs.rows import update_each
from jobs.states import IN_GATEWAY, OPEN, Report, State

log = logging.getLogger(__name__)

# Given the states to include, SQLite would search by state and not by id.
_LEFT_GATEWAY = [state for state in State if state not in IN_GATEWAY]


@dataclass(frozen=True)
class Move:
    job: Job
    report: Report
    fields: Mapping[str, object] = field(default_factory=dict)  # further columns

    @cached_property
    def changes(self) -> dict[str, object]:
        job, report = self.job, self.report
        changes = {**self.fields, "state": report.state.value, "reason": str(report.reason or ""), "parked_for": ""}
        for name in ("detail", "exit_code", "started_at", "ended_at", "scheduler_job_id"):
            if getattr(report, name) is not None:
                changes[name] = getattr(report, name)
        if report.state not in OPEN:
            ended_at = report.ended_at or job.ended_at or timezone.now()
            changes |= {"ended_at": ended_at, "order": "", "order_due_at": None}
            if not job.is_final:
                changes["gpu_seconds"] = _gpu_seconds_used(job, report, ended_at)
        return changes

    @property
    def is_news(self) -> bool:
        return any(getattr(self.job, name) != value for name, value in self.changes.items())


def move(job: Job, report: Report, *, actor: User | None = None, **fields: object) -> bool:
    """Apply a report, unless someone else has moved the job since it was read."""
    one = Move(job, report, fields)
    return not one.is_news or bool(move_all([one], actor))


def move_all(moves: Sequence[Move], actor: User | None = None) -> list[Job]:
    """`move` for any number of jobs, in a fixed number of queries. Return those that were moved."""
    if not moves:
        return []
    names = sorted({"attempt", *(name for each in moves for name in each.changes)})
    with transaction.atomic(savepoint=False):
        rows = locking(Job.objects.filter(pk__in=[each.job.pk for each in moves])).values("pk", *names)
        stored = {row["pk"]: row for row in rows}
        standing = {(pk, row["state"], row["attempt"]) for pk, row in stored.items()}
        moves = [each for each in moves if (each.job.pk, each.job.state, each.job.attempt) in standing]
        update_each(Job, names, [stored[each.job.pk] | each.changes for each in moves])
        _announce(moves, actor)
    return [each.job for each in moves]


def move_waiting(jobs: QuerySet[Job], report: Report, *, actor: User | None = None, **fields: object) -> list[Job]:
    """Move alike those of the jobs that are still in the gateway, and return them."""
    with transaction.atomic(savepoint=False):
        waiting = locked(jobs.exclude(state__in=_LEFT_GATEWAY))
        if moves := [Move(job, report, fields) for job in waiting]:
            Job.objects.filter(pk__in=[job.pk for job in waiting]).update(**moves[0].changes)
            _announce(moves, actor)
    return waiting


def locked(jobs: QuerySet[Job]) -> list[Job]:
    return list(locking(jobs).defer("tasks", "warnings"))


def locking(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Whoever changes many jobs in one transaction takes them by their ids, so that no two wait for each other."""
    return jobs.select_for_update(no_key=True, of=["self"]).order_by("pk")


def _announce(moves: Sequence[Move], actor: User | None) -> None:
    """Bring the jobs in memory up to date, and store the events and the mail of those whose state is new."""
    _release_followers(moves)
    events, to_mail = [], []
    for each in moves:
        job, state_before, had_started = each.job, each.job.state, each.job.started_at is not None
        for name, value in each.changes.items():
            setattr(job, name, value)
        if job.state != state_before:
            reason = job.reason or None
            events.append(new_event(f"job.{job.state}", job, job.owner_id, actor, reason=reason, detail=job.detail))
            to_mail += [job] * _wants_mail(job, had_started)
            log.info("Job is %s", job.state, extra={"job_id": job.pk, "reason": reason})
    Event.objects.bulk_create(events)
    prefetch_related_objects(to_mail, "owner")
    queue_mails([_mail_on(job) for job in to_mail])


def _release_followers(moves: Sequence[Move]) -> None:
    """Have the jobs that wait for these looked at again. Call it while the jobs in memory have their old states."""
    changed = [each for each in moves if each.job.state != each.report.state]
    ended = [each.job.pk for each in changed if each.report.state not in OPEN]
    Dependency.objects.filter(on__in=ended).update(is_due=True)
    wake_next_singletons(each.job for each in changed if each.job.state == State.ACCEPTED)


def _gpu_seconds_used(job: Job, report: Report, ended_at: datetime) -> int:
    """Never more than was reserved: a lost job's end is only when the gateway gave up."""
    started_at = report.started_at or job.started_at or ended_at
    seconds = (ended_at - started_at).total_seconds() if report.task_seconds is None else report.task_seconds
    return min(job.gpu_seconds, max(0, round(job.placement["gpus"] * seconds)))


def _wants_mail(job: Job, had_started: bool) -> bool:
    occasions = {
        "start": job.started_at is not None and not had_started,
        "end": job.is_final,
        "fail": job.state in (State.FAILED, State.LOST),
    }
    return any(occasions[wish] for wish in job.notify)


def _mail_on(job: Job) -> Mail:
    reason = f" ({job.reason})" if job.reason else ""
    return Mail(
        to=job.owner.email,
        subject=f"Job {job.state}: {job.name}",
        body=f"{job.state.capitalize()}{reason}. {job.detail}\n\n{settings.PUBLIC_URL}/jobs/{job.pk}\n",
        awaits_log_of=job.pk if job.is_final and job.started_at else None,
    )
