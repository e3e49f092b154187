import uuid

from django.db import models
from django.utils import timezone

from accounts.models import Account, User


class JobTemplate(models.Model):
    """A filled-in job form that an account's users can start from."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    account = models.ForeignKey(Account, models.CASCADE, related_name="job_templates")
    author = models.ForeignKey(User, models.CASCADE, related_name="job_templates")
    name = models.CharField(max_length=200)
    request = models.JSONField(help_text="A job request, without secrets.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["account", "name"], name="one_template_for_each_name")]

    def __str__(self) -> str:
        return self.name
