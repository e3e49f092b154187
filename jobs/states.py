"""A job's states, and the reasons that go with them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from core.errors import Code


class State(StrEnum):
    AWAITING_APPROVAL = "awaiting_approval"
    ACCEPTED = "accepted"
    SUBMITTING = "submitting"
    QUEUED = "queued"
    HELD = "held"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    LOST = "lost"


ON_CLUSTER = (State.QUEUED, State.HELD, State.RUNNING)
UNDER_WAY = (State.SUBMITTING, *ON_CLUSTER)
IN_GATEWAY = (State.AWAITING_APPROVAL, State.ACCEPTED)
UNSENT = (State.ACCEPTED, State.SUBMITTING)
OPEN = (*IN_GATEWAY, *UNDER_WAY)

GONE = "It has left the scheduler's queue. The gateway is finding out how it ended."


class Reason(Code):
    """A job's `reason`: why it waits, or why it ended as it did."""

    ACCOUNT_PROVISIONING = "account_provisioning", "Waits: the account's workspace is not made yet."
    ACCOUNT_SUSPENDED = "account_suspended", "Waits: the account is suspended."
    DEPENDENCY = "dependency", "Waits for a job in `depends_on` or `after`."
    SINGLETON = "singleton", "Has `--dependency=singleton`, and waits for the account's other jobs of its name."
    JOB_LIMIT = "job_limit", "Waits: the account runs as many jobs as it may."
    GPU_LIMIT = "gpu_limit", "Waits: the account uses as many GPUs as it may."
    MAINTENANCE = "maintenance", "Waits: the site is in maintenance."
    SITE_UNREACHABLE = "site_unreachable", "Waits: the gateway cannot log in to the cluster."
    FOLDER_UNWRITABLE = "folder_unwritable", "Waits: the cluster's disk is full or read-only."
    SCHEDULER_BUSY = "scheduler_busy", "Waits: the scheduler takes no more jobs for now."
    QUEUE_FULL = "queue_full", "Waits: the scheduler's queue holds as many jobs as the site allows in all."
    OUTCOME_UNKNOWN = "outcome_unknown", "Waits: the gateway is finding out whether the scheduler got the job."
    RESTORED = "restored", "Waits: the gateway was restored from a backup, and asks the cluster what it has missed."
    CANNOT_START = "cannot_start", "Is queued for a reason that will not clear by itself. Cancel it."
    REQUEUED = "requeued", "Is queued again: the scheduler stopped it, and will start it anew."
    UNKNOWN_STATE = "unknown_state", "The scheduler lists it in a state that jobgate does not know."
    EXIT_CODE = "exit_code", "Failed: the script ended with a status other than 0."
    TIMEOUT = "timeout", "Failed: it reached its time limit."
    OUT_OF_MEMORY = "out_of_memory", "Failed: it used more main memory than it had asked for."
    NODE_FAILURE = "node_failure", "Failed: its node failed."
    PREEMPTED = "preempted", "Failed: the scheduler ended it in favour of another job."
    MODULE_FAILED = "module_failed", "Failed: a module that it asked for did not load."
    START_FAILED = "start_failed", "Failed: the cluster did not get as far as the script."
    NO_TERMINAL = "no_terminal", "Failed: nobody was attached to an interactive job's terminal for `keep_terminal`."
    SCHEDULER_FAILURE = "scheduler_failure", "Failed: the scheduler ended it for a cause that `detail` quotes."
    SCHEDULER_REFUSED = "scheduler_refused", "Failed: the scheduler refused it. `detail` has its words."
    DEPENDENCY_FAILED = "dependency_failed", "Failed: a job in `depends_on` did not complete."
    ACCOUNT_EXPIRED = "account_expired", "Failed: the account ran out before the job was submitted."
    LIMIT_LOWERED = "limit_lowered", "Failed: a limit was lowered while it waited, and it no longer fits."
    SECRETS_LOST = "secrets_lost", "Failed: the gateway's secret key changed before the job's secrets were sent."
    CANCELLED = "cancelled", "Cancelled through the gateway."
    CHILD_REFUSED = (
        "child_refused",
        "Cancelled: a job submitted it, and it breaks the grant or a rule. `detail` says which.",
    )
    IDLE = "idle", "Cancelled: it was an app that did no work, and that nobody had used for `idle_timeout`."
    REJECTED = "rejected", "Cancelled: it was over the site's threshold, and an administrator did not approve it."
    CANCELLED_ON_CLUSTER = "cancelled_on_cluster", "Cancelled on the cluster, outside the gateway."
    NO_TRACE = "no_trace", "Lost: nothing on the cluster says how it ended. `detail` lists what was tried."
    SETTLED = "settled", "Was lost, and an administrator has entered the outcome."


# Storage format: it is stored as JSON in `ArrayTasks`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class Status:
    """Where a job stands. A time or exit code of None leaves the job's own as it is."""

    state: State
    detail: str
    reason: Reason | None = None
    exit_code: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    scheduler_job_id: str | None = None
    task_seconds: float | None = None  # how long an array's tasks ran, in all


# Storage format: it is stored as JSON in `ArrayTasks`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class TaskStatus(Status):
    """Where one task of an array stands."""

    missing_since: datetime | None = None  # it has left the queue, and nothing says yet how it ended
