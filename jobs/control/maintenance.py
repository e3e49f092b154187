"""Maintenance windows: announcing and ending them, and what a job is told of them. `admission` makes jobs wait."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_events
from accounts.mail.messages import render_mail
from accounts.mail.outbox import queue_mails
from accounts.models import Account, User
from accounts.permissions import require_admin
from core.codes import InputCode
from core.errors import Conflict, Malformed, Problem
from core.tasks import enqueue
from jobs.states import OPEN
from sites.codes import AdviceCode
from sites.models import Maintenance
from sites.specs.wording import ask_for

LONGEST = timedelta(days=90)


def announce(*, window: Maintenance, admin: User | None) -> None:
    """Store a new window, and tell everyone who has an account there. No `admin` means the command line."""
    if admin:
        require_admin(admin, window.site_id)
    check_times(window.starts_at, window.ends_at)
    with transaction.atomic():
        window.save()
        text = f"{window.site} is in maintenance {window.span}. Jobs that you send meanwhile wait in the gateway."
        _notify(window, EventKind.MAINTENANCE_ANNOUNCED, "maintenance_announced", admin, text, _jobs_at_risk(window))


def check_times(starts_at: datetime, ends_at: datetime) -> None:
    if ends_at <= max(starts_at, timezone.now()):
        detail = "The end is not after the start, or has passed."
        fix = "Give a later one."
    elif ends_at - starts_at > LONGEST:
        detail = f"The window is longer than {LONGEST.days} days."
        fix = "Check the dates."
    else:
        return
    raise Malformed(Problem(InputCode.INVALID_VALUE, detail, fix, "ends_at"))


def end(*, window: Maintenance, admin: User | None) -> None:
    """End it now, or call it off if it has not begun."""
    if admin:
        require_admin(admin, window.site_id)
    now = timezone.now()
    with transaction.atomic():
        if not Maintenance.objects.filter(pk=window.pk, ends_at__gt=now).update(ends_at=now):
            raise Conflict(Problem(AccountCode.WRONG_STATE, "The window has ended already.", "No action is needed."))
        news = "called off" if window.starts_at > now else "over"
        text = f"The maintenance that was announced {window.span} is {news}. Jobs go on by themselves."
        window.ends_at = now
        _notify(window, EventKind.MAINTENANCE_ENDED, "maintenance_ended", admin, text, Counter())
        enqueue("sweep")


def warning_for(walltime_seconds: int, windows: Iterable[Maintenance]) -> Problem | None:
    """Warn if the job could run into a maintenance. `windows` are a site's coming ones, in order."""
    now = timezone.now()
    if not (window := next(iter(windows), None)) or window.starts_at >= now + timedelta(seconds=walltime_seconds):
        return None
    if window.starts_at <= now:
        detail = f"The site is in maintenance {window.span}. The job waits in the gateway, and then goes on by itself."
        return Problem(AdviceCode.IN_MAINTENANCE, detail, "Nothing, unless another site would do.")
    detail = f"The job would run into the maintenance {window.span}. The scheduler may keep it waiting, or end it."
    minutes_left = int((window.starts_at - now).total_seconds() / 60 * 0.9)
    shorter = f"{ask_for({'walltime': minutes_left * 60})} Or send" if minutes_left else "Send"
    fix = f"{shorter} it once the maintenance has begun: it then waits for the end."
    return Problem(AdviceCode.MAINTENANCE_AHEAD, detail, fix, "resources.walltime")


def _jobs_at_risk(window: Maintenance) -> Counter[int]:
    """Count each owner's unfinished jobs whose time limit reaches into the window."""
    now = timezone.now()
    jobs = window.site.job_set.filter(state__in=OPEN).values_list("owner", "started_at", "placement__walltime_seconds")
    return Counter(owner for owner, at, seconds in jobs if (at or now) + timedelta(seconds=seconds) > window.starts_at)


def _notify(
    window: Maintenance, kind: EventKind, template: str, admin: User | None, detail: str, at_risk: Counter[int]
) -> None:
    accounts = window.site.account_set.filter(state__in=Account.OPEN)
    times = {"starts_at": window.starts_at.isoformat(), "ends_at": window.ends_at.isoformat()}
    record_events(kind, accounts, admin, detail=detail, note=window.note, **times)
    users = User.objects.filter(is_active=True)
    concerned = {*users.filter(accounts__in=accounts), *users.filter(memberships__account__in=accounts)}
    queue_mails(
        [
            render_mail(user.email, template, window=window, detail=detail, jobs_at_risk=at_risk[user.pk])
            for user in concerned
        ]
    )
