"""Pruning jobs' events. Decisions are kept for good: all other events, and what anyone but its owner did to a job."""

from datetime import timedelta
from itertools import takewhile

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.models import Event, EventCounter, EventGap, User
from accounts.permissions import filter_visible
from core.errors import Conflict, Problem

AT_ONCE = 5000

_ROUTINE = Q(kind__startswith="job.") & (Q(actor=None) | Q(actor=F("owner"), actor__is_staff=False))


def prune_events() -> None:
    """Delete one batch of old events, in the order of their numbers, so that kept ones are examined only once."""
    counter = EventCounter.objects.first()
    if not settings.EVENT_DAYS or not counter:
        return
    limit = timezone.now() - timedelta(days=settings.EVENT_DAYS)
    unseen = Event.objects.filter(number__gt=counter.pruned).order_by("number")
    times = unseen.values_list("number", "created_at")
    if not any(time < limit for _, time in times[:1]):
        return
    last = max((number or 0 for number, _ in takewhile(lambda row: row[1] < limit, times[:AT_ONCE])), default=0)
    with transaction.atomic():
        if not EventCounter.objects.filter(pruned=counter.pruned, pruned__lt=last).update(pruned=last):
            return
        doomed = Event.objects.filter(_ROUTINE, number__gt=counter.pruned, number__lte=last)
        for whose in doomed.values("owner_id", "site_id", "account_id").annotate(last=Max("number")):
            EventGap.objects.update_or_create(defaults={"last": whose.pop("last")}, **whose)
        doomed.prune()


def require_no_gap(user: User, after: int) -> None:
    """Refuse the request if events later than `after` have been pruned. 0 asks for all that are left."""
    gaps = filter_visible(EventGap.objects.all(), user, Q(owner=user))
    last = gaps.aggregate(last=Max("last", default=0))["last"] if after > 0 else 0
    if 0 < after < last:
        fix = f"Read the jobs' present states from /jobs, then go on with after={last}."
        raise Conflict(Problem(AccountCode.EVENTS_PRUNED, f"Events after {after} have been pruned.", fix, "after"))
