import uuid

from django.db import models
from django.utils import timezone

from sites.models import Site


class Backup(models.Model):
    """That a backup was made. Jobs that are older may be in it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    made_at = models.DateTimeField(default=timezone.now)
    was_restored = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.made_at:%F %T}"


class RestoreCheck(models.Model):
    """A Unix account that may have done more than a restored database knows. It is not used while this row exists."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    site = models.ForeignKey(Site, models.CASCADE)
    unix_user = models.CharField(max_length=64)
    is_taken = models.BooleanField(default=False, help_text="It holds the files of an account that is not known.")
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "unix_user"], name="one_recheck_for_each_login")]

    def __str__(self) -> str:
        return self.unix_user


def awaits_restore_check(account: str = "") -> models.Exists:
    """Build a filter for accounts whose cluster is yet to be compared with a restored backup.

    With `account="account__"` it filters rows that belong to an account.
    """
    site = models.OuterRef(f"{account}site")
    user = models.OuterRef(f"{account}unix_user")
    return models.Exists(RestoreCheck.objects.filter(site=site, unix_user=user))
