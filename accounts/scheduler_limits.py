"""Mirroring a grant into Slurm's limits for as long as a service account is leased.

A job can call sbatch itself, so only the scheduler's own limits bind a determined user.
"""

from django.db import transaction
from django.db.models import Q

from accounts.letters import tell_admins
from accounts.models import Account, Lease
from sites import links
from sites.models import Site
from sites.schedulers.interface import Unreadable, words_of
from sites.schedulers.slurm_limits import (
    Limits,
    Overrides,
    accounting_command,
    is_denied,
    limits_of,
    plan_limits,
    read_accounting,
)

MIRRORED = "The grant is mirrored into Slurm's limits."
NOT_MIRRORED = "The grant is not mirrored into Slurm's limits:"
BLOCKED = "MaxSubmitJobs=0"


def mirror_limits(site: Site, account: Account) -> str | None:
    """Bring the limits of the account's service accounts up to date. Return an obstacle if it must be tried again."""
    # Until the workspace is made, the Unix user may not exist, or may turn out to be another project's.
    in_force = Q(released_at=None) & ~Q(folder="")
    to_restore = Q(released_at__isnull=False) & ~Q(limit_overrides={})
    for lease in account.leases.filter(in_force | to_restore).order_by("pk"):
        is_open = account.standing in (Account.State.PROVISIONING, Account.State.ACTIVE)
        is_open &= lease.unix_user == account.unix_user
        wanted = {} if lease.released_at else limits_of(account.grant, site.profile, is_open=is_open)
        try:
            outcome = _apply(site, lease, wanted)
        except Unreadable as error:
            Account.objects.filter(pk=account.pk).update(scheduler_limits=f"{error} It is tried again.")
            return str(error)
        _report(account, lease, outcome, is_open=is_open)
    return None


def _apply(site: Site, lease: Lease, wanted: Limits) -> str:
    user = lease.unix_user
    accounting = read_accounting(links.run(site, site.user, {"limits": accounting_command(user)})["limits"])
    if not accounting.associations:
        return f"{NOT_MIRRORED} {site.user} finds no association of {user} in Slurm's accounting."
    plan = plan_limits(user, accounting, wanted, lease.limit_overrides)
    if plan.commands:
        _remember(lease, plan.meanwhile)  # first, since a write may arrive although its answer does not
        answer = links.run(site, site.user, {"limits": plan.command})["limits"]
        if answer.status != 0 and is_denied(answer) and not plan.is_overridden:
            return f"{NOT_MIRRORED} {site.user} is not an operator in sacctmgr."
        if answer.status != 0:
            raise Unreadable(f"Slurm's limits cannot be set: {words_of(answer)}")
    _remember(lease, plan.afterwards)
    if lease.released_at:
        return f"The site's own limits of {user} are restored."
    sentences = [MIRRORED]
    if not accounting.counts_gpus:
        sentences.append("GPUs are left out, since AccountingStorageTRES lacks gres/gpu.")
    if plan.lower_limits:
        sentences.append(f"The site's own are lower, and stay: {', '.join(sorted(plan.lower_limits))}.")
    return " ".join(sentences)


def _remember(lease: Lease, overrides: Overrides) -> None:
    Lease.objects.filter(pk=lease.pk).update(limit_overrides=overrides)


def _report(account: Account, lease: Lease, outcome: str, *, is_open: bool) -> None:
    with transaction.atomic():
        Account.objects.filter(pk=account.pk).update(scheduler_limits=outcome)
        # It may also be the gateway's own block, which a restored backup does not know of.
        if is_open and BLOCKED in outcome and BLOCKED not in account.scheduler_limits:
            text = (
                f"{lease.unix_user} has {BLOCKED} in Slurm, so the account of {account.owner} can run no job. The "
                "gateway has no record of setting it, and leaves it. If the site did not mean it, run "
                f"`sacctmgr modify user {lease.unix_user} set MaxSubmitJobs=-1`."
            )
            path = f"accounts/account/{account.pk}/change/"
            tell_admins(account.site_id, f"Slurm blocks a service account on {account.site}", text, path)
