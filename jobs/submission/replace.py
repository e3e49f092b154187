"""Replacing a job with its resubmission, so that the two never run together."""

from collections import defaultdict
from uuid import UUID

from accounts.codes import AccountCode
from accounts.models import User
from core.database import update_each
from core.errors import Conflict, Problem, Refusal
from jobs.codes import JobCode
from jobs.control.actions import request_cancel
from jobs.models import Dependency, Job, Payload
from jobs.states import IN_GATEWAY, OPEN
from jobs.transitions import lock_jobs
from sites.schedulers.records import JobAction


def replace_job(*, old: Job, new: Job, actor: User) -> None:
    """Cancel the old job, and make the new one wait for its end and take over its dependents.

    Call it in the transaction that stores the new job, so that a refusal undoes both.
    """
    lock_jobs(Job.objects.filter(pk=old.pk))  # of two requests to replace it, the second then sees the first
    require_not_replaced(old, other_than=new)
    _require_no_cycle(old, new)
    _move_dependents(old, new)
    Dependency.objects.create(job=new, on=old, must_complete=False)
    request_cancel(old, actor)


def wait_for_replaced_jobs(*, old: Job, new: Job) -> None:
    """Make the new job wait for any job that the old one replaced and that is still being cancelled."""
    earlier = Dependency.objects.filter(
        job=old, must_complete=False, on__state__in=OPEN, on__pending_action=JobAction.CANCEL
    )
    Dependency.objects.bulk_create(
        Dependency(job=new, on_id=job_id, must_complete=False) for job_id in set(earlier.values_list("on", flat=True))
    )


def require_not_replaced(old: Job, *, other_than: Job) -> None:
    """Refuse a job whose replacement has not ended. That one took the job's place and its folder."""
    replacements = Dependency.objects.filter(on=old, job__resubmit_of=old, job__state__in=OPEN)
    if other := replacements.exclude(job=other_than).first():
        detail = f"The job has already been replaced by {other.job_id}, which has not ended."
        raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Replace that job instead.", "replace"))


def _require_no_cycle(old: Job, new: Job) -> None:
    """Refuse a new job that waits for the old one or its dependents, since they are going to wait for it."""
    if not (new.singleton or new.dependencies.exists()):
        return
    waits_for: defaultdict[UUID, list[UUID]] = defaultdict(list)
    for job_id, on in Dependency.objects.filter(job__state__in=IN_GATEWAY).values_list("job", "on"):
        waits_for[job_id].append(on)
    if new.singleton:
        same_name = new.account.jobs.filter(name=new.name, state__in=IN_GATEWAY).exclude(pk=old.pk)
        waits_for[new.pk] += same_name.values_list("pk", flat=True)
    to_visit = [new.pk]
    while to_visit:
        awaited = waits_for.pop(to_visit.pop(), [])
        if old.pk in awaited:
            detail = "The new job would wait for the job that it replaces, or for one that waits for that job."
            fix = "Remove that job from `depends_on` and `after`. For a singleton, first cancel those of its name."
            raise Refusal(Problem(JobCode.DEPENDENCY_CYCLE, detail, fix, "replace"))
        to_visit += awaited


def _move_dependents(old: Job, new: Job) -> None:
    """Point waiting jobs at the new job, also in their stored requests, which a later resubmit starts from."""
    dependencies = Dependency.objects.filter(on=old, job__state__in=IN_GATEWAY)
    payloads = list(Payload.objects.filter(job__in=dependencies.values("job")).only("request"))
    for payload in payloads:
        for field in payload.request.keys() & {"depends_on", "after"}:
            payload.request[field] = [str(new.pk) if each == str(old.pk) else each for each in payload.request[field]]
    update_each(Payload, ["request"], [{"pk": each.pk, "request": each.request} for each in payloads])
    dependencies.update(on=new)
