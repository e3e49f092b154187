"""Claiming due jobs and sending them, in one round trip for each service account.

The lease only saves work. What keeps a job from running twice is on the cluster: see `sites/folder/`.
"""

from collections.abc import Collection, Iterable
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from itertools import chain
from statistics import mode
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from accounts.models import awaits_recheck
from jobs.admission import AT_ONCE, admitted, waits_for_maintenance
from jobs.models import Job, Payload
from jobs.parcel import parcel_of
from jobs.parking import move_lines_up, still
from jobs.queue_limits import note_whether_queue_is_full, refuse_oversized_arrays
from jobs.receipts import WAITS_FOR_CLUSTER, give_back, note_unreachable, retry_later, settle
from jobs.recovery import recover
from jobs.secrets import due_wipes, note_secrets_sent, unseal, wipe_secrets
from jobs.side_by_side import side_by_side
from jobs.states import Reason, Report, State
from jobs.transitions import move_waiting
from sites import links
from sites.folder.attempts import batch_prelude, mark_ahead, read_attempt, submit_step, withdraw_step
from sites.folder.launch import secrets_file
from sites.models import Site
from sites.remote.connection import DEADLINE_SECONDS, Run
from sites.remote.errors import NotSent, SshError
from sites.schedulers.interface import Order

LEASE = timedelta(seconds=DEADLINE_SECONDS + 2)
BATCH_CHARACTERS = 4 << 20
LANES = 3  # most of a submit command's time is its own start

_backlogged: dict[tuple[int, str], set[UUID]] = {}


def due_jobs() -> QuerySet[Job]:
    unsent = Job.objects.filter(state__in=[State.ACCEPTED, State.SUBMITTING], site__in=Site.objects.values("pk"))
    due = unsent.filter(parked_for="", due_at__lte=timezone.now())  # with the sites named, all of this is one index
    return due.exclude(awaits_recheck("account__"))


def logins_with_work(**only: int) -> list[tuple[int, str]]:
    """The sites and service accounts for which `dispatch` has something to do."""
    jobs, wipes = (due.filter(**only).values_list("site", "account__unix_user") for due in (due_jobs(), due_wipes()))
    return list(jobs.union(wipes))


def dispatch(site: Site, user: str) -> None:
    """Send what is due for one service account.

    An account that fills a batch is left to lanes of their own, so that others' jobs need not wait for it.
    """
    backlogged = _backlogged.setdefault((site.pk, user), set())
    while len(batch := _send_batch(site, user, ~Q(account__in=list(backlogged)))) == AT_ONCE:
        backlogged.add(mode(job.account_id for job in batch))
        drain = partial(_drain, site, user, backlogged)
        side_by_side({(site.pk, user, lane): drain for lane in range(LANES)}, seconds=0)
    wipe_secrets(site, user)


def _drain(site: Site, user: str, backlogged: set[UUID]) -> None:
    try:
        while len(_send_batch(site, user, Q(account__in=list(backlogged)))) == AT_ONCE:
            pass
    finally:
        backlogged.clear()  # what is left, the next sweep finds


def _send_batch(site: Site, user: str, chosen: Q) -> list[Job]:
    with_work = due_jobs().filter(chosen, site=site, account__unix_user=user)
    if not (found := list(with_work.values_list("account", "state", "reason").distinct())):
        return []
    account_ids, states, reasons = map(set, zip(*found, strict=True))
    jobs = _claim_and_send(site, user, account_ids, states, start_shell="" in reasons)
    move_lines_up(account_ids)
    return jobs


def _claim_and_send(site: Site, user: str, account_ids: set[UUID], states: set[str], *, start_shell: bool) -> list[Job]:
    due = Job.objects.filter(account__in=account_ids, parked_for="", due_at__lte=timezone.now())
    if waits_for_maintenance(site, due):
        states.discard(State.ACCEPTED)  # the others may be on the cluster already
    if not states:
        return []
    if not user:  # the accounts have no service account yet, so this only tells the jobs why they wait
        claim(site, due, account_ids, states)
        return []
    with ExitStack() as stack:
        try:
            # Connecting first leaves the jobs `accepted` while the site is down, where a cancel needs no cluster.
            run = stack.enter_context(links.opened(site, user, start_shell=start_shell))
        except SshError as error:
            note_unreachable(due.filter(state__in=states), error)
            return []
        jobs, fresh = claim(site, due, account_ids, states)
        if jobs:
            _send(site, user, run, jobs, fresh)
    return jobs


def claim(
    site: Site, due: QuerySet[Job], account_ids: Collection[UUID], states: Collection[str]
) -> tuple[list[Job], set[Job]]:
    """Return a batch of those accounts' jobs in those states, and the ones that no dispatcher has had before."""
    with transaction.atomic():
        # One claim at a time, so that limits hold.
        Site.objects.select_for_update(no_key=True).values("pk").get(pk=site.pk)
        lines: list[Iterable[Job]] = []
        if State.SUBMITTING in states:
            again = due.filter(state=State.SUBMITTING).exclude(awaits_recheck("account__"))
            lines.append(again.select_related("account").order_by("created_at")[:AT_ONCE])
        if State.ACCEPTED in states:
            lines.append(admitted(site, due.filter(state=State.ACCEPTED), account_ids))
        jobs, until = list(_batch(chain(*lines))), timezone.now() + LEASE
        if resumed := {job for job in jobs if job.state == State.SUBMITTING}:
            Job.objects.filter(pk__in=[job.pk for job in resumed]).update(due_at=until)
        for job in resumed:
            job.due_at = until
        handed = Report(State.SUBMITTING, "It is being handed to the scheduler.")
        new = still([job.pk for job in jobs], State.ACCEPTED)
        fresh = {job: job for job in move_waiting(new, handed, due_at=until)}  # less those cancelled meanwhile
    for job in jobs:
        fresh.get(job, job).account = job.account
    return [fresh.get(job, job) for job in jobs if job in fresh or job in resumed], set(fresh)


def _batch(jobs: Iterable[Job]) -> Iterable[Job]:
    size = 0
    for count, job in enumerate(jobs, 1):
        yield job
        size += job.size
        if count == AT_ONCE or size > BATCH_CHARACTERS:
            return


def _send(site: Site, user: str, run: Run, jobs: list[Job], fresh: set[Job]) -> None:
    rows = Payload.objects.annotate(sender=F("job__owner__email")).defer("request")
    payloads = rows.in_bulk([job.pk for job in jobs])
    jobs = sorted(jobs, key=lambda job: job.order != Order.CANCEL)  # so that no slow submit holds up a withdrawal
    steps = {job.scheduler_name: _step(site, job, payloads[job.pk], payloads[job.pk].sender) for job in jobs}
    note_secrets_sent([job for job in jobs if payloads[job.pk].secrets])
    marks = {job.folder: job.attempt for job in jobs}
    try:
        answers = run(steps, f"{batch_prelude(site.scheduler, marks)}\n{mark_ahead(marks)}")
    except SshError as error:
        for job in jobs:
            if isinstance(error, NotSent) and job in fresh:
                give_back(job, Reason.SITE_UNREACHABLE, WAITS_FOR_CLUSTER.format(error))
            else:
                retry_later(job, Reason.OUTCOME_UNKNOWN, f"Whether the scheduler got it is not known yet. {error}")
        return
    attempts = {job: read_attempt(site.scheduler, answers[job.scheduler_name]) for job in jobs}
    attempts = refuse_oversized_arrays(site, user, attempts)
    note_whether_queue_is_full(site, attempts.values())
    if unclear := settle(attempts, fresh):
        recover(site, user, unclear)


def _step(site: Site, job: Job, payload: Payload, sender: str) -> str:
    secrets = unseal(payload.secrets)
    # Without its secrets it must not run. An earlier attempt may have brought them, and withdrawing finds that out.
    # It also finds out whether a terminal has submitted an interactive job.
    if job.order == Order.CANCEL or job.interactive or len(secrets) < len(payload.secrets):
        return withdraw_step(job.folder, job.attempt)
    parcel = parcel_of(site, job, payload, sender)
    return submit_step(
        job.folder,
        job.attempt,
        script=parcel.script,
        launch=parcel.launch,
        secrets=secrets_file(secrets),
        own_ids=payload.launch.own_ids,
        command=parcel.command,
    )
