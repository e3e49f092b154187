"""Accepting many jobs at once, which may wait for each other."""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from uuid import UUID, uuid4

from accounts.models import User
from core.errors import Problem, Refusal
from core.validation import MAX_PROBLEMS
from jobs.codes import JobCode
from jobs.models import Job
from jobs.schemas import Batch
from jobs.submission.idempotency import digested_fields, submit_once
from jobs.submission.submit import Draft, store_jobs
from jobs.submission.validation import JobChecker, references
from sites.specs.job import JobSpec

MAX_TASKS_IN_ALL = 100_000
MAX_DEPENDENCIES_IN_ALL = 20_000


def submit_batch(*, sender: User, batch: Batch, key: str = "") -> list[Job]:
    """Store all of the jobs, or none. A repeated key returns those of the first time."""
    request = {"jobs": [digested_fields(spec) for spec in batch.jobs]}
    return submit_once(sender, key, request, lambda key_fields: _check_and_store(sender, batch, key_fields))


def _check_and_store(sender: User, batch: Batch, key_fields: dict[str, str]) -> list[Job]:
    if sum(len(spec.depends_on) + len(spec.after) for spec in batch.jobs) > MAX_DEPENDENCIES_IN_ALL:
        raise _too_large(f"{MAX_DEPENDENCIES_IN_ALL} dependencies")
    checker = JobChecker(sender, batch.jobs)
    batch_id = uuid4()
    ids = [uuid4() for _ in batch.jobs]
    drafts: list[Draft] = []
    errors = list(islice(_bad_indexes(batch), MAX_PROBLEMS))
    tasks = 0
    for index, spec in enumerate(batch.jobs):
        try:
            account, verdict = checker.check(spec)
            if verdict.errors:
                raise Refusal(*verdict.errors)
        except Refusal as refusal:
            errors += [replace(each, field=f"jobs.{index}.{each.field}") for each in refusal.problems]
            if len(errors) >= MAX_PROBLEMS:
                break
            continue
        assert verdict.launch
        if (tasks := tasks + len(verdict.launch.tasks)) > MAX_TASKS_IN_ALL:
            raise _too_large(f"{MAX_TASKS_IN_ALL} array tasks")
        if not errors:
            job = Job(id=ids[index], owner=sender, account=account, batch=batch_id, **({} if index else key_fields))
            drafts.append(Draft(job, _with_ids(spec, ids), verdict))
    if errors:
        raise Refusal(*errors[:MAX_PROBLEMS])
    try:
        return store_jobs(drafts)
    except Refusal as refusal:  # a limit of the account, which no one job is over
        raise Refusal(*(replace(each, field="jobs") for each in refusal.problems)) from None


def _with_ids(spec: JobSpec, ids: list[UUID]) -> JobSpec:
    fields = {"depends_on": spec.depends_on, "after": spec.after}
    return spec.model_copy(
        update={name: [ids[job] if isinstance(job, int) else job for job in jobs] for name, jobs in fields.items()}
    )


def _bad_indexes(batch: Batch) -> Iterator[Problem]:
    fields = [{job: field for field, job in references(spec) if isinstance(job, int)} for spec in batch.jobs]
    for index, needs in enumerate(fields):
        for job, field in needs.items():
            if job >= len(fields):
                detail = "The batch has no job of this index."
                fix = f"Give one from 0 to {len(fields) - 1}."
                yield Problem(JobCode.UNKNOWN_JOB, detail, fix, f"jobs.{index}.{field}")
    try:
        TopologicalSorter(dict(enumerate(fields))).prepare()
    except CycleError as error:
        ring = error.args[1][::-1]  # each waits for the next
        path = " → ".join(map(str, ring if len(ring) < 12 else [*ring[:10], "…", ring[-1]]))
        detail = f"Job {ring[0]} would wait for itself: {path}."
        field = f"jobs.{ring[0]}.{fields[ring[0]][ring[1]]}"
        yield Problem(JobCode.DEPENDENCY_CYCLE, detail, "Remove one of these dependencies.", field)


def _too_large(limit: str) -> Refusal:
    detail = f"The batch has more than {limit} in all."
    return Refusal(Problem(JobCode.BATCH_TOO_LARGE, detail, "Send it as several batches.", "jobs"))
