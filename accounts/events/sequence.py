"""Numbering events in the order in which they became visible.

On PostgreSQL a key is drawn before its transaction commits, so a reader that has seen 8 may never see a late 7.
Numbers are given afterwards, by one caller at a time, and are the ids that the API shows.
"""

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import Event, EventCounter
from accounts.webhooks.subscriptions import queue_deliveries

AT_ONCE = 5000


def unnumbered_events() -> QuerySet[Event]:
    return Event.objects.filter(number=None)


def number_events() -> None:
    """Number what is committed by now."""
    count = AT_ONCE if unnumbered_events().exists() else 0
    while count == AT_ONCE:
        with transaction.atomic():
            counter, _is_new = EventCounter.objects.select_for_update().get_or_create(pk=1)
            events = list(unnumbered_events().order_by("pk").defer("data")[:AT_ONCE])
            if count := len(events):
                shift = max(0, counter.last + 1 - events[0].pk)
                Event.objects.filter(pk__in=[event.pk for event in events]).give_numbers(shift)
                counter.last = events[-1].pk + shift
                counter.save()
                queue_deliveries(events)
