"""The event log."""

from collections.abc import Iterable
from typing import Any

from django.db import models

from accounts.events.kinds import EventKind
from accounts.models import Account, Event, User


def record_event(
    kind: EventKind, *, subject: models.Model, owner_id: int, actor: User | None = None, **data: object
) -> None:
    """Call this inside the transaction that makes the change."""
    new_event(kind, subject, owner_id, actor, **data).save()


def record_events(kind: EventKind, subjects: Iterable[Any], actor: User | None = None, **data: object) -> None:
    """Record one event for each subject. Subjects need an `owner_id`."""
    Event.objects.bulk_create(new_event(kind, subject, subject.owner_id, actor, **data) for subject in subjects)


def new_event(kind: EventKind, subject: models.Model, owner_id: int, actor: User | None, **data: object) -> Event:
    account_id = subject.pk if isinstance(subject, Account) else getattr(subject, "account_id", None)
    where = {"site_id": getattr(subject, "site_id", None), "account_id": account_id}
    return Event(kind=kind.value, subject=str(subject.pk), owner_id=owner_id, actor=actor, data=data, **where)
