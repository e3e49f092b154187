"""`jg ls`, `status`, `logs` and `wait`."""

import math
import sys
import time
from argparse import Namespace
from contextlib import closing
from itertools import islice

from jobgate_client.cli import exit_codes
from jobgate_client.cli.lookup import connect, filters, find_job
from jobgate_client.cli.screen import LogScreen, say, say_problems
from jobgate_client.cli.tables import moment, placed, print_json, print_table, runtime, tally
from jobgate_client.cli.task_table import task_rows, task_title
from jobgate_client.cli.usage import show_usage
from jobgate_client.cli.waiting import Narrator
from jobgate_client.client import Client
from jobgate_client.jobs import UNFINISHED
from jobgate_client.logs import Stream
from jobgate_client.models import Job


def ls(given: Namespace) -> int:
    client = connect(given)
    chosen = ({"state": list(UNFINISHED)} if given.unfinished else {}) | filters(client, given)
    found = client.jobs.search(**chosen, limit=given.limit + 1 if given.limit else 1000)
    jobs = list(islice(found, given.limit or None))
    if given.json:
        print_json(jobs)
        return 0
    print_table(["ID", "NAME", "STATE", "SITE", "GPUS", "SENT", "TIME", "NOTE"], map(_row, jobs))
    if next(found, None):
        say("There are more: `--limit 0` lists all.")
    return 0


def _row(job: Job) -> list[object]:
    note = tally(job) or (f"exit {job.exit_code}" if job.reason == "exit_code" else job.reason)
    note = note or (job.parent and f"of {job.parent[:8]}")
    where = job.placement
    return [job.id[:8], job.name, job.state, where.site, where.gpus, moment(job.created_at), runtime(job), note or ""]


def status(given: Namespace) -> int:
    client = connect(given)
    job = find_job(client, given.job)
    tasks = list(client.jobs.tasks(job)) if given.tasks else []
    if given.json:
        print_json(client.jobs.usage(job) if given.usage else tasks if given.tasks else job)
    elif given.usage:
        show_usage(client.jobs.usage(job), job.placement, {})
    elif given.tasks:
        print_table(*task_rows(tasks))
    else:
        facts = {
            "id": job.id,
            "name": job.name,
            "state": job.state + (f" ({job.reason})" if job.reason else ""),
            "detail": job.detail,
            "requested": job.requested,
            "exit code": job.exit_code,
            "tasks": tally(job),
            "resources": placed(job.placement),
            "nodes": job.nodes,
            "folder": "the workspace" if job.workdir == "." else job.workdir and f":{job.workdir}",
            "idle, ends at": moment(None if job.ended_at else job.idle_ends_at),
            "scheduler's id": job.scheduler_job_id,
            "submitted by": job.parent,
            "owner": job.owner,
            "labels": ", ".join(f"{name}={value}" for name, value in job.labels.items()),
            "sent": moment(job.created_at),
            "started": moment(job.started_at),
            "time": runtime(job),
        }
        known = {name: value for name, value in facts.items() if value not in (None, "")}
        if job.started_at and job.ended_at:
            show_usage(client.jobs.usage(job), job.placement, known)
        else:
            print_table([], known.items())
        say_problems("warning", job.warnings)
    return 0


def logs(given: Namespace) -> int:
    if given.json:
        raise exit_codes.Misuse("A log is printed as it is. Leave out --json.")
    client = connect(given)
    job = find_job(client, given.job)
    if given.failed:
        return _failed_logs(client, job, given)
    if job.started_at is None and not given.follow:
        say(f"The job has not started. {job.detail}")
    show_log(client, job, only=given.stream, task=given.task, tail=given.tail, follow=given.follow)
    return wait_for(client, [job])[1] if given.follow else 0


def _failed_logs(client: Client, job: Job, given: Namespace) -> int:
    if not job.task_counts or given.follow or given.task is not None:
        raise exit_codes.Misuse("--failed is for an array, and takes neither --follow nor --task.")
    failed = list(client.jobs.tasks(job, state=["failed", "lost"]))
    for task in failed:
        say(f"{task_title(task)} {task.detail}")
        show_log(client, job, only=given.stream, task=task.id, tail=given.tail, follow=False)
    if not failed:
        say("No task has failed.")
    return 0


def show_log(
    client: Client,
    job: Job,
    *,
    only: Stream | None = None,
    task: int | None = None,
    tail: int | None = None,
    follow: bool = True,
    as_json: bool = False,
) -> None:
    with closing(LogScreen(sys.stderr if as_json else sys.stdout)) as out, closing(LogScreen(sys.stderr)) as err:
        screens: dict[Stream, LogScreen] = {only: out} if only else {"stdout": out, "stderr": err}
        pieces = client.jobs.output(job, screens, task=task, tail=tail, follow=follow, on_state=Narrator())
        for stream, piece in pieces:
            screens[stream].write(piece)


def wait(given: Namespace) -> int:
    client = connect(given)
    jobs = [find_job(client, each) for each in given.jobs]
    jobs, code = wait_for(client, jobs, math.inf if given.timeout is None else given.timeout)
    if given.json:
        print_json(jobs)
    return code


def wait_for(client: Client, jobs: list[Job], timeout: float = math.inf) -> tuple[list[Job], int]:
    """Wait for jobs. Return them as they ended, and the exit code of the first that failed."""
    deadline = time.monotonic() + timeout
    narrate = Narrator()
    ended = []
    for job in jobs:
        for now in client.jobs.watch(job, timeout=deadline - time.monotonic()):
            narrate(now)
        ended.append(now)
    return ended, next(filter(None, map(exit_codes.of_job, ended)), 0)
