"""The newest jobs that someone may see, at a cost that does not grow with the history."""

from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from accounts.models import User
from jobs.models import Job
from jobs.permissions import Visibility, jobs_for_display


def narrow_to_newest(jobs: QuerySet[Job], user: User, count: int) -> QuerySet[Job]:
    """Leave only the newest `count` of the jobs, which must be among those that the user may see.

    No index gives "mine, or of one of my accounts" in order, but one does for each part. So this merges the parts'
    first rows. The parts only narrow `jobs`, and so cannot show what it hides.
    """
    if user.administers_all:
        return jobs
    newest: list[tuple[datetime, UUID]] = []
    for part in _indexed_parts(user):
        rows = jobs.filter(part).order_by("-created_at", "-pk").values_list("created_at", "pk")
        if len(newest) == count:  # what is older than these need not be read
            rows = rows.filter(created_at__gte=newest[-1][0])
        newest = sorted([*newest, *rows[:count]], reverse=True)[:count]
    return jobs_for_display().filter(pk__in=[job_id for _, job_id in newest])


def _indexed_parts(user: User) -> list[Q]:
    """Split what the user sees so that no job is in two parts."""
    visibility = Visibility.of(user)
    others = ~visibility.own
    # An account that never had members holds only its owner's jobs.
    shared = visibility.accounts.filter(was_shared=True).exclude(site__in=user.site_ids).values_list("pk", flat=True)
    return [visibility.own, Q(site__in=user.site_ids) & others, *(Q(account=pk) & others for pk in shared)]
