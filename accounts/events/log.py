"""The event log."""

from collections.abc import Iterable
from typing import Any

from django.db import models

from accounts.events.kinds import EventKind
from accounts.models import Account, Event, User
from sites.models import Site


def record_event(
    kind: EventKind, *, subject: models.Model, owner_id: int | None, actor: User | None = None, **data: object
) -> None:
    """Call this inside the transaction that makes the change."""
    new_event(kind, subject, owner_id, actor, **data).save()


def record_events(kind: EventKind, subjects: Iterable[Any], actor: User | None = None, **data: object) -> None:
    """Record one event for each subject. Subjects need an `owner_id`."""
    Event.objects.bulk_create(new_event(kind, subject, subject.owner_id, actor, **data) for subject in subjects)


def new_event(
    kind: EventKind, subject: models.Model, owner_id: int | None, actor: User | None, **data: object
) -> Event:
    account_id = subject.pk if isinstance(subject, Account) else getattr(subject, "account_id", None)
    where = {"site_id": getattr(subject, "site_id", None), "account_id": account_id}
    if isinstance(subject, Site):
        where["site_id"] = subject.pk
    return Event(kind=kind.value, subject=subject_of(subject), owner_id=owner_id, actor=actor, data=data, **where)


def subject_of(row: models.Model) -> str:
    """Return a row's id in the log. A site's bare number would be a user's, too."""
    return f"site-{row.pk}" if isinstance(row, Site) else str(row.pk)
