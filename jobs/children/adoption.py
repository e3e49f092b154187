"""Making a job of the account out of one that its job has submitted."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import record_events
from accounts.models import Account
from core.errors import Problem
from jobs.children.checking import CheckedCall
from jobs.children.limits import await_admission
from jobs.models import Job, Payload
from jobs.states import State
from jobs.submission.submit import why_too_many_drivers
from jobs.usage.gpu_hours import budget_problem, seconds_left
from sites.directives.paths import FileNaming, below_workspace
from sites.job_folder.children import link_logs_code
from sites.schedulers.records import JobAction
from sites.specs.verdict import Launch, Placement

ID_LIFETIME = timedelta(days=1)


@dataclass(frozen=True)
class Child:
    scheduler_job_id: str
    submitter_id: str  # the scheduler's id of the job that submitted it
    created_at: datetime
    checked: CheckedCall
    was_approved: bool  # by the stand-in's question, so that it has the gateway's options


@dataclass(frozen=True)
class Adopted:
    jobs: list[Job]
    refused: list[Job]
    link_code: list[str]  # shell code that links their folders to their logs


def adopt(account: Account, children: list[Child], fallback_parent: Job, *, has_limits: bool) -> Adopted:
    """Store the children, in the order of their ids. One that breaks a rule is stored too, and cancelled."""
    adopted = Adopted([], [], [])
    payloads = []
    with transaction.atomic():
        Account.objects.select_for_update(no_key=True).get(pk=account.pk)  # for the budget, and against another worker
        ids = {each for child in children for each in (child.scheduler_job_id, child.submitter_id)}
        known = {job.scheduler_job_id: job for job in recent_jobs(account).filter(scheduler_job_id__in=ids)}
        budget = seconds_left(account)
        for child in sorted(children, key=lambda child: (len(child.scheduler_job_id), child.scheduler_job_id)):
            if child.scheduler_job_id in known:
                continue
            job, payload = _rows(account, child, known.get(child.submitter_id, fallback_parent))
            known[job.scheduler_job_id] = job
            problems = list(child.checked.verdict.errors)
            if job.driver:
                problems += filter(None, [why_too_many_drivers(account, [*adopted.jobs, job])])
            if not problems and job.gpu_seconds > max(0, budget):
                problems.append(budget_problem(account, job.gpu_seconds, budget))
            if has_limits and not problems and not job.pending_action:
                await_admission(job, is_held=child.was_approved)
            if problems:
                _refuse(job, problems)
                adopted.refused.append(job)
            else:
                budget -= job.gpu_seconds
            adopted.jobs.append(job)
            payloads.append(payload)
            adopted.link_code.append(_link_logs(job, child))
        Job.objects.bulk_create(adopted.jobs)
        Payload.objects.bulk_create(payloads)
        record_events(EventKind.JOB_QUEUED, adopted.jobs, None, reason=None, detail="Another job has submitted it.")
    return adopted


def recent_jobs(account: Account) -> QuerySet[Job]:
    """Return the jobs whose ids the scheduler cannot have given out again."""
    return account.jobs.filter(Q(ended_at=None) | Q(ended_at__gt=timezone.now() - ID_LIFETIME)).order_by("created_at")


def _rows(account: Account, child: Child, parent: Job) -> tuple[Job, Payload]:
    submission = child.checked.submission
    verdict = child.checked.verdict
    unknown = Placement("", None, None, 1, 0, 1, None, 0, "What it asked for breaks a rule.")
    placement = replace(verdict.placement or unknown, site=account.site.name)
    launch = verdict.launch or Launch("", submission.script)
    workdir = below_workspace(submission.folder, account.workspace)
    job = Job(
        account=account,
        site=account.site,
        owner_id=parent.owner_id,
        parent=parent,
        name=submission.name[:200],
        workdir=workdir or "",
        placement=asdict(placement),
        tasks=launch.tasks,
        driver=child.checked.is_driver,
        joined_output="stderr" not in submission.logs,
        tasks_at_once=0 if child.checked.is_driver else launch.tasks_at_once,
        gpus_at_once=placement.gpus * launch.tasks_at_once,
        gpu_seconds=verdict.gpu_seconds,
        size=0,
        state=State.QUEUED.value,
        detail="Another job has submitted it.",
        scheduler_job_id=child.scheduler_job_id,
        created_at=child.created_at,
        on_hold=submission.is_held,
    )
    if parent.cancels_children:
        _cancel(job)
    # The paths let an administrator read those logs that are named for the job.
    logs = {stream: below_workspace(path, account.workspace) for stream, path in _log_patterns(job, child).items()}
    stored = Launch(
        job.name, submission.script, workdir=workdir or ".", stdout=logs["stdout"], stderr=logs.get("stderr")
    )
    request = {"account": str(account.pk), "name": job.name, "workdir": stored.workdir}
    return job, Payload(job=job, request=request, directives=verdict.directives, launch_json=vars(stored))


def _refuse(job: Job, problems: list[Problem]) -> None:
    job.refusal = " ".join(f"{problem.detail} {problem.fix}" for problem in problems[:3])
    _cancel(job)


def _cancel(job: Job) -> None:
    job.pending_action = JobAction.CANCEL.value
    job.action_due_at = timezone.now()
    job.cancels_children = True


def _log_patterns(job: Job, child: Child) -> dict[str, str]:
    naming = FileNaming(job.site.scheduler.dialect, job.name, is_array=bool(job.tasks))
    return {stream: naming.pattern(path) for stream, path in child.checked.submission.logs.items()}


def _link_logs(job: Job, child: Child) -> str:
    return link_logs_code(job.folder, job.scheduler_job_id, job.name, _log_patterns(job, child), job.tasks)
