"""Prometheus metrics. They are read from the database, so every web process gives the same answer."""

from collections.abc import Iterator
from hmac import compare_digest

from django.conf import settings
from django.db.models import Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from accounts.models import AccountRequest, Mail
from accounts.users.tokens import find_token
from gateway.api.authentication import bearer_secret
from gateway.api.errors import http_problem
from gateway.home import is_full
from gateway.monitoring.health import broker_answers
from jobs.models import Job, Sweep
from jobs.states import Reason, State
from jobs.usage.gpu_hours import jobs_by_site_and_state
from sites.models import Site
from worker.heartbeat import workers_have_this_key

# Jobs that wait for these reasons wait for the gateway or the cluster, not for their owner's other jobs.
STUCK = [
    "",
    Reason.SCHEDULER_BUSY,
    Reason.QUEUE_FULL,
    Reason.SITE_UNREACHABLE,
    Reason.FOLDER_UNWRITABLE,
    Reason.OUTCOME_UNKNOWN,
    Reason.RESTORED,
    Reason.ACCOUNT_PROVISIONING,
]


def metrics(request: HttpRequest) -> HttpResponse:
    secret = bearer_secret(request)
    if not (settings.METRICS_TOKEN and compare_digest(secret.encode(), settings.METRICS_TOKEN.encode())):
        token = find_token(secret)
        if token is None or not token.user.administers_all:
            fix = "Send JOBGATE_METRICS_TOKEN, or a token with the rights of an administrator of all sites."
            return http_problem(403 if token else 401, "The metrics are not public.", fix)
    return HttpResponse(generate_latest(Gateway()), content_type=CONTENT_TYPE_LATEST)


class Gateway(Collector):
    def collect(self) -> Iterator[Gauge]:
        age = Sweep.age_seconds()
        yield Gauge(
            "jobgate_sweep_age_seconds", "Since a worker looked for work.", float("inf") if age is None else age
        )
        yield Gauge("jobgate_broker_up", "Whether the broker answers.", broker_answers())
        yield Gauge("jobgate_data_folder_full", "Whether this host's data folder is full.", is_full(settings.HOME))
        yield Gauge("jobgate_secret_keys_match", "Whether all workers have this host's key.", workers_have_this_key())
        yield Gauge("jobgate_outbox_mails", "Mails not sent yet.", Mail.objects.count())
        pending = AccountRequest.objects.filter(state__in=AccountRequest.OPEN).count()
        yield Gauge("jobgate_pending_account_requests", "Requests that wait for a decision.", pending)
        yield from _per_site()


def _per_site() -> Iterator[Gauge]:
    sites = {site.pk: site for site in Site.objects.in_service().prefetch_related("login_statuses", "windows")}
    counts = jobs_by_site_and_state()
    unsent = Job.objects.filter(state__in=[State.ACCEPTED, State.SUBMITTING], reason__in=STUCK)
    oldest = dict(unsent.values_list("site").annotate(Min("created_at")))
    now = timezone.now()

    jobs = Gauge("jobgate_jobs", "Jobs by state.", labels=["site", "state"])
    up = Gauge("jobgate_site_up", "Whether the latest logins and the latest poll worked.", labels=["site"])
    wait = Gauge("jobgate_oldest_unsent_job_seconds", "Age of the oldest job that should have gone.", labels=["site"])
    closed = Gauge("jobgate_site_in_maintenance", "Whether a maintenance window is open.", labels=["site"])
    for pk, site in sites.items():
        closed.add_metric([site.name], any(window.starts_at <= now for window in site.coming_windows))
        for state in State:
            jobs.add_metric([site.name, state.value], counts[pk, state.value])
        up.add_metric([site.name], site.health == "ok")
        wait.add_metric([site.name], max(0, (now - oldest.get(pk, now)).total_seconds()))
    yield from (jobs, up, wait, closed)
