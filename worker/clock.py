"""Keeping stored due times in step with a clock that was set back."""

from datetime import timedelta

from django.apps import apps
from django.db.models import F, Model
from django.utils import timezone

from accounts.models import Account, AccountRequest, SignInAttempt
from jobs.models import Job
from jobs.states import ON_CLUSTER, State
from sites.models import LoginStatus, NodeSnapshot, Site

TOLERANCE = timedelta(seconds=2)  # for the clocks of several hosts
LONGEST_PAUSE = timedelta(minutes=2)  # more than an action's pause, or a poll's lease

# Besides every column whose name ends in `due_at`, these say when work is next done. History, such as `created_at`,
# and dates that people were told, such as an account's end, stay as they are.
TIMERS: dict[type[Model], list[str]] = {
    Account: ["disk_measured_at"],
    AccountRequest: ["remind_at"],
    SignInAttempt: ["expires_at"],
    Job: ["missing_since", "last_used_at"],
    NodeSnapshot: ["asked_at", "answered_at", "measured_at"],
    LoginStatus: ["failed_at", "retry_at"],
    Site: ["next_poll_at", "polled_at", "job_defaults_asked_at"],
}


def move_times_back(step: timedelta) -> None:
    """Move the timers that lie ahead by the clock's step, so that each has as long to go as it had before."""
    now = timezone.now()
    for model in apps.get_models():
        due_times = [field.name for field in model._meta.concrete_fields if field.name.endswith("due_at")]
        for name in [*due_times, *TIMERS.get(model, [])]:
            model._base_manager.filter(**{f"{name}__gt": now}).update(**{name: F(name) - step})


def release_postdated_work() -> None:
    """Make jobs, actions and polls due that a clock has put off while no worker ran, or on a web host alone."""
    now = timezone.now()
    new = Job.objects.filter(state=State.ACCEPTED, created_at__gt=now + TOLERANCE, due_at__gte=F("created_at"))
    if new.exists():  # a read first, since even an UPDATE of no rows takes SQLite's write lock
        new.update(due_at=now)
    ordered = Job.objects.filter(state__in=ON_CLUSTER, action_due_at__gt=now + LONGEST_PAUSE)
    if ordered.exists():
        ordered.update(action_due_at=now)
    for site in Site.objects.filter(next_poll_at__gt=now + LONGEST_PAUSE):
        interval = timedelta(seconds=site.profile.poll_interval)
        if site.next_poll_at > now + LONGEST_PAUSE + site.round_trip_lease + interval:
            Site.objects.filter(pk=site.pk).update(next_poll_at=now)
