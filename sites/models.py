from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from core.local_time import local_time
from core.prepared_queries import current_time
from sites.availability import GpuCount, NodeView, totals
from sites.profiles.loading import parse_profile
from sites.profiles.model import Profile
from sites.schedulers.base import Scheduler
from sites.schedulers.records import QueueDefaults
from sites.schedulers.registry import scheduler_of
from sites.ssh.login import Login

NEVER = datetime(1970, 1, 1, tzinfo=UTC)
DISCOVERY_SECONDS = 120  # the deadline of commands while a site has no profile yet

_parsed = lru_cache(maxsize=64)(parse_profile)


class Sites(models.QuerySet["Site"]):
    def in_service(self) -> "Sites":
        return self.filter(retired_at=None)


class Site(models.Model):
    """A cluster: its profile, and how to reach it."""

    name = models.SlugField(unique=True)
    profile_text = models.TextField("profile")
    hosts = models.JSONField("login hosts")
    port = models.PositiveIntegerField()
    user = models.CharField("control account", max_length=64)
    pool = models.JSONField(default=list, help_text="Service accounts. Each project leases one.")
    shared_user = models.BooleanField(
        default=False, help_text="Without a pool, all projects may run as the control account, not just one."
    )
    key_file = models.TextField()
    known_hosts_file = models.TextField()
    control_key_file = models.TextField(blank=True, help_text="The control account's own key, if it has one.")
    passphrase_file = models.TextField(blank=True)
    jump_hosts = models.JSONField(default=list, blank=True)
    jump_key_file = models.TextField(blank=True)

    retired_at = models.DateTimeField(null=True, blank=True, help_text="Only its history is left.")

    next_poll_at = models.DateTimeField(default=timezone.now)
    early_poll_due_at = models.DateTimeField(default=NEVER, editable=False, help_text="See `jobs.tracking.hints`.")
    polled_at = models.DateTimeField("last good poll", null=True, blank=True)
    poll_error = models.TextField(blank=True)
    queue_full_at = models.DateTimeField(default=NEVER, editable=False, help_text="Until a submit succeeds again.")
    job_defaults_json = models.JSONField(default=dict, editable=False, help_text="The scheduler's own, by queue.")
    job_defaults_asked_at = models.DateTimeField(default=NEVER, editable=False)

    objects = Sites.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def profile(self) -> Profile:
        return _parsed(self.profile_text)

    @property
    def scheduler(self) -> Scheduler:
        return scheduler_of(self.profile)

    @property
    def round_trip_lease(self) -> timedelta:
        """Return how long work that takes one round trip is kept from other workers."""
        return timedelta(seconds=self.profile.timeouts.command + 2)

    @property
    def job_defaults(self) -> dict[str, QueueDefaults]:
        return {queue: QueueDefaults(**each) for queue, each in self.job_defaults_json.items()}

    @property
    def trouble(self) -> str:
        """Describe what is wrong with the site. It names hosts and files, and so is for administrators only."""
        full = "The scheduler's queue is full, and new jobs wait in the gateway." if self.is_queue_full else ""
        return next((status.error for status in self._failing_logins()), self.poll_error or full)

    @property
    def is_queue_full(self) -> bool:
        """Return True if the scheduler has lately refused a job for a full queue.

        Waiting jobs are tried again every two minutes at least, so an older refusal says nothing of the present.
        """
        return self.queue_full_at > timezone.now() - timedelta(minutes=3)

    @property
    def health(self) -> str:
        if self.retired_at:
            return "retired"
        failing = {status.user for status in self._failing_logins()}
        return "unreachable" if self.user in failing else "degraded" if self.trouble else "ok"

    @property
    def coming_windows(self) -> list["Maintenance"]:
        return [window for window in self.windows.all() if window.ends_at > timezone.now()]

    def _failing_logins(self) -> list["LoginStatus"]:
        """List the logins that fail now.

        A pool account is tried again only when it has work, so its old failure says nothing of the present. The
        failure of a person's own Unix account says nothing of the site.
        """
        lately = timezone.now() - timedelta(minutes=10)
        failing = [each for each in self.login_statuses.all() if each.failures and each.user in (self.user, *self.pool)]
        return [status for status in failing if status.user == self.user or status.failed_at > lately]

    def failing_personal_logins(self) -> list["LoginStatus"]:
        accounts = self.account_set.filter(is_personal=True).exclude(state="closed")
        return list(self.login_statuses.filter(refusals__gt=0, user__in=accounts.values("unix_user")))

    def login(self, user: str) -> Login:
        control_key = self.control_key_file or self.key_file
        jump = None
        files = self.known_hosts_file, self.passphrase_file
        for hop in (urlsplit(f"//{each}") for each in self.jump_hosts):
            key = self.jump_key_file or control_key
            jump = Login((hop.hostname or "",), hop.port or 22, hop.username or self.user, key, *files, jump)
        key = control_key if user == self.user else self.key_file
        deadline = self.profile.timeouts.command if self.profile_text else DISCOVERY_SECONDS
        return Login(tuple(self.hosts), self.port, user, key, *files, jump, deadline)


class LoginStatus(models.Model):
    """How logging in as one account has gone lately. All processes share it, so that together they back off."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="login_statuses")
    user = models.CharField(max_length=64)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    refusals = models.PositiveIntegerField(default=0, help_text="Failures in which the key was refused.")
    error = models.TextField(blank=True)
    failed_at = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_link_for_each_login")]

    def __str__(self) -> str:
        return self.user


class NodeSnapshot(models.Model):
    """A site's nodes, as the scheduler last described them."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True)
    nodes_json = models.JSONField(default=list)
    measured_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why the latest one failed.")
    is_due = models.BooleanField(default=False)
    asked_at = models.DateTimeField(default=NEVER)
    answered_at = models.DateTimeField(default=NEVER)

    def __str__(self) -> str:
        return str(self.site_id)

    @cached_property
    def nodes(self) -> list[NodeView]:
        return [NodeView.model_validate(each) for each in self.nodes_json]

    @property
    def gpus(self) -> list[GpuCount]:
        return totals(self.nodes)

    @property
    def age_seconds(self) -> int | None:
        return round((timezone.now() - self.measured_at).total_seconds()) if self.measured_at else None

    @property
    def is_recent(self) -> bool:
        """Fit to say what is free now."""
        return self.age_seconds is not None and self.age_seconds < self.site.profile.availability_interval + 120


class Windows(models.QuerySet["Maintenance"]):
    def coming(self) -> "Windows":
        """Keep the windows that have not ended, even those that have begun."""
        return self.filter(ends_at__gt=current_time())

    def begun(self) -> "Windows":
        return self.coming().filter(starts_at__lte=current_time())


class Maintenance(models.Model):
    """A window in which a site's new jobs wait in the gateway."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="windows")
    starts_at = models.DateTimeField("start", default=timezone.now)
    ends_at = models.DateTimeField("end")
    note = models.TextField(blank=True, max_length=2000, help_text="Everyone with an account there gets it by mail.")

    objects = Windows.as_manager()

    class Meta:
        ordering = ["starts_at"]
        verbose_name = "maintenance window"

    def __str__(self) -> str:
        return f"{self.site} {self.span}"

    @property
    def span(self) -> str:
        start, end = local_time(self.starts_at), local_time(self.ends_at)
        return f"from {start:%F %R}{'' if start.tzname() == end.tzname() else f' {start:%Z}'} to {end:%F %R %Z}"
