from django.db import models
from django.utils import timezone

from accounts.models import Account


class ExternalJob(models.Model):
    """A job of a pooled service account that the gateway did not send, and so did not check."""

    account = models.ForeignKey(Account, models.PROTECT)
    scheduler_job_id = models.CharField(max_length=100)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "job submitted outside the gateway"
        verbose_name_plural = "jobs submitted outside the gateway"
        constraints = [models.UniqueConstraint(fields=["account", "scheduler_job_id"], name="one_row_for_each_stray")]

    def __str__(self) -> str:
        return self.scheduler_job_id
