"""Which accepted jobs may go to the cluster now.

It runs twice a second, so jobs that go on waiting are never loaded, and most are parked: see `jobs.dispatch.parking`.
"""

import math
from collections.abc import Iterator
from itertools import chain, zip_longest
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum

from accounts.models import Account, awaits_restore_check
from core.database import PAGE_SIZE
from core.prepared_queries import current_time, fetch
from jobs.dispatch.dependencies import AWAITS_OTHERS, BROKEN
from jobs.dispatch.parking import MOST_AT_ONCE, oldest_ids, park, set_reason
from jobs.models import Dependency, Job
from jobs.states import IN_GATEWAY, OPEN, UNDER_WAY, Reason, State, Status
from jobs.transitions import transition_waiting
from sites.models import Maintenance, Site
from sites.specs.wording import amount

BATCH_SIZE = 50  # a batch is what a newly sent job may have to wait for

_NEEDS = Dependency.objects.filter(job=OuterRef("pk"))
_IS_FREE = ~Exists(_NEEDS.filter(Q(on__state__in=OPEN) | BROKEN))
# As Slurm's --dependency=singleton. A singleton that was stored later can have been quicker to leave the gateway.
_SAME_NAME = Job.objects.filter(account=OuterRef("account"), name=OuterRef("name"))
_EARLIER = Q(created_at__lt=OuterRef("created_at"))
_AHEAD_ON_CLUSTER = _SAME_NAME.filter(_EARLIER | Q(state=State.RUNNING) | Q(singleton=True), state__in=UNDER_WAY)
_AHEAD_IN_GATEWAY = _SAME_NAME.filter(_EARLIER, state__in=IN_GATEWAY)
_AWAITS_SAME_NAME = Q(singleton=True) & (Exists(_AHEAD_ON_CLUSTER) | Exists(_AHEAD_IN_GATEWAY))

WAIT_DETAILS = {
    Reason.ACCOUNT_SUSPENDED: "It waits because the account is suspended.",
    Reason.ACCOUNT_PROVISIONING: "It waits for its account.",
    Reason.MAINTENANCE: "It waits for the end of the site's maintenance.",
    Reason.DEPENDENCY: "It waits for the jobs that it depends on, or comes after.",
    Reason.SINGLETON: "It waits for the end of the account's other jobs of this name.",
    Reason.JOB_LIMIT: "It waits its turn: the account runs as many jobs as it may.",
    Reason.GPU_LIMIT: "It waits its turn: the account uses as many GPUs as it may.",
}


def due_in(account_ids: list[UUID], *states: State) -> QuerySet[Job]:
    """Return those of the accounts' jobs in these states that a dispatcher may take now."""
    return Job.objects.filter(account__in=account_ids, state__in=states, parked_for="", due_at__lte=current_time())


def hold_for_maintenance(site: Site, account_ids: list[UUID]) -> bool:
    """Return True if the site is in maintenance, and set that reason on the accounts' accepted jobs."""
    for window in fetch(_latest_begun_window, site):
        _set_reason(due_in(account_ids, State.ACCEPTED), Reason.MAINTENANCE, f"That is announced {window.span}.")
        return True
    return False


def _latest_begun_window(site: Site) -> QuerySet[Maintenance]:
    return Maintenance.objects.begun().filter(site=site).order_by("-ends_at")[:1]


def admit(site: Site, account_ids: list[UUID]) -> Iterator[Job]:
    """Yield the jobs that may go, by turns of accounts, and tell the rest why not. Call it under the site's lock."""
    lines = [_admit_for_account(site, account) for account in fetch(_admissible_accounts, account_ids)]
    return filter(None, chain.from_iterable(zip_longest(*lines)))


def _admissible_accounts(account_ids: list[UUID]) -> QuerySet[Account]:
    return Account.objects.filter(pk__in=account_ids).exclude(awaits_restore_check())


def _accepted(account: Account) -> QuerySet[Job]:
    return due_in([account.pk], State.ACCEPTED)


def _admit_for_account(site: Site, account: Account) -> Iterator[Job]:
    account.site = site  # saves a query
    match account.standing:
        case Account.State.ACTIVE:
            if fetch(_first_that_waits_for_others, account):
                _park_dependents(_accepted(account))
            has_limits = _most_jobs(account) or account.grant.max_gpus_in_use is not None
            for job in _within_limits(account, _free(account)) if has_limits else fetch(_oldest_free, account):
                job.account = account
                yield job
        case Account.State.SUSPENDED:
            _set_reason(_accepted(account), Reason.ACCOUNT_SUSPENDED)
        case Account.State.PROVISIONING:
            _set_reason(_accepted(account), Reason.ACCOUNT_PROVISIONING, account.detail)
        case standing:
            _fail(_accepted(account), Reason.ACCOUNT_EXPIRED, f"It was not submitted: the account is {standing}.")


def _free(account: Account) -> QuerySet[Job]:
    """Return the account's due jobs that wait for no other job."""
    jobs = _accepted(account).filter(_IS_FREE).exclude(_AWAITS_SAME_NAME)
    return jobs.only("account", "state", "size", "created_at", "tasks_at_once", "gpus_at_once")


def _oldest_free(account: Account) -> QuerySet[Job]:
    return _free(account).order_by("created_at")[:BATCH_SIZE]


def _first_that_waits_for_others(account: Account) -> QuerySet[Job, tuple[UUID]]:
    return _accepted(account).filter(~_IS_FREE | _AWAITS_SAME_NAME).values_list("pk")[:1]


def _park_dependents(jobs: QuerySet[Job]) -> None:
    # They are locked first and checked again, so that an end that is stored meanwhile finds them parked.
    bound = oldest_ids(_lockable(jobs.exclude(_IS_FREE)))
    park(bound, Reason.DEPENDENCY, AWAITS_OTHERS, detail=WAIT_DETAILS[Reason.DEPENDENCY])
    # A job that came back to the gateway, as after a restore, may have missed its dependency's review.
    Dependency.objects.filter(BROKEN, job__in=bound, is_due=False).update(is_due=True)
    _park_singletons(jobs.filter(_IS_FREE, _AWAITS_SAME_NAME))


def _park_singletons(jobs: QuerySet[Job]) -> None:
    """Park all but the first job of each name."""
    names = set()
    behind = []
    for job_id, name in _lockable(jobs).order_by("created_at").values_list("pk", "name"):
        if name in names:
            behind.append(job_id)
        names.add(name)
    if names:
        _set_reason(jobs, Reason.SINGLETON)
        park(behind[:MOST_AT_ONCE], Reason.SINGLETON, detail=WAIT_DETAILS[Reason.SINGLETON])


def _lockable(jobs: QuerySet[Job]) -> QuerySet[Job]:
    return jobs.select_for_update(no_key=True, skip_locked=True, of=["self"])


def _within_limits(account: Account, jobs: QuerySet[Job]) -> Iterator[Job]:
    """Yield the jobs that fit the account's limits, oldest first.

    Only jobs without a GPU may overtake. Smaller jobs would otherwise pass a large one for ever.
    """
    grant = account.grant
    if most_jobs := _most_jobs(account):
        detail = f"The account may now run {most_jobs} jobs at once. Send the array again."
        _fail(jobs.filter(tasks_at_once__gt=most_jobs), Reason.LIMIT_LOWERED, detail)
        jobs = jobs.filter(tasks_at_once__lte=most_jobs)
    if grant.max_gpus_in_use is not None:
        detail = f"The account may now use {amount('gpus', grant.max_gpus_in_use)} at once. Send a smaller job."
        _fail(jobs.filter(gpus_at_once__gt=grant.max_gpus_in_use), Reason.LIMIT_LOWERED, detail)
        jobs = jobs.filter(gpus_at_once__lte=grant.max_gpus_in_use)
    jobs_left, gpus_left = room_of(account)

    line = list(jobs.order_by("created_at")[: int(min(BATCH_SIZE, max(0, jobs_left) + 1))])
    while line:
        job = line.pop(0)
        rest = jobs.filter(created_at__gte=job.created_at)
        if job.tasks_at_once > jobs_left:
            _set_reason(rest, Reason.JOB_LIMIT)
            return
        if job.gpus_at_once and job.gpus_at_once > gpus_left:
            _set_reason(rest.exclude(gpus_at_once=0), Reason.GPU_LIMIT)
            line = list(rest.filter(gpus_at_once=0).order_by("created_at")[:BATCH_SIZE])
            continue
        jobs_left = jobs_left - job.tasks_at_once
        gpus_left = gpus_left - job.gpus_at_once
        yield job


def _most_jobs(account: Account) -> int | None:
    return min(filter(None, [account.grant.max_running_jobs, account.site.profile.max_running_jobs]), default=None)


def room_of(account: Account) -> tuple[float, float]:
    """Return how many more jobs and GPUs the account may have under way. A job counts once it has left the gateway."""
    most_jobs = _most_jobs(account)
    most_gpus = account.grant.max_gpus_in_use
    if most_jobs is None and most_gpus is None:
        return math.inf, math.inf
    under_way = account.jobs.filter(state__in=UNDER_WAY, awaits_admission=False)
    used = under_way.aggregate(jobs=Sum("tasks_at_once", default=0), gpus=Sum("gpus_at_once", default=0))
    return (most_jobs or math.inf) - used["jobs"], (math.inf if most_gpus is None else most_gpus) - used["gpus"]


def _set_reason(jobs: QuerySet[Job], reason: Reason, more: str = "") -> None:
    set_reason(jobs, reason, f"{WAIT_DETAILS[reason]} {more}".strip())


def _fail(jobs: QuerySet[Job], reason: Reason, detail: str) -> None:
    """Fail a page of them. The next sweep does the rest."""
    transition_waiting(Job.objects.filter(pk__in=oldest_ids(jobs, PAGE_SIZE)), Status(State.FAILED, detail, reason))
