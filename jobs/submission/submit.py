"""Accepting one job."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from accounts.events.kinds import EventKind
from accounts.events.log import record_events
from accounts.models import Account, User
from core.errors import Problem, Refusal
from core.prepared_queries import fetch
from core.tasks import enqueue
from jobs.codes import JobCode
from jobs.control.approvals import ask_for_approval
from jobs.models import Dependency, Job, Label, Payload
from jobs.secrets import encrypt_secrets
from jobs.states import IN_GATEWAY, OPEN, State
from jobs.submission.idempotency import digested_fields, submit_once
from jobs.submission.validation import JobChecker
from jobs.usage.gpu_hours import why_over_budget
from sites.codes import AdviceCode
from sites.specs.job import JobSpec
from sites.specs.verdict import Verdict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Draft:
    """A job that has passed its check. The row has its owner and account, and the spec has ids, not indexes."""

    job: Job
    spec: JobSpec
    verdict: Verdict


def check_request(*, sender: User, spec: JobSpec) -> tuple[Account, Verdict]:
    """Check a job without storing it. Raise only if there is no account to check against."""
    account, verdict = JobChecker(sender, [spec]).check(spec)
    if errors := [*filter(None, [why_over_budget(account, verdict.gpu_seconds)]), *verdict.errors]:
        return account, Verdict(errors, verdict.warnings)
    return account, verdict


def submit_job(*, sender: User, spec: JobSpec, key: str = "") -> Job:
    """Store the job for a dispatcher to find. A repeated key returns the first job."""
    return submit_once(
        sender, key, digested_fields(spec), lambda key_fields: store_jobs([check_and_draft(sender, spec, **key_fields)])
    )[0]


def check_and_draft(sender: User, spec: JobSpec, **fields: object) -> Draft:
    account, verdict = check_request(sender=sender, spec=spec)
    if verdict.errors:
        raise Refusal(*verdict.errors)
    return Draft(Job(owner=sender, account=account, **fields), spec, verdict)


def store_jobs(drafts: Sequence[Draft]) -> list[Job]:
    jobs = [_fill_in(draft) for draft in drafts]
    now = timezone.now()
    by_account: defaultdict[UUID, list[Job]] = defaultdict(list)
    for place, job in enumerate(jobs):
        job.created_at = now + timedelta(microseconds=place)  # jobs go to the cluster in this order
        by_account[job.account_id].append(job)
    payloads = [_payload(draft) for draft in drafts]
    with transaction.atomic():
        for _, own in sorted(by_account.items()):  # in one order, as their accounts may be locked
            _require_room(own)
            _hold_for_approval(own)
        Job.objects.bulk_create(jobs)
        Payload.objects.bulk_create(payloads)
        Label.objects.bulk_create(
            Label(job=job, name=name, value=value) for job in jobs for name, value in job.labels.items()
        )
        Dependency.objects.bulk_create(need for draft in drafts for need in _dependencies(draft))
        for state in IN_GATEWAY:
            record_events(EventKind(f"job.{state}"), [job for job in jobs if job.state == state], jobs[0].owner)
        for site_id, user in {(job.site_id, job.account.unix_user) for job in jobs if job.state == State.ACCEPTED}:
            enqueue("dispatch", site_id, user)
    for job in jobs:
        log.info("Job is %s", job.state, extra={"job_id": job.pk})
    return jobs


def _fill_in(draft: Draft) -> Job:
    job = draft.job
    verdict = draft.verdict
    placement = verdict.placement
    launch = verdict.launch
    assert placement
    assert launch
    job.site = job.account.site
    job.name = launch.name[:200]
    job.labels = draft.spec.labels
    job.placement = asdict(placement)
    job.warnings = [warning.as_json() for warning in verdict.warnings]
    job.tasks = launch.tasks
    job.renumbered = launch.renumbered
    job.notify = launch.notify
    job.on_hold = launch.hold
    job.size = len(launch.script)
    job.singleton = launch.singleton
    job.joined_output = launch.join_output
    job.driver = draft.spec.driver
    job.tasks_at_once = 0 if job.driver else launch.tasks_at_once  # it would take the place of the jobs that it awaits
    job.gpus_at_once = placement.gpus * launch.tasks_at_once
    job.gpu_seconds = verdict.gpu_seconds
    job.detail = "It is on its way to the cluster."
    job.interactive = draft.spec.interactive
    job.app = draft.spec.app or ""
    job.workdir = launch.workdir
    return job


def _payload(draft: Draft) -> Payload:
    spec = draft.spec
    launch = draft.verdict.launch
    assert launch
    left_out = {"env", "script"} if spec.script == launch.script else {"env"}
    request = spec.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
    request |= {"account": str(draft.job.account_id)} | ({"env": spec.plain_env} if spec.plain_env else {})
    return Payload(
        job=draft.job,
        request=request,
        secrets=encrypt_secrets(spec.secrets),
        directives=draft.verdict.directives,
        launch_json=vars(launch),
    )


def _dependencies(draft: Draft) -> Iterator[Dependency]:
    needs = dict.fromkeys(draft.spec.after, False) | dict.fromkeys(draft.spec.depends_on, True)
    return (Dependency(job=draft.job, on_id=on, must_complete=must) for on, must in needs.items())


def _require_room(jobs: list[Job]) -> None:
    account = jobs[0].account
    most = settings.MAX_OPEN_JOBS
    if account.grant.gpu_hours is not None:
        Account.objects.select_for_update(no_key=True).get(pk=account.pk)  # or two jobs could share the last hours
        if problem := why_over_budget(account, sum(job.gpu_seconds for job in jobs), jobs=len(jobs)):
            raise Refusal(problem)
    if problem := why_too_many_drivers(account, jobs):
        raise Refusal(problem)
    unfinished = sum(fetch(_unfinished_count, account))
    if unfinished + len(jobs) > most:
        detail = f"The account has {unfinished} unfinished jobs. With {len(jobs)} more it is over the {most} allowed."
        raise Refusal(Problem(JobCode.TOO_MANY_JOBS, detail, "Wait for some to end, or send an array.", "account"))


def _unfinished_count(account: Account) -> QuerySet[Job, int]:
    unfinished = Job.objects.filter(account=account, state__in=OPEN)
    return unfinished.values("account").annotate(count=Count("*")).values_list("count", flat=True)


def why_too_many_drivers(account: Account, new: list[Job]) -> Problem | None:
    most = account.site.profile.driver.max_jobs
    count = sum(job.driver for job in new)
    if count and count + account.jobs.filter(state__in=OPEN, driver=True).count() > most:
        detail = f"An account on {account.site} may have {most} unfinished drivers."
        return Problem(JobCode.TOO_MANY_DRIVERS, detail, "Wait for one to end, or cancel one.", "driver")
    return None


def _hold_for_approval(jobs: list[Job]) -> None:
    """Make all of the jobs wait for approval if one must, so that they still go in the order sent."""
    large = [job for job in jobs if any(each["code"] == AdviceCode.APPROVAL_NEEDED for each in job.warnings)]
    if large:
        ask_for_approval(large[0])
        for job in jobs:
            job.state = State.AWAITING_APPROVAL.value
            job.detail = "It waits for an administrator's approval."
