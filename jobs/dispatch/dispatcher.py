"""Claiming due jobs and sending them, in one round trip for each service account.

The lease only saves work. What keeps a job from running twice is on the cluster: see `sites/job_folder/`.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from statistics import mode
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.models import awaits_restore_check
from core.concurrency import run_in_parallel
from core.prepared_queries import current_time, fetch
from jobs.dispatch.admission import BATCH_SIZE, admit, due_in, hold_for_maintenance
from jobs.dispatch.parking import advance_backlogs, still_in_state
from jobs.dispatch.payload import job_files
from jobs.dispatch.queue_limits import record_whether_queue_is_full, refuse_oversized_arrays
from jobs.dispatch.recovery import recover
from jobs.dispatch.results import WAITS_FOR_CLUSTER, record_results, record_unreachable, retry_later, return_to_accepted
from jobs.models import Job, Payload
from jobs.secrets import decrypt_secrets, due_wipes, record_secrets_sent, wipe_secrets
from jobs.states import UNSENT, Reason, State, Status
from jobs.tracking.hints import start_watching
from jobs.transitions import transition_waiting
from sites import connections
from sites.job_folder.attempts import (
    batch_prelude,
    create_markers_ahead,
    read_attempt,
    submit_command,
    withdraw_command,
)
from sites.job_folder.launch import secrets_file
from sites.models import Site
from sites.schedulers.records import JobAction
from sites.ssh.connection import Run
from sites.ssh.errors import NotSent, SshError

BATCH_CHARACTERS = 4 << 20
BACKLOG_THREADS = 3  # most of a submit command's time is its own start

_backlogged: dict[tuple[int, str], set[UUID]] = {}


@dataclass(frozen=True)
class Batch:
    retries: list[Job]  # the scheduler may have these already
    first_attempts: list[Job]

    @property
    def jobs(self) -> list[Job]:
        return [*self.retries, *self.first_attempts]


def due_jobs() -> QuerySet[Job]:
    unsent = Job.objects.filter(state__in=UNSENT, site__in=Site.objects.values("pk"))
    due = unsent.filter(parked_for="", due_at__lte=current_time())  # with the sites named, all of this is one index
    return due.exclude(awaits_restore_check("account__"))


def logins_with_work() -> list[tuple[int, str]]:
    """Return the sites and service accounts for which `dispatch` has something to do."""
    return fetch(_logins_with_work)


def _logins_with_work() -> QuerySet[Job, tuple[int, str]]:
    return (
        due_jobs()
        .values_list("site", "account__unix_user")
        .union(due_wipes().values_list("site", "account__unix_user"))
    )


def dispatch(site: Site, user: str) -> None:
    """Send what is due for one service account.

    An account that fills a batch has a backlog. That is sent by extra threads, so that others' jobs need not wait.
    """
    backlogged = _backlogged.setdefault((site.pk, user), set())
    while len(jobs := _send_next_batch(site, user, lambda account_id: account_id not in backlogged)) == BATCH_SIZE:
        backlogged.add(mode(job.account_id for job in jobs))
        drain = partial(_drain_backlog, site, user, backlogged)
        run_in_parallel(site.pk, {("backlog", user, number): drain for number in range(BACKLOG_THREADS)}, seconds=0)
    wipe_secrets(site, user)


def _drain_backlog(site: Site, user: str, backlogged: set[UUID]) -> None:
    try:
        while len(_send_next_batch(site, user, backlogged.__contains__)) == BATCH_SIZE:
            pass
    finally:
        backlogged.clear()  # the next sweep finds what is left


def _send_next_batch(site: Site, user: str, is_wanted: Callable[[UUID], bool]) -> list[Job]:
    found = [(account_id, reason) for account_id, reason in fetch(_due_accounts, site, user) if is_wanted(account_id)]
    if not found:
        return []
    account_ids = list({account_id for account_id, _ in found})
    reasons = {reason for _, reason in found}  # only a job that has been seen waiting has one
    jobs = _claim_and_send(site, user, account_ids, start_shell="" in reasons)
    if any(reasons):
        advance_backlogs(account_ids)
    return jobs


def _due_accounts(site: Site, user: str) -> QuerySet[Job, tuple[UUID, str]]:
    return due_jobs().filter(site=site, account__unix_user=user).values_list("account", "reason").distinct()


def _claim_and_send(site: Site, user: str, account_ids: list[UUID], *, start_shell: bool) -> list[Job]:
    # Jobs that are `submitting` may be on the cluster already, and so go on during a maintenance.
    takes_new_jobs = not hold_for_maintenance(site, account_ids)
    if not (takes_new_jobs or fetch(_unfinished_attempts, account_ids)):
        return []
    if not user:  # the accounts have no service account yet, so this only records why their jobs wait
        _claim(site, account_ids, takes_new_jobs)
        return []
    with ExitStack() as stack:
        try:
            # Connecting first leaves the jobs `accepted` while the site is down, where a cancel needs no cluster.
            run = stack.enter_context(connections.opened(site, user, start_shell=start_shell))
        except SshError as error:
            record_unreachable(due_in(account_ids, *UNSENT if takes_new_jobs else [State.SUBMITTING]), error)
            return []
        batch = _claim(site, account_ids, takes_new_jobs)
        if batch.jobs:
            _send(site, user, run, batch)
    return batch.jobs


def _claim(site: Site, account_ids: list[UUID], takes_new_jobs: bool) -> Batch:
    """Choose the next batch of these accounts' due jobs, and lease it, so that no other dispatcher sends it too."""
    with transaction.atomic():
        fetch(_lock, site.pk)
        admitted = admit(site, account_ids) if takes_new_jobs else []
        chosen = _fill_batch(chain(fetch(_unfinished_attempts, account_ids), admitted))
        lease_end = timezone.now() + site.round_trip_lease
        retries = _renew_leases([job for job in chosen if job.state == State.SUBMITTING], lease_end)
        first_attempts = _start_submitting([job for job in chosen if job.state == State.ACCEPTED], lease_end)
    return Batch(retries, first_attempts)


def _lock(site_id: int) -> QuerySet[Site, tuple[int]]:
    """Wait for the site's other claims, so that each counts the others' jobs against an account's limits."""
    return Site.objects.select_for_update(no_key=True).filter(pk=site_id).values_list("pk")


def _unfinished_attempts(account_ids: list[UUID]) -> QuerySet[Job]:
    """Return jobs that a dispatcher has had before, and whose lease or pause is over."""
    unfinished = due_in(account_ids, State.SUBMITTING).exclude(awaits_restore_check("account__"))
    return unfinished.select_related("account").order_by("created_at")[:BATCH_SIZE]


def _fill_batch(candidates: Iterable[Job]) -> list[Job]:
    jobs = []
    characters = 0
    for job in candidates:
        jobs.append(job)
        characters += job.size
        if len(jobs) == BATCH_SIZE or characters > BATCH_CHARACTERS:
            break
    return jobs


def _renew_leases(jobs: list[Job], lease_end: datetime) -> list[Job]:
    if jobs:
        Job.objects.filter(pk__in=[job.pk for job in jobs]).update(due_at=lease_end)
    for job in jobs:
        job.due_at = lease_end
    return jobs


def _start_submitting(jobs: list[Job], lease_end: datetime) -> list[Job]:
    """Move the jobs to `submitting`, and return their full rows in the same order, less any cancelled meanwhile."""
    accepted = still_in_state([job.pk for job in jobs], State.ACCEPTED)
    status = Status(State.SUBMITTING, "It is being handed to the scheduler.")
    rows = {row.pk: row for row in transition_waiting(accepted, status, due_at=lease_end)}
    moved = []
    for job in jobs:
        if row := rows.get(job.pk):
            row.account = job.account  # saves a query for each
            moved.append(row)
    return moved


def _send(site: Site, user: str, run: Run, batch: Batch) -> None:
    # Cancelled jobs come first, so that no slow submit holds up their withdrawal.
    jobs = sorted(batch.jobs, key=lambda job: job.pending_action != JobAction.CANCEL)
    first_attempts = set(batch.first_attempts)
    payloads = {payload.pk: payload for payload in fetch(_payloads, [job.pk for job in jobs])}
    commands = {job.scheduler_name: _command_for(site, job, payloads[job.pk], payloads[job.pk].sender) for job in jobs}
    record_secrets_sent([job for job in jobs if payloads[job.pk].secrets])
    folders = {job.folder: job.attempt for job in jobs}
    try:
        answers = run(commands, f"{batch_prelude(site.scheduler, folders)}\n{create_markers_ahead(folders)}")
    except SshError as error:
        for job in jobs:
            if isinstance(error, NotSent) and job in first_attempts:
                return_to_accepted(job, Reason.SITE_UNREACHABLE, WAITS_FOR_CLUSTER.format(error))
            else:
                retry_later(job, Reason.OUTCOME_UNKNOWN, f"Whether the scheduler got it is not known yet. {error}")
        return
    attempts = {job: read_attempt(site.scheduler, answers[job.scheduler_name]) for job in jobs}
    attempts = refuse_oversized_arrays(site, user, attempts)
    record_whether_queue_is_full(site, attempts.values())
    if unclear := record_results(attempts, first_attempts):
        recover(site, user, unclear)
    start_watching(site, user)


def _payloads(job_ids: list[UUID]) -> QuerySet[Any]:
    return Payload.objects.filter(pk__in=job_ids).annotate(sender=F("job__owner__email")).defer("request")


def _command_for(site: Site, job: Job, payload: Payload, sender: str) -> str:
    secrets = decrypt_secrets(payload.secrets)
    # Without its secrets it must not run. An earlier attempt may have brought them, and withdrawing finds that out.
    if job.pending_action == JobAction.CANCEL or len(secrets) < len(payload.secrets):
        return withdraw_command(job.folder, job.attempt)
    files = job_files(site, job, payload, sender)
    return submit_command(
        job.folder,
        job.attempt,
        script=files.script,
        launch=files.launch,
        secrets=secrets_file(secrets),
        own_ids=payload.launch.own_ids,
        command=files.command,
    )
