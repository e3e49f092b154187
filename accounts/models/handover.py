import uuid

from django.db import models
from django.utils import timezone

from accounts.models.account import Account
from accounts.models.user import User


class Handover(models.Model):
    """That someone is asked to become the tutor or the owner of some accounts."""

    class Role(models.TextChoices):
        TUTOR = "tutor"
        OWNER = "owner"

    class State(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    role = models.CharField(max_length=10, choices=Role)
    successor = models.ForeignKey(User, models.CASCADE, related_name="handovers")
    accounts = models.ManyToManyField(Account, related_name="handovers")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.successor} as {self.role}"

    @property
    def account_ids(self) -> list[uuid.UUID]:
        return [account.pk for account in self.accounts.all()]
