"""Storing what the cluster has yet to hear of an account. `accounts.provisioning.cluster_sync` carries it out."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import Account, Lease, SyncTask, awaits_restore_check
from core.prepared_queries import current_time
from core.tasks import enqueue

Occasion = SyncTask.Occasion

BETWEEN_LIMIT_CHECKS = timedelta(days=1)


def queue_sync(account: Account, occasion: SyncTask.Occasion) -> None:
    """Queue the tasks that tell the cluster of an account's change. Call this in the transaction of that change."""
    queue_command(account, occasion)
    queue_limits(account)
    if account.is_teachers or occasion == Occasion.CLOSED:
        queue_sharing(account)
    enqueue("provision", account.site_id)


def queue_command(account: Account, occasion: SyncTask.Occasion) -> None:
    """Queue a run of the site's command, if it has one."""
    if account.site.profile.accounts.command:
        SyncTask.objects.create(account=account, occasion=occasion)


def queue_limits(account: Account) -> None:
    """Queue an update of the scheduler's limits for the account's leases."""
    has_leases = account.leases.update(limits_due_at=timezone.now() + BETWEEN_LIMIT_CHECKS)
    if has_leases and account.site.scheduler.has_user_limits:
        SyncTask.objects.create(account=account, occasion=Occasion.LIMITS)


def queue_sharing(account: Account) -> None:
    """Queue an update of who may read the course's folder, if the account belongs to a course."""
    if teacher_id := account.pk if account.is_teachers else account.course_id:
        SyncTask.objects.create(account_id=teacher_id, occasion=Occasion.SHARING)


def queue_limit_checks() -> None:
    """Compare each lease's limits with the site's once a day, since the site may have changed its own."""
    due = Lease.objects.filter(released_at=None, site__retired_at=None, limits_due_at__lte=timezone.now())
    for lease in due.select_related("account__site"):
        with transaction.atomic():
            queue_limits(lease.account)


def due_sync_tasks() -> QuerySet[SyncTask]:
    """Return the tasks to run now. An account's tasks of one kind go in order, and hold up no other kind."""
    for_command = Q(occasion__in=SyncTask.FOR_COMMAND)
    earlier = SyncTask.objects.filter(account=OuterRef("account"), pk__lt=OuterRef("pk"))
    is_behind = Exists(earlier.filter(occasion=OuterRef("occasion"))) | for_command & Exists(
        earlier.filter(for_command)
    )
    # With a pool, the command needs the service account's name. Without one, it may have to name a Unix user itself.
    awaits_pool = Q(account__state=Account.State.PROVISIONING, account__unix_user="") & ~Q(account__site__pool=[])
    due = SyncTask.objects.filter(~is_behind, ~awaits_restore_check("account__"), due_at__lte=current_time())
    return due.exclude(for_command & awaits_pool).order_by("pk")
