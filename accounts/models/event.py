from typing import Any, NoReturn

from django.db import IntegrityError, models
from django.utils import timezone

from accounts.models.account import Account
from accounts.models.user import User
from sites.models import Site

# The events that nearly every job has are found soon enough without an index, which would slow each state change.
UNCOMMON = ~models.Q(kind__in=["job.accepted", "job.submitting", "job.queued", "job.running", "job.completed"])


def _refuse(*_args: Any, **_kwargs: Any) -> NoReturn:
    raise IntegrityError("The event log is only ever added to.")


class EventQuerySet(models.QuerySet["Event"]):
    update = delete = _refuse

    def give_numbers(self, shift: int) -> None:
        models.QuerySet.update(self.filter(number=None), number=models.F("pk") + shift)

    def prune(self) -> None:
        """Delete these events. Only `accounts.events.retention` may call this."""
        models.QuerySet.delete(self)

    def redact(self, data: dict[str, Any]) -> None:
        """Replace the events' data, to erase a person. What happened, when and to what stays."""
        super().update(data=data)


class Event(models.Model):
    """Something that happened, written in the transaction that made it happen."""

    number = models.BigIntegerField(null=True, unique=True, help_text="Its id in the API, given after the commit.")
    kind = models.CharField(max_length=50)
    subject = models.CharField(max_length=50, db_index=True, help_text="The id of what it happened to.")
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    account = models.ForeignKey(Account, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    owner = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", help_text="Whom it concerns.", db_index=False
    )
    actor = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    objects = EventQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["owner", "number"]),
            models.Index(
                fields=["kind", "number"],
                opclasses=["varchar_pattern_ops", "int8_ops"],
                condition=UNCOMMON,
                name="uncommon_events",
            ),
        ]

    def __str__(self) -> str:
        return self.kind

    def save(self, **options: Any) -> None:
        options["force_insert"] = True
        super().save(**options)

    delete = _refuse


class EventCounter(models.Model):
    """One row: the last number that an event was given."""

    last = models.BigIntegerField(default=0)
    pruned = models.BigIntegerField(default=0, help_text="The number up to which old events were pruned.")

    def __str__(self) -> str:
        return str(self.last)


class EventGap(models.Model):
    """The last event of a person and an account that was pruned. It is visible to whoever could see that event."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    account = models.ForeignKey(Account, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    last = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.last)


class Mail(models.Model):
    """A message in the outbox. The row goes when the mail server has taken it."""

    to = models.EmailField()
    subject = models.CharField(max_length=300)
    body = models.TextField()
    awaits_log_of = models.UUIDField(null=True, blank=True, help_text="A job, whose last lines are yet to be added.")
    expires_at = models.DateTimeField(
        null=True, blank=True, help_text="Of urgent mail, which does not wait behind the rest and is useless later."
    )
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the latest try failed.")
    due_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.subject
