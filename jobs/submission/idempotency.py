"""Idempotency keys: a request that comes again gets the jobs that it made the first time."""

import json
from collections.abc import Callable
from typing import Any

from django.db import IntegrityError
from django.utils.crypto import salted_hmac
from pydantic import SecretStr

from accounts.models import User
from core.errors import Problem, Refusal
from jobs.codes import JobCode
from jobs.models import Job
from sites.specs.job import JobSpec

_SALT = "jobs.replays"  # not a module's path: changing it makes every stored key look reused
# Stored digests cover these fields even where they were left out. Any other counts only if it is given, so that a new
# field of JobSpec does not change the digest of a request from before an upgrade.
_ALWAYS_DIGESTED = {
    "account", "after", "args", "array", "depends_on", "env", "hold", "interactive", "labels", "modules", "name",
    "notify", "only_tasks", "resources", "script", "setup", "workdir",
}  # fmt: skip


def digested_fields(spec: JobSpec) -> dict[str, Any]:
    return spec.model_dump(include=_ALWAYS_DIGESTED | spec.model_fields_set)


def submit_once(sender: User, key: str, request: object, make: Callable[[dict[str, str]], list[Job]]) -> list[Job]:
    """Store jobs once for each idempotency key, and return the same jobs for a repeated request.

    `make` stores the jobs, and gives the first of them the fields that it is passed.
    """
    if not key:
        return make({})
    # Keyed, so that whoever reads the database cannot try out guesses at a secret.
    text = json.dumps(request, sort_keys=True, default=_text)
    digest = salted_hmac(_SALT, text, algorithm="sha256").hexdigest()
    if jobs := _earlier_jobs(sender, key, digest):
        return jobs
    try:
        return make({"idempotency_key": key, "request_digest": digest})
    except (IntegrityError, Refusal):
        if jobs := _earlier_jobs(sender, key, digest):  # the same request came twice at once
            return jobs
        raise


def _text(value: object) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


def _earlier_jobs(sender: User, key: str, digest: str) -> list[Job]:
    own = Job.objects.filter(owner=sender).select_related("owner")
    if not (first := own.exclude(idempotency_key="").filter(idempotency_key=key).first()):
        return []
    jobs = list(own.filter(batch=first.batch).order_by("created_at")) if first.batch else [first]
    if sender.only_account and any(job.account_id != sender.only_account for job in jobs):
        detail = "This key came with a request for another account before."
    elif first.request_digest != digest:
        detail = f"This key came with a different request before, which made the job {first.pk}."
    else:
        return jobs
    raise Refusal(Problem(JobCode.IDEMPOTENCY_KEY_REUSED, detail, "Use a new key for a new job.", "Idempotency-Key"))
