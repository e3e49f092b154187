"""Storing what the cluster has yet to hear of an account. `accounts.upkeep` carries it out."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import Account, Errand, Lease, awaits_recheck
from accounts.nudges import nudge

Occasion = Errand.Occasion

BETWEEN_LIMIT_CHECKS = timedelta(days=1)


def queue_errand(account: Account, occasion: Errand.Occasion) -> None:
    """Have the cluster follow a change of the account. Call this inside the transaction that makes the change."""
    queue_command(account, occasion)
    queue_limits(account)
    if account.is_teachers or occasion == Occasion.CLOSED:
        queue_sharing(account)
    nudge("provision", account.site_id)


def queue_command(account: Account, occasion: Errand.Occasion) -> None:
    """Have the site's command run, if it has one."""
    if account.site.profile.accounts.command:
        Errand.objects.create(account=account, occasion=occasion)


def queue_limits(account: Account) -> None:
    """Have the scheduler's limits brought up to date for the account's leases."""
    has_leases = account.leases.update(limits_due_at=timezone.now() + BETWEEN_LIMIT_CHECKS)
    if has_leases and account.site.profile.scheduler == "slurm":
        Errand.objects.create(account=account, occasion=Occasion.LIMITS)


def queue_sharing(account: Account) -> None:
    """Have the folder of the account's course opened to its present students, if there is a course."""
    if teacher_id := account.pk if account.is_teachers else account.course_id:
        Errand.objects.create(account_id=teacher_id, occasion=Occasion.SHARING)


def queue_limit_checks() -> None:
    """Compare each lease's limits with the site's once a day, since the site may have changed its own."""
    due = Lease.objects.filter(released_at=None, limits_due_at__lte=timezone.now())
    for lease in due.select_related("account__site"):
        with transaction.atomic():
            queue_limits(lease.account)


def due_errands() -> QuerySet[Errand]:
    """Return the errands to run now. An account's errands of one kind go in order, and hold up no other kind."""
    for_command = Q(occasion__in=Errand.FOR_COMMAND)
    earlier = Errand.objects.filter(account=OuterRef("account"), pk__lt=OuterRef("pk"))
    is_behind = Exists(earlier.filter(occasion=OuterRef("occasion"))) | for_command & Exists(
        earlier.filter(for_command)
    )
    # With a pool, the command needs the service account's name. Without one, it may have to name a Unix user itself.
    awaits_pool = Q(account__state=Account.State.PROVISIONING, account__unix_user="") & ~Q(account__site__pool=[])
    due = Errand.objects.filter(~is_behind, ~awaits_recheck("account__"), due_at__lte=timezone.now())
    return due.exclude(for_command & awaits_pool).order_by("pk")
