"""What an account holds on its cluster, and what is still to be done there."""

from django.db import models
from django.utils import timezone

from accounts.models.account import Account
from sites.models import Site


class Lease(models.Model):
    """Who had a pooled service account, and when. Rows are kept for good."""

    site = models.ForeignKey(Site, models.PROTECT, related_name="leases")
    unix_user = models.CharField("service account", max_length=64)
    account = models.ForeignKey(Account, models.PROTECT, related_name="leases")
    folder = models.TextField(blank=True)
    created_at = models.DateTimeField("from", default=timezone.now)
    released_at = models.DateTimeField("until", null=True, blank=True)
    limit_overrides = models.JSONField(default=dict, help_text="The site's limits in Slurm that the gateway replaced.")
    limits_due_at = models.DateTimeField(default=timezone.now, help_text="When they are next compared with Slurm's.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["site", "unix_user"], condition=models.Q(released_at=None), name="one_lease_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return self.unix_user


class SyncTask(models.Model):
    """A change of an account that the cluster has yet to follow."""

    class Occasion(models.TextChoices):
        APPROVED = "approved"
        CHANGED = "changed"
        EXPIRED = "expired"
        CLOSED = "closed"
        LIMITS = "limits", "Scheduler's limits"
        SHARING = "sharing", "Course's folder"

    FOR_COMMAND = (Occasion.APPROVED, Occasion.CHANGED, Occasion.EXPIRED, Occasion.CLOSED)

    account = models.ForeignKey(Account, models.CASCADE, related_name="sync_tasks")
    occasion = models.CharField(max_length=10, choices=Occasion)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.occasion
