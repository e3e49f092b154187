"""The table of all background work. Each row is a Celery task, and the query that says when the task is due.

A service takes a lease in the database, or can be repeated safely, so two workers may get the same task.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import QuerySet

from accounts.events.retention import prune_events
from accounts.events.sequence import number_events, unnumbered_events
from accounts.grants.lifecycle import apply_end_dates
from accounts.mail.outbox import deliver_mail, deliver_urgent_mail, due_mail, due_urgent_mail
from accounts.provisioning.disk_usage import due_measurements, measure_disks
from accounts.provisioning.workspace import provision, sites_to_provision
from accounts.requests.transitions import remind_tutors
from accounts.webhooks.delivery import call_webhook, due_deliveries, prune_deliveries
from core.concurrency import THREADS_PER_SITE
from core.prepared_queries import fetch
from jobs.availability import due_snapshots, refresh_snapshot
from jobs.children.search import due_searches, search_for_children
from jobs.control.actions import due_actions, finish_cancels, send_actions
from jobs.dispatch.dependencies import due_dependencies, review_dependencies
from jobs.dispatch.dispatcher import dispatch, logins_with_work
from jobs.dispatch.parking import wake_stalled_jobs
from jobs.interactive.idle import end_idle_apps, unused_apps
from jobs.logs.excerpts import add_logs_to_mail, jobs_with_pending_mail
from jobs.retention.after_restore import due_restore_checks, run_restore_check
from jobs.retention.prune import prune_folders, sites_to_prune
from jobs.tracking.hints import unwatched_logins, watch_for_hints
from jobs.tracking.locked_out import end_stranded_jobs, stranded_jobs
from jobs.tracking.poll import poll, sites_to_poll
from jobs.usage.period_totals import add_ended_jobs
from jobs.usage.rollup import roll_up
from sites.job_defaults import refresh_job_defaults, sites_with_old_job_defaults
from worker.clock import release_postdated_work

Query = Callable[[], Iterable[tuple[Any, ...]]]


@dataclass(frozen=True)
class Work:
    name: str
    query: Query  # gives the arguments of each task that is due
    service: Callable[..., None]
    on_site: bool = False  # the first argument is a site's id, for which the service gets the `Site`
    threads: int = THREADS_PER_SITE  # the most that it holds in one worker, if it is on no site


def for_each(due_rows: Callable[[], QuerySet[Any]], *columns: str) -> Callable[[], QuerySet[Any]]:
    """Make a query for one task for each distinct value of these columns."""
    return lambda: due_rows().order_by().values_list(*columns).distinct()


def for_each_prepared(due_rows: Callable[[], QuerySet[Any]], *columns: str) -> Query:
    """Do as `for_each`, with SQL that is built once. Its conditions must not be computed in Python."""
    return partial(fetch, for_each(due_rows, *columns))


def if_any(due_rows: Callable[[], QuerySet[Any]]) -> Query:
    """Make a prepared query for one task without arguments, which is due if there are such rows."""
    first_row = partial(fetch, lambda: due_rows().order_by().values_list("pk")[:1])
    return lambda: [()] if first_row() else []


def always() -> list[tuple[()]]:
    return [()]


# A project can make its own login hang, so each service account gets its own task.
LOGIN = ("site", "account__unix_user")

EVERY_SWEEP = [
    Work("send_actions", for_each_prepared(due_actions, *LOGIN), send_actions, on_site=True),
    Work("dispatch", logins_with_work, dispatch, on_site=True),
    Work("review_dependencies", if_any(due_dependencies), review_dependencies),
    Work("poll", for_each_prepared(sites_to_poll, "pk"), poll, on_site=True),
    Work(
        "search_for_children",
        for_each_prepared(due_searches, "account__site", "account__unix_user"),
        search_for_children,
        on_site=True,
    ),
    Work("provision", sites_to_provision, provision, on_site=True),
    Work(
        "add_logs_to_mail", for_each_prepared(jobs_with_pending_mail, "site", "account"), add_logs_to_mail, on_site=True
    ),
    Work("deliver_mail", if_any(due_mail), deliver_mail),
    Work("deliver_urgent_mail", if_any(due_urgent_mail), deliver_urgent_mail),
    Work("number_events", if_any(unnumbered_events), number_events),
    Work("call_webhook", for_each_prepared(due_deliveries, "webhook"), call_webhook),
]
EVERY_FEW_SECONDS = [
    Work("release_postdated_work", always, release_postdated_work),
    Work("apply_end_dates", always, apply_end_dates),
    Work("finish_cancels", always, finish_cancels),
    Work("wake_stalled_jobs", always, wake_stalled_jobs),
    Work("remind_tutors", always, remind_tutors),
    Work("prune_deliveries", always, prune_deliveries),
    Work("prune_events", always, prune_events),
    Work("roll_up_usage", always, roll_up),
    Work("total_usage_by_day", always, add_ended_jobs),
    Work("watch_for_hints", unwatched_logins, watch_for_hints, threads=512),  # each lasts while its login has jobs
    Work("refresh_nodes", for_each(due_snapshots, "site"), refresh_snapshot, on_site=True),
    Work("refresh_job_defaults", for_each(sites_with_old_job_defaults, "pk"), refresh_job_defaults, on_site=True),
    Work("prune_folders", sites_to_prune, prune_folders, on_site=True),
    Work(
        "check_restored_jobs",
        for_each(due_restore_checks, "site", "unix_user"),
        run_restore_check,
        on_site=True,
    ),
    Work("end_stranded_jobs", for_each(stranded_jobs, *LOGIN), end_stranded_jobs, on_site=True),
    Work("end_idle_apps", for_each(unused_apps, *LOGIN), end_idle_apps, on_site=True),
    Work("measure_disks", for_each(due_measurements, "site"), measure_disks, on_site=True),
]
