import uuid

from django.db import models
from django.utils import timezone

from accounts.models.event import Event
from accounts.models.user import User


class Webhook(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    kinds = models.JSONField(default=list)
    secret = models.TextField(help_text="Encrypted.")
    admin = models.BooleanField(default=False, help_text="It gets the events of the sites that its owner administers.")
    created_at = models.DateTimeField(default=timezone.now)
    is_gone = models.BooleanField(default=False, help_text="The receiver has answered 410, and gets nothing more.")
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    due_at = models.DateTimeField(default=timezone.now, help_text="When it may next be called.")

    def __str__(self) -> str:
        return str(self.pk)


class Delivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.ForeignKey(Event, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    status = models.PositiveIntegerField(null=True, blank=True)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    tried_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(default=timezone.now, null=True, blank=True, db_index=True)

    def __str__(self) -> str:
        return str(self.pk)
