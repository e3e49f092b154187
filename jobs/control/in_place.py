"""Changes that the cluster makes while the request waits: a waiting job's time limit or name, and cancelling tasks."""

import shlex
from dataclasses import asdict, replace

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Account, User
from core.codes import InputCode
from core.errors import Conflict, Problem, Refusal, Unavailable
from core.units import format_duration
from core.validation import validate
from jobs.codes import JobCode
from jobs.dispatch.payload import job_files
from jobs.files.limits import TRANSFERS
from jobs.models import Job, Payload
from jobs.permissions import require_control
from jobs.schemas import JobUpdate
from jobs.states import IN_GATEWAY, ON_CLUSTER, OPEN, State
from jobs.submission.resubmit import payload_of
from jobs.submission.validation import JobChecker
from jobs.tracking.array_tasks import tasks_of
from jobs.usage.gpu_hours import why_over_budget
from sites import connections
from sites.codes import AdviceCode
from sites.schedulers.records import JobAction, output_of
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict
from sites.ssh.errors import SshError

_USE_REPLACE = "Use `jg resubmit --replace`, which loses its place in the queue."


def update_job(*, job: Job, actor: User, update: JobUpdate) -> None:
    """Check the job anew with the changes, and make them. It keeps its place in the queue."""
    require_control(job, actor)
    if job.state not in (*IN_GATEWAY, State.QUEUED, State.HELD) or job.pending_action == JobAction.CANCEL:
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The job is {job.state}.", "Change a job that is waiting."))
    if job.parent_id or job.is_resent:
        raise Conflict(
            Problem(JobCode.CANNOT_UPDATE, "The gateway did not submit this job, or did so twice.", _USE_REPLACE)
        )
    payload = payload_of(job)
    changes = update.model_dump(exclude_none=True)
    if update.name:
        payload.request["name"] = update.name
    if update.walltime:
        payload.request["resources"] = payload.request.get("resources", {}) | {
            "walltime": format_duration(update.walltime)
        }
    verdict = _checked(job, payload)
    assert verdict.placement
    assert verdict.launch
    had = job.gpu_seconds
    fields = {
        "name": verdict.launch.name[:200],
        "placement": asdict(verdict.placement),
        "gpu_seconds": verdict.gpu_seconds,
    }
    payload.directives = verdict.directives
    payload.launch_json = vars(verdict.launch)
    same = Job.objects.filter(pk=job.pk, attempt=job.attempt)
    with transaction.atomic():  # the GPU hours are reserved first, so that no other job gets them meanwhile
        Account.objects.select_for_update(no_key=True).get(pk=job.account_id)
        if problem := why_over_budget(job.account, max(0, verdict.gpu_seconds - had)):
            raise Refusal(problem)
        if not same.filter(state=job.state).update(gpu_seconds=max(had, verdict.gpu_seconds)):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "The job's state has just changed.", "Try again."))
        if job.state in IN_GATEWAY:
            _store(job, payload, fields, actor, changes)
            return
    vars(job).update(fields)
    try:
        _update_on_cluster(job, actor, payload)
    except Conflict:
        same.filter(state__in=ON_CLUSTER).update(gpu_seconds=had)
        raise
    with transaction.atomic():
        _store(job, payload, fields, actor, changes)


def _checked(job: Job, payload: Payload) -> Verdict:
    spec = validate(JobSpec, payload.as_sent | {"depends_on": [], "after": []})
    _, verdict = JobChecker(job.owner, []).check(spec)
    if verdict.errors:
        raise Refusal(*verdict.errors)
    assert verdict.placement
    needs_approval = any(warning.code is AdviceCode.APPROVAL_NEEDED for warning in verdict.warnings)
    is_longer = verdict.placement.walltime_seconds > job.placement["walltime_seconds"]
    if needs_approval and is_longer and job.state != State.AWAITING_APPROVAL:
        detail = "With that time limit it needs an administrator's approval."
        raise Conflict(Problem(JobCode.CANNOT_UPDATE, detail, _USE_REPLACE, "walltime"))
    unchanged = replace(verdict.placement, walltime_seconds=job.placement["walltime_seconds"], why=job.placement["why"])
    if job.state not in IN_GATEWAY and asdict(unchanged) != job.placement:
        detail = "With that change it would get another queue or other resources."
        raise Conflict(Problem(JobCode.CANNOT_UPDATE, detail, _USE_REPLACE, "walltime"))
    return verdict


def _update_on_cluster(job: Job, actor: User, payload: Payload) -> None:
    user = job.account.unix_user
    change = job.site.scheduler.walltime_command(job.scheduler_job_id, user=user, directives=payload.directives)
    launch = shlex.quote(job_files(job.site, job, payload, job.owner.email).launch)
    # By a rename, since the job may start and read it at any moment.
    _run(
        job,
        actor,
        f"(cd {shlex.quote(job.folder)} && {change} && printf %s {launch} >launch.new && mv launch.new launch)",
    )


def _store(job: Job, payload: Payload, fields: dict[str, object], actor: User, changes: dict[str, object]) -> None:
    Job.objects.filter(pk=job.pk, ended_at=None).update(**fields)
    payload.save()
    job.refresh_from_db()
    record_event(EventKind.JOB_UPDATED, subject=job, owner_id=job.owner_id, actor=actor, changed=sorted(changes))


def cancel_tasks(*, job: Job, actor: User, tasks: list[int]) -> None:
    """Cancel some tasks of an array that is on the cluster. The others go on."""
    require_control(job, actor)
    if unknown := set(tasks) - set(job.tasks):
        raise Refusal(
            Problem(InputCode.INVALID_VALUE, f"The job has no task {min(unknown)}.", "Leave it out.", "tasks")
        )
    if job.state not in ON_CLUSTER:
        fix = "Cancel single tasks while the array is on the cluster."
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"The job is {job.state}.", fix))
    states = tasks_of(job)
    if not (live := sorted({task for task in tasks if states[task].state in OPEN})):
        raise Conflict(Problem(AccountCode.WRONG_STATE, "These tasks have ended already.", "No action is needed."))
    with transaction.atomic():  # before the cluster is told, or a poll could take it for someone else's cancel
        earlier = Job.objects.select_for_update(no_key=True).values_list("cancelled_tasks", flat=True).get(pk=job.pk)
        Job.objects.filter(pk=job.pk).update(cancelled_tasks=sorted({*earlier, *live}))
        record_event(EventKind.JOB_CANCEL_REQUESTED, subject=job, owner_id=job.owner_id, actor=actor, tasks=live)
    places = {task: place for place, task in enumerate(job.tasks, 1)}
    own_ids = [places[task] for task in live] if job.renumbered else live
    user = job.account.unix_user
    _run(
        job,
        actor,
        job.site.scheduler.action_by_id_command(JobAction.CANCEL, job.scheduler_job_id, user=user, tasks=own_ids),
    )


def _run(job: Job, actor: User, command: str) -> None:
    try:
        with TRANSFERS.take(job.account, actor):
            answer = connections.run(job.site, job.account.unix_user, {"change": command}, urgent=True)["change"]
    except SshError as error:
        raise Unavailable(Problem(JobCode.SITE_UNAVAILABLE, str(error), "Send it again shortly.")) from error
    if answer.status != 0:
        detail = f"The scheduler refused: {output_of(answer)}"
        raise Conflict(Problem(JobCode.CANNOT_UPDATE, detail, "Look at the job's state."))
