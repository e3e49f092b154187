"""Which Unix user an account's jobs run as: one of the pool, the owner's own, or the site's control account.

One Unix user serves one project, also where several sites reach the same host.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.account_jobs import job_source
from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import Account, Lease, Membership, RestoreCheck, SyncTask, User
from accounts.permissions import require_admin
from accounts.provisioning.cluster_checks import require_known_to_cluster
from accounts.provisioning.sync_queue import queue_command, queue_limits, queue_sharing
from core.errors import Conflict, Problem, Refusal
from core.tasks import enqueue
from core.validation import StrictModel
from sites.models import Site
from sites.registry import UnixName
from sites.same_host import lock_unix_users, sites_on_same_host


class OwnUnixUser(StrictModel):
    unix_user: UnixName


def assign_unix_user(account: Account, among: Collection[str] | None = None) -> bool:
    """Give the account a Unix user, and return False if none is free. `among` narrows the pool."""
    with transaction.atomic():
        lock_unix_users()
        site = account.site = Site.objects.get(pk=account.site_id)
        account.refresh_from_db(fields=["unix_user", "is_personal"])
        if account.is_personal or account.unix_user in (site.pool or [site.user]):
            return True
        if account.unix_user:  # the site no longer lists it, perhaps because it was mistyped
            _give_up_unix_user(account)
            account.unix_user = ""
            account.save(update_fields=["unix_user"])
        if site.pool:
            free = [user for user in free_service_accounts(site) if among is None or user in among]
        else:
            free = [site.user] if _is_control_account_free(site) else []
        if not free:
            return False
        account.unix_user = free[0]
        account.save(update_fields=["unix_user"])
        if site.pool:
            _lease(account)
    return True


def _lease(account: Account) -> None:
    lease = Lease(site=account.site, unix_user=account.unix_user, account=account)
    # Limits that could not be restored are now this lease's to restore, or it would take them for the site's.
    unrestored = Lease.objects.filter(site__in=_host_sites(account.site), unix_user=account.unix_user)
    if earlier := unrestored.exclude(limit_overrides={}).order_by("pk").last():
        lease.limit_overrides = earlier.limit_overrides
        unrestored.update(limit_overrides={})
    lease.save()
    record_event(EventKind.ACCOUNT_LEASED, subject=account, owner_id=account.owner_id, unix_user=account.unix_user)
    if not account.sync_tasks.filter(occasion=SyncTask.Occasion.APPROVED).exists():
        queue_command(account, SyncTask.Occasion.APPROVED)  # it has not been told of this Unix user


def _host_sites(site: Site) -> list[Site]:
    return [site, *sites_on_same_host(site)]


def free_service_accounts(site: Site) -> list[str]:
    sites = _host_sites(site)
    accounts = Account.objects.filter(site__in=sites)
    leases = Lease.objects.filter(site__in=sites)
    taken = {each.user for each in sites}
    for rows in (
        leases.filter(released_at=None),
        leases.filter(account__sync_tasks__occasion=SyncTask.Occasion.LIMITS).exclude(limit_overrides={}),
        accounts.filter(Q(leases=None) | Q(is_personal=True)),  # used without a lease, it holds files too
        RestoreCheck.objects.filter(site__in=sites, is_taken=True),
    ):
        taken.update(rows.values_list("unix_user", flat=True))
    # The next project must not inherit a way into a course's folder.
    courses = accounts.filter(is_teachers=True).exclude(common_readers=[])
    for readers in courses.values_list("common_readers", flat=True):
        taken.update(readers)
    return [user for user in site.pool if user not in taken]


def _is_control_account_free(site: Site) -> bool:
    sites = _host_sites(site)
    if any(site.user in each.pool for each in sites) or _open_leases(sites, site.user).exists():
        return False
    holders = _accounts_running_as(sites, site.user)
    if site.shared_user:
        holders = holders.exclude(site=site).exclude(site__shared_user=True, is_personal=False)
    return not holders.exists()


def _open_leases(sites: list[Site], unix_user: str) -> QuerySet[Lease]:
    return Lease.objects.filter(site__in=sites, unix_user=unix_user, released_at=None)


def _accounts_running_as(sites: list[Site], *unix_users: str) -> QuerySet[Account]:
    """Return the accounts that run as these Unix users. A closed account counts until its last job has ended."""
    accounts = Account.objects.filter(site__in=sites, unix_user__in=unix_users)
    closed = Q(state=Account.State.CLOSED)
    still_running = job_source().with_unfinished_jobs(accounts.filter(closed))
    return accounts.filter(~closed | Q(pk__in=still_running.values("pk")))


def release(*, lease: Lease, admin: User) -> None:
    """Return a service account to the pool, on the administrator's word that its files are gone."""
    require_admin(admin, lease.site_id)
    account = lease.account
    if account.unix_user == lease.unix_user:
        if account.state != Account.State.CLOSED:
            raise Conflict(Problem(AccountCode.WRONG_STATE, f"The account is {account.state}.", "Close it first."))
        unfinished = account.sync_tasks.exclude(occasion=SyncTask.Occasion.LIMITS)
        busy = job_source().with_unfinished_jobs(Account.objects.filter(pk=account.pk))
        if busy.exists() or unfinished.exists():
            detail = "The account has unfinished jobs, or the cluster has not yet followed its closing."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Cancel the jobs, and wait until they have ended."))
    with transaction.atomic():
        lock_unix_users()
        if not Lease.objects.filter(pk=lease.pk, released_at=None).update(released_at=timezone.now()):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "It is back in the pool already.", "No action is needed."))
        record_event(
            EventKind.ACCOUNT_RELEASED,
            subject=account,
            owner_id=account.owner_id,
            actor=admin,
            unix_user=lease.unix_user,
        )
        queue_limits(account)
        lease.site.account_set.filter(state=Account.State.PROVISIONING).update(due_at=timezone.now())
        enqueue("provision", lease.site_id)


def use_personal_unix_user(*, account: Account, unix_user: str, admin: User | None) -> None:
    """Run the account's jobs as its owner's own Unix account. An admin of None is the site's command."""
    if admin:
        require_admin(admin, account.site_id)
        require_known_to_cluster(account.site, unix_user=unix_user)
    with transaction.atomic():
        require_own_unix_user(account.site, unix_user, account.owner, account)
        account.refresh_from_db(from_queryset=Account.objects.select_for_update(no_key=True))
        if account.state not in (Account.State.PROVISIONING, Account.State.ACTIVE):
            raise Conflict(Problem(AccountCode.WRONG_STATE, f"The account is {account.state}.", "No action is needed."))
        if account.folder and (account.is_teachers or job_source().has_jobs(account)):
            detail = f"The account's results lie with {account.unix_user}, and could no longer be read."
            raise Conflict(Problem(AccountCode.WRONG_STATE, detail, "Approve a new request with the Unix account."))
        _give_up_unix_user(account)
        anew = {"state": Account.State.PROVISIONING, "folder": "", "detail": Account.BEING_MADE}
        Account.objects.filter(pk=account.pk).update(
            unix_user=unix_user, is_personal=True, due_at=timezone.now(), **anew
        )
        account.refresh_from_db()
        record_event(
            EventKind.ACCOUNT_USES_PERSONAL_USER,
            subject=account,
            owner_id=account.owner_id,
            actor=admin,
            unix_user=unix_user,
        )
        enqueue("provision", account.site_id)


def require_own_unix_user(site: Site, unix_user: str, owner: User, account: Account | None = None) -> None:
    """Refuse a Unix user that is not the owner's alone. Call this in the transaction that gives it to the account."""
    lock_unix_users()
    has_members = bool(account and account.memberships.exists())
    claim = Holder(account.pk if account else None, owner.email, site.name, has_members)
    if problem := Holders(Site.objects.get(pk=site.pk), [unix_user]).why_taken(unix_user, claim):
        raise Refusal(problem)


@dataclass(frozen=True)
class Holder:
    """An account that runs as a Unix user, or is to."""

    account_id: UUID | None
    owner: str
    site: str
    has_members: bool


class Holders:
    """Which accounts run as some Unix users on a site's host. It takes a fixed number of queries."""

    def __init__(self, site: Site, unix_users: Collection[str]) -> None:
        sites = _host_sites(site)
        leased = Lease.objects.filter(site__in=sites, released_at=None).values_list("unix_user", flat=True)
        self._site = site
        self._service_accounts = {*leased, *(user for each in sites for user in (each.user, *each.pool))}
        self._holders: defaultdict[str, list[Holder]] = defaultdict(list)
        accounts = _accounts_running_as(sites, *unix_users)
        accounts = accounts.annotate(has_members=Exists(Membership.objects.filter(account=OuterRef("pk"))))
        for row in accounts.values_list("unix_user", "pk", "owner__email", "site__name", "has_members"):
            self.add(row[0], Holder(*row[1:]))

    def add(self, unix_user: str, holder: Holder) -> None:
        self._holders[unix_user].append(holder)

    def why_taken(self, unix_user: str, claim: Holder) -> Problem | None:
        others = [each for each in self._holders[unix_user] if each.account_id != claim.account_id]
        if unix_user in self._service_accounts or any(each.owner != claim.owner for each in others):
            detail = f"{unix_user} is a service account, or someone else's."
            fix = "Give the owner's own Unix account."
        elif elsewhere := next((each.site for each in others if each.site != self._site.name), None):
            detail = f"{unix_user} serves a project of the site {elsewhere}, on the same host."
            fix = "Close that account first, or give this one a service account."
        elif not self._site.shared_user and any(claim.has_members or each.has_members for each in others):
            detail = f"{unix_user} serves another project of the owner, and the members of one could read the other."
            fix = "Give this account a service account."
        else:
            return None
        return Problem(AccountCode.UNIX_USER_TAKEN, detail, fix, "unix_user")


def require_room_for_members(account: Account) -> None:
    """Refuse members where the owner's own Unix user serves another project too. Call this in their transaction."""
    lock_unix_users()
    account.refresh_from_db(fields=["unix_user", "is_personal"])
    if not account.is_personal or account.site.shared_user:
        return
    if _accounts_running_as(_host_sites(account.site), account.unix_user).exclude(pk=account.pk).exists():
        detail = f"{account.unix_user} also serves another project, which a member could read."
        raise Conflict(Problem(AccountCode.UNIX_USER_TAKEN, detail, "Ask for a separate account for the joint work."))


def _give_up_unix_user(account: Account) -> None:
    """Release the account's Unix user. A lease with a workspace stays, until an administrator has cleared it."""
    account.leases.filter(released_at=None, folder="").update(released_at=timezone.now())
    queue_limits(account)
    queue_sharing(account)
