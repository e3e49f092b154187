"""Mirroring a grant into the scheduler's limits for as long as a service account is leased.

A job can call the submit command itself, so only the scheduler's own limits bind a determined user.
"""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts.mail.messages import mail_admins
from accounts.models import Account, Lease
from sites import connections
from sites.models import Site
from sites.schedulers.base import LeasedUser, LimitsOutcome
from sites.schedulers.records import UnreadableOutput


def mirror_limits(site: Site, account: Account) -> str | None:
    """Bring the limits of the account's service accounts up to date. Return an obstacle if it must be tried again."""
    # Until the workspace is made, the Unix user may not exist, or may turn out to be another project's.
    in_force = Q(released_at=None) & ~Q(folder="")
    to_restore = Q(released_at__isnull=False) & ~Q(limit_overrides={})
    is_open = account.standing in (Account.State.PROVISIONING, Account.State.ACTIVE)
    for lease in account.leases.filter(in_force | to_restore).order_by("pk"):
        user = LeasedUser(
            name=lease.unix_user,
            grant=None if lease.released_at else account.grant,
            may_submit=is_open and lease.unix_user == account.unix_user,
            overrides=lease.limit_overrides,
            save_overrides=partial(_save_overrides, lease),
        )
        try:
            outcome = site.scheduler.apply_user_limits(
                partial(connections.run, site, site.user), site.user, site.profile, user
            )
        except UnreadableOutput as error:
            Account.objects.filter(pk=account.pk).update(scheduler_limits=f"{error} It is tried again.")
            return str(error)
        _record_outcome(account, user, outcome)
    return None


def _save_overrides(lease: Lease, overrides: dict[str, Any]) -> None:
    Lease.objects.filter(pk=lease.pk).update(limit_overrides=overrides)


def _record_outcome(account: Account, user: LeasedUser, outcome: LimitsOutcome) -> None:
    with transaction.atomic():
        Account.objects.filter(pk=account.pk).update(scheduler_limits=outcome.summary)
        # It may also be the gateway's own block, which a restored backup does not know of.
        if user.may_submit and outcome.site_block and outcome.site_block not in account.scheduler_limits:
            mail_admins(account.site_id, "service_account_blocked", account=account, user=user, outcome=outcome)
