"""Thin tasks: each calls one service."""

import threading
from collections.abc import Callable
from typing import NoReturn

from django.db import connection

from accounts.deliveries import call_webhook, due_deliveries, prune_deliveries
from accounts.disk import due_measurements, measure
from accounts.errands import due_errands
from accounts.lifecycle import follow_the_calendar
from accounts.numbering import number_events, unnumbered_events
from accounts.old_events import prune_events
from accounts.outbox import deliver_mail, deliver_urgent_mail, due_mail, due_urgent_mail
from accounts.provisioning import due_accounts, provision
from accounts.steps import remind_tutors
from jobs.census import due_censuses, take_census
from jobs.clock import release_postdated_work
from jobs.dependencies import due_dependencies, review_dependencies
from jobs.dispatching import dispatch, logins_with_work
from jobs.locked_out import end_stranded_jobs, stranded_jobs
from jobs.orders import finish_cancels, logins_with_orders, send_orders
from jobs.parking import wake_stalled_jobs
from jobs.pruning import prune_folders, sites_to_prune
from jobs.quoting import jobs_to_quote, quote_logs
from jobs.rechecking import due_rechecks, recheck
from jobs.rollup import roll_up
from jobs.side_by_side import failures_logged
from jobs.sweeps import record_sweep
from jobs.tracking import poll, sites_to_poll
from sites.job_defaults import refresh_job_defaults, sites_with_old_job_defaults
from sites.models import Site
from worker.app import app
from worker.heartbeat import show_life
from worker.turns import one_at_a_time

SILENCE_SECONDS = 3

_beat_heard = threading.Event()


def _attempt(name: str, work: Callable[..., None], *args: object) -> None:
    with failures_logged(name):
        one_at_a_time((name, *args), lambda: work(*args))


def _task(name: str, work: Callable[..., None]) -> Callable[..., None]:
    """Register a task. Return a function that starts it in this process, for which no broker is needed."""

    def task(*args: object) -> None:
        _attempt(name, work, *args)
        connection.close()

    app.task(name=name)(task)
    return lambda *args: threading.Thread(target=task, args=args, daemon=True).start()


def _site_task(name: str, service: Callable[..., None]) -> Callable[..., None]:
    return _task(name, lambda site_id, *args: service(Site.objects.get(pk=site_id), *args))


def _dispatch(**only: int) -> None:
    # A thread for each service account: a project can make its own login hang.
    for site_id, user in logins_with_orders(**only):
        start_orders(site_id, user)
    for site_id, user in logins_with_work(**only):
        start_dispatch(site_id, user)
    if due_dependencies().exists():
        start_dependents()


def _sweep() -> None:
    _dispatch()
    for site_id in sites_to_poll().values_list("pk", flat=True):
        start_poll(site_id)
    for site_id in {
        *due_accounts().values_list("site", flat=True),
        *due_errands().values_list("account__site", flat=True),
    }:
        start_provision(site_id)
    for account_id in jobs_to_quote().values_list("account", flat=True).distinct():
        start_quoting(account_id)
    if due_mail().exists():
        start_deliver()
        if due_urgent_mail().exists():
            start_deliver_urgent()
    if unnumbered_events().exists():
        start_numbering()
    for webhook_id in due_deliveries().values_list("webhook", flat=True).distinct():
        start_webhook(webhook_id)
    if record_sweep():
        start_chores()
    show_life()


def _chores() -> None:
    """Work that may be a few seconds late."""
    release_postdated_work()
    follow_the_calendar()
    start_finishing_cancels()
    wake_stalled_jobs()
    remind_tutors()
    prune_deliveries()
    for site_id in due_censuses().values_list("site", flat=True):
        start_census(site_id)
    for site_id in sites_with_old_job_defaults().values_list("pk", flat=True):
        start_job_defaults(site_id)
    prune_events()
    for site_id in sites_to_prune():
        start_pruning(site_id)
    for site_id, user in due_rechecks().values_list("site", "unix_user"):
        start_recheck(site_id, user)
    for site_id, user in stranded_jobs().values_list("site", "account__unix_user").distinct():
        start_stranded(site_id, user)
    for site_id in due_measurements().values_list("site", flat=True).distinct():
        start_measure(site_id)
    roll_up()


def _measure(site: Site) -> None:
    for account in due_measurements().filter(site=site):
        measure(account)


_task("dispatch", lambda site_id: _dispatch(site=site_id))
start_dispatch = _site_task("dispatch_as", dispatch)
start_orders = _site_task("orders", send_orders)
start_dependents = _task("review_dependencies", review_dependencies)
start_finishing_cancels = _task("finish_cancels", finish_cancels)
start_poll = _site_task("poll", poll)
start_provision = _site_task("provision", provision)
start_deliver = _task("deliver", deliver_mail)
start_deliver_urgent = _task("deliver_urgent", deliver_urgent_mail)
start_quoting = _task("quote", quote_logs)
start_numbering = _task("number", number_events)
start_webhook = _task("webhook", call_webhook)
start_measure = _site_task("measure", _measure)
start_census = _site_task("census", take_census)
start_job_defaults = _site_task("job_defaults", refresh_job_defaults)
start_pruning = _site_task("prune", prune_folders)
start_recheck = _site_task("recheck", recheck)
start_stranded = _site_task("end_stranded", end_stranded_jobs)
start_chores = _task("chores", _chores)
_task("sweep", _sweep)


@app.task(name="beat")
def beat() -> None:
    _beat_heard.set()


def keep_sweeping() -> NoReturn:
    """Sweep at each beat, and also when none comes: the broker may be down, or this worker deaf to it."""
    while True:
        _beat_heard.wait(SILENCE_SECONDS)
        _beat_heard.clear()
        _attempt("sweep", _sweep)
        if connection.errors_occurred:  # otherwise kept: opening SQLite costs a third of a sweep
            connection.close()
