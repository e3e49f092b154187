"""Sending a job again, with changes."""

from typing import Any

from django.db import transaction

from accounts.codes import AccountCode
from accounts.models import User
from core.codes import InputCode
from core.errors import Conflict, Problem, Refusal
from core.validation import validate
from jobs.codes import JobCode
from jobs.models import Job, Payload
from jobs.permissions import require_control
from jobs.schemas import JobChanges
from jobs.secrets import decrypt_secrets
from jobs.states import State
from jobs.submission.idempotency import submit_once
from jobs.submission.replace import replace_job, require_not_replaced, wait_for_replaced_jobs
from jobs.submission.submit import check_and_draft, store_jobs
from jobs.tracking.array_tasks import tasks_of
from sites.specs.job import JobSpec

_MERGED = ("resources", "env", "labels")


def payload_of(job: Job) -> Payload:
    if payload := Payload.objects.filter(job=job).first():
        return payload
    detail = "What was sent is gone: the job's owner has been erased."
    raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Send a new job to /jobs."))


def resubmit(*, job: Job, sender: User, changes: JobChanges, key: str = "") -> Job:
    """Submit a job again as the sender's own, checked like any other. An unfinished one can only be replaced."""

    def make(key_fields: dict[str, str]) -> list[Job]:
        draft = check_and_draft(sender, changed_spec(job, sender, changes), resubmit_of=job, **key_fields)
        if changes.replace:
            require_control(job, sender)
        else:
            _require_ended(job)
        with transaction.atomic():
            (new,) = store_jobs([draft])
            wait_for_replaced_jobs(old=job, new=new)
            if changes.replace:
                replace_job(old=job, new=new, actor=sender)
            else:
                require_not_replaced(job, other_than=new)
        return [new]

    return submit_once(sender, key, [job.pk, changes.model_dump(exclude_unset=True)], make)[0]


def changed_spec(job: Job, sender: User, changes: JobChanges) -> JobSpec:
    return validate(JobSpec, _request(job, sender, changes))


def _require_ended(job: Job) -> None:
    if not job.is_final:
        detail = f"The job is still {job.state}, and a second one would work in the same folder."
        fix = "Wait for it to end, or set `replace` (`jg resubmit --replace`) to cancel it and keep its dependents."
        raise Conflict(Problem(AccountCode.WRONG_STATE, detail, fix, "replace"))


def _request(job: Job, sender: User, changes: JobChanges) -> dict[str, Any]:
    if job.parent_id:
        detail = "Another job submitted this one, and the gateway does not have its script."
        raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Resubmit that job."))
    payload = payload_of(job)
    request = payload.as_sent
    new = changes.model_dump(exclude_unset=True, exclude={"only_failed", "replace"})
    if changes.env:
        new["env"] = changes.env  # with its secrets as they are
    if "env" not in new or changes.env is not None:
        request["env"] = request.get("env", {}) | _kept_secrets(job, payload, sender, changes)
    if "array" in new:
        request.pop("only_tasks", None)
    if changes.only_failed:
        new["only_tasks"] = _failed_tasks(job, changes)
    for field in _MERGED:
        if new.get(field) is not None:
            new[field] = _without_nulls(request.get(field, {}) | new[field])
    return _without_nulls(request | new)


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _kept_secrets(job: Job, payload: Payload, sender: User, changes: JobChanges) -> dict[str, dict[str, str]]:
    """Return the secrets to carry over. Only their owner keeps them, since a changed script could print them."""
    is_own = sender.pk == job.owner_id
    secrets = decrypt_secrets(payload.secrets) if is_own else {}
    if missing := sorted(payload.secrets.keys() - secrets.keys() - (changes.env or {}).keys()):
        detail = "The gateway's key has changed, and this secret is lost." if is_own else "This secret is not yours."
        fix = 'Give a value as {"secret": "TEXT"}, or remove the name with null.'
        raise Refusal(*(Problem(JobCode.SECRET_REQUIRED, detail, fix, f"env.{name}") for name in missing))
    return {name: {"secret": value} for name, value in secrets.items()}


def _failed_tasks(job: Job, changes: JobChanges) -> list[int]:
    if changes.model_dump().get("only_tasks") is not None:
        detail = "`only_failed` chooses the tasks itself."
        raise Refusal(Problem(InputCode.CONFLICTING_OPTIONS, detail, "Give one of the two.", "only_tasks"))
    if not job.tasks:
        detail = "The job is no array."
        fix = "Leave `only_failed` out."
    elif not job.is_final:
        detail = f"The array is {job.state}."
        fix = "Wait until it has ended, or cancel it."
    elif failed := [task for task, status in tasks_of(job).items() if status.state is not State.COMPLETED]:
        return failed
    else:
        detail = "All of the array's tasks completed."
        fix = "Leave `only_failed` out to run them again."
    raise Conflict(Problem(AccountCode.WRONG_STATE, detail, fix, "only_failed"))
