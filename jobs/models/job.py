import uuid
from collections import Counter

from django.db import models
from django.utils import timezone

from accounts.models import Account, User
from jobs.states import OPEN, State
from sites.models import Site
from sites.schedulers.records import scheduler_name

STATE_CHOICES = [(state.value, state.replace("_", " ").capitalize()) for state in State]


class Job(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    account = models.ForeignKey(Account, models.PROTECT, related_name="jobs", db_index=False)
    site = models.ForeignKey(Site, models.PROTECT, db_index=False)
    owner = models.ForeignKey(User, models.PROTECT, related_name="jobs", db_index=False)
    name = models.CharField(max_length=200)
    labels = models.JSONField(default=dict)
    placement = models.JSONField()
    warnings = models.JSONField(default=list)
    tasks = models.JSONField(default=list, help_text="An array's task ids.")
    renumbered = models.BooleanField(default=False, help_text="The scheduler counts the array's tasks from 1.")
    polled_counts = models.JSONField(default=dict, help_text="How many tasks were in each state at the last poll.")
    interactive = models.BooleanField(default=False, help_text="Its script runs on a terminal.")
    app = models.CharField(max_length=200, blank=True, help_text="The app of the site's profile that it serves.")
    workdir = models.TextField(
        blank=True, help_text="In the workspace. Jobs of release 0.1.0 have it in `Payload` alone."
    )
    driver = models.BooleanField(default=False, help_text="It runs a workflow engine, and counts against no job limit.")
    singleton = models.BooleanField(default=False, help_text="It waits for the account's other jobs of this name.")
    joined_output = models.BooleanField(default=False, help_text="Its stderr goes to the same file as its stdout.")
    notify = models.JSONField(default=list)
    tasks_at_once = models.PositiveIntegerField(help_text="1, unless it is an array.")
    gpus_at_once = models.PositiveBigIntegerField(help_text="For an array, of all tasks that may run together.")
    gpu_seconds = models.PositiveBigIntegerField(default=0, help_text="The most it can use; once ended, what it used.")
    measured_gpu_seconds = models.PositiveBigIntegerField(default=0, help_text="The part of that which was measured.")
    idle_gpu_seconds = models.PositiveBigIntegerField(default=0, help_text="Of the measured part.")
    size = models.PositiveIntegerField(help_text="Characters of the script, to bound a batch.")

    batch = models.UUIDField(null=True, blank=True)
    resubmit_of = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    parent = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="children",
        db_index=False,
        help_text="The job that submitted it. It then has its own name on the scheduler, and no wrapper.",
    )
    idempotency_key = models.CharField(max_length=255, blank=True, help_text="In a batch, only the first job has it.")
    request_digest = models.CharField(max_length=64, blank=True)

    state = models.CharField(max_length=20, choices=STATE_CHOICES, default=State.ACCEPTED.value)
    reason = models.CharField(max_length=40, blank=True)
    detail = models.TextField()
    exit_code = models.IntegerField(null=True, blank=True)
    scheduler_job_id = models.CharField(max_length=100, blank=True)
    nodes = models.CharField(max_length=500, blank=True, help_text="As the scheduler writes them.")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    attempt = models.PositiveIntegerField(default=1, help_text="The attempt to submit that comes or is under way.")
    due_at = models.DateTimeField(default=timezone.now, help_text="When a dispatcher may next take it.")
    parked_for = models.CharField(max_length=40, blank=True, help_text="Why no dispatcher looks at it for now.")
    missing_since = models.DateTimeField(null=True, blank=True, help_text="When a search first came up empty.")
    futile_attempts = models.PositiveSmallIntegerField(default=0, help_text="Unclear refusals that made no job.")
    is_resent = models.BooleanField(default=False, help_text="An attempt that was given up may yet arrive.")
    wipe_due_at = models.DateTimeField(null=True, blank=True, help_text="Set while its secrets may be on the cluster.")
    is_sealed = models.BooleanField(default=False, help_text="Its folder says that it has ended.")
    pruned_at = models.DateTimeField(null=True, blank=True, help_text="When its folder was emptied.")
    is_rolled_up = models.BooleanField(default=False, help_text="It is in the totals of `jobs.usage.rollup`.")
    usage_batch = models.PositiveBigIntegerField(default=0, help_text="Of `jobs.usage.period_totals`, if it is in one.")

    on_hold = models.BooleanField(
        default=False, help_text="What the owner wants, which the scheduler may not know yet."
    )
    held_by_admin = models.BooleanField(default=False, help_text="Then only an administrator can release it.")
    pending_action = models.CharField(
        max_length=10, blank=True, help_text="A cancel, hold or release that is not done yet."
    )
    action_due_at = models.DateTimeField(null=True, blank=True)
    cancels_children = models.BooleanField(default=False, help_text="Those that are found later are cancelled too.")
    cancelled_tasks = models.JSONField(default=list, help_text="Tasks of an array that were cancelled singly.")
    awaits_admission = models.BooleanField(default=False, help_text="A child that is held for the account's limits.")
    refusal = models.TextField(blank=True, help_text="The rule for which a child is cancelled.")
    cancel_taken = models.BooleanField(default=False, help_text="The scheduler has accepted the cancel.")

    last_used_at = models.DateTimeField(null=True, blank=True, help_text="When an app was last used, or did work.")
    idle_ends_at = models.DateTimeField(null=True, blank=True, help_text="Set once its owner has been warned.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_job_for_each_key",
            )
        ]
        indexes = [
            models.Index(fields=["state", "site", "parked_for", "due_at"]),
            models.Index(fields=["account", "state", "parked_for", "created_at"]),
            models.Index(fields=["owner", "-created_at"]),
            models.Index(fields=["account", "-created_at"]),
            models.Index(fields=["name", "-created_at"]),
            models.Index(fields=["-created_at"]),
            models.Index(fields=["scheduler_job_id"]),
            models.Index(fields=["usage_batch", "started_at"]),
            models.Index(fields=["parent"], condition=models.Q(parent__isnull=False), name="jobs_of_parents"),
            models.Index(fields=["batch"], condition=models.Q(batch__isnull=False), name="jobs_of_batches"),
            models.Index(fields=["wipe_due_at"], condition=models.Q(wipe_due_at__isnull=False), name="jobs_to_wipe"),
            models.Index(fields=["site", "ended_at"], condition=models.Q(is_resent=True), name="jobs_sent_twice"),
            models.Index(fields=["account"], condition=models.Q(is_rolled_up=False), name="jobs_to_roll_up"),
            models.Index(fields=["account", "ended_at"], condition=models.Q(pruned_at=None), name="jobs_to_prune"),
            models.Index(
                fields=["account", "created_at"],
                condition=models.Q(is_sealed=False, started_at=None),
                name="jobs_to_seal",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_final(self) -> bool:
        return self.state not in OPEN

    @property
    def task_counts(self) -> dict[str, int] | None:
        """Count an array's tasks by state. Until a poll has seen them, they are in their job's state."""
        if not self.tasks:
            return None
        counts: Counter[str] = Counter()
        for state, count in (self.polled_counts or {self.state: len(self.tasks)}).items():
            counts[self.state if self.is_final and state in OPEN else state] += count  # no poll follows the end
        return {state.value: counts[state] for state in State if counts[state]}

    @property
    def scheduler_name(self) -> str:
        return scheduler_name(self.id)

    @property
    def folder(self) -> str:
        return f"{self.account.folder}/jobs/{self.id}"
