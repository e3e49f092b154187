"""Made by openapi/client/generate from the API's schema. Do not edit.

Requests are dicts and replies are objects. Unknown fields of a reply are left out, and a choice such as a job's state
is a plain `str`, so that a newer gateway does not break this client.
"""

from datetime import datetime
from typing import Any, Required, TypedDict

from msgspec import Struct


class Resources(TypedDict, total=False):
    """What the job needs. These win over the script's own directives."""

    gpus: int | None
    """GPUs in all."""
    gpu_memory: str | None
    """The least memory of each GPU."""
    gpu_model: str | None
    """One of the site's GPU models."""
    gpu_vendor: str | None
    """Such as `nvidia` or `amd`."""
    compute_capability: str | float | None
    """The least CUDA compute capability, such as `6.1`."""
    cpus: int | None
    """CPUs in all."""
    memory: str | None
    """Main memory in all."""
    disk: str | None
    """Local disk on each node."""
    walltime: str | None
    """The time limit."""
    nodes: int | None
    """By default, as few as the GPUs need."""
    tasks: int | None
    """Processes, as for MPI. They share the CPUs."""
    queue: str | None
    """A queue or partition. By default, that of the smallest fitting GPU."""


class Secret(TypedDict, total=False):
    """A value that the script sees, and that the gateway never shows again."""

    secret: Required[str]


class JobSpec(TypedDict, total=False):
    """A job request."""

    account: str | None
    """The account's id. Someone who has only one may leave it out."""
    name: str | None
    """By default, the name in the script's directives."""
    script: Required[str]
    """At most 1 MiB. Its `#SBATCH` or `#$` lines are read and checked too."""
    script_name: str | None
    """The script's file name. It names a job that has no other name."""
    resources: Resources
    modules: list[str]
    """Environment modules to load first."""
    env: dict[str, str | Secret]
    """Environment variables and secrets, at most 64 KiB in all."""
    args: list[str]
    """The script's arguments, at most 64 KiB in all."""
    workdir: str | None
    """Where the job starts, in the workspace. A script's `--chdir` goes on from it."""
    hold: bool
    """Queue the job, but do not start it until it is released."""
    array: str | None
    """Task ids such as `1-9:2`, or `1-100%5` for five at once. Each sees `JOBGATE_TASK_ID`."""
    only_tasks: list[int] | None
    """Run only these tasks of the array."""
    depends_on: list[str]
    """Jobs that must complete first."""
    after: list[str]
    """Jobs that must have ended first."""
    labels: dict[str, str]
    """Your own names and values, to find jobs by."""
    notify: list[str]
    """When to mail the job's owner. So far one of: start, end, fail."""
    setup: bool
    """A small job without a GPU, to install packages, compile or download."""
    driver: bool
    """A small job without a GPU that may run for days, for a workflow engine."""
    venv: str | None
    """A Python virtual environment in the workspace, to activate."""
    mounts: dict[str, Any]
    """Links to make where the job starts, to paths in the workspace."""
    sweep: dict[str, Any]
    """Makes an array with a task for each combination. `{NAME}` in `args` stands for the task's value."""
    outputs: list[str]
    """What `jg fetch` gets, as paths from where the job starts."""
    interactive: bool
    """Run the script on a terminal, to attach once the job runs."""
    app: str | None
    """The script serves this app of the site. `POST /apps` writes one."""


class TokenSpec(TypedDict, total=False):
    """A new token."""

    name: Required[str]
    """What it is for."""
    read_only: bool
    account: str | None
    """Limits it to the jobs and files of one account, as for CI."""
    admin: bool
    """Gives it your rights as an administrator. Only a session can ask for that, and no token."""
    days: int
    """How long it works. By default `365`."""


class AppSpec(TypedDict, total=False):
    """An app to start. The other fields are those of a job."""

    account: str | None
    """The account's id. Someone who has only one may leave it out."""
    name: str | None
    """By default, the name in the script's directives."""
    resources: Resources
    modules: list[str]
    """Environment modules to load first."""
    env: dict[str, str | Secret]
    """Environment variables and secrets, at most 64 KiB in all."""
    workdir: str | None
    """Where the job starts, in the workspace. A script's `--chdir` goes on from it."""
    labels: dict[str, str]
    """Your own names and values, to find jobs by."""
    depends_on: list[str]
    """Jobs that must complete first."""
    notify: list[str]
    """When to mail the job's owner. So far one of: start, end, fail."""
    setup: bool
    """A small job without a GPU, to install packages, compile or download."""
    venv: str | None
    """A Python virtual environment in the workspace, to activate."""
    mounts: dict[str, Any]
    """Links to make where the job starts, to paths in the workspace."""
    app: Required[str]
    """Such as `jupyter`, `vscode`, `tensorboard` or `terminal`."""


class JobClass(Struct, kw_only=True):
    """The most that one kind of job needs."""

    name: str | None = None
    """What you call this kind of job. By default `'default'`."""
    gpus: int
    """GPUs in all."""
    gpu_memory: str | None = None
    """Memory of each GPU. By default, the site's smallest."""
    memory: str
    """Main memory in all."""
    disk: str
    """Disk space. The largest of an account's classes is its workspace's limit."""
    gpu_model: str | None = None
    """A GPU model that the site gives only to those who name it."""


class Grant(Struct, kw_only=True):
    """A job must fit one of the classes."""

    job_classes: list[JobClass]
    max_gpus_in_use: int | None = None
    """GPUs that the account's jobs may hold at once."""
    max_running_jobs: int | None = None
    """Jobs that the account may run at once."""
    gpu_hours: int | None = None
    """A budget for the account's whole life."""
    scheduler_account: str | None = None
    """Slurm's account, or Grid Engine's project."""
    qos: str | None = None
    """Slurm's QoS, in queues that do not prescribe one."""
    reservation: str | None = None
    """A reservation that the account's jobs run in."""
    restricted: list[str] | None = None
    """The restricted GPU models that the account may use."""
    contributor: bool | None = None
    """The account belongs to a group that bought nodes of the site."""


class Account(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    id: str
    state: str
    """So far one of: provisioning, active, suspended, expired, closed."""
    detail: str | None
    """What provisioning waits for."""
    site: str
    project: str
    owner: str
    tutor_email: str | None
    request: str
    grant: Grant
    workspace: str | None
    """The folder on the cluster in which jobs start."""
    unix_user: str | None
    """Whom its jobs run as."""
    created_at: datetime
    expires_at: datetime
    """From then on it takes no jobs."""
    readable_until: datetime
    """From then on it is closed."""


class Cancels(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    cancelled: int
    """Jobs that have ended in the gateway."""
    requested: int
    """Jobs whose cancellation was passed on to the cluster."""


class FileEntry(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    name: str
    path: str
    """From the root of the workspace, or of the job's folder."""
    quoted_path: str
    """For a URL. It is exact even for a name that is not UTF-8."""
    kind: str
    """So far one of: file, folder, link, other."""
    size: int
    mtime: int
    """Whole seconds since 1970."""
    modified_at: datetime
    executable: bool
    version: str
    """Changes whenever the file or its permissions do. It is the `ETag`."""


class FilePage(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    results: list[FileEntry]
    next: str | None
    now: int
    """The cluster's clock, in whole seconds since 1970."""


class Placement(Struct, kw_only=True):
    """Totals for the job, or for each task of an array. Null means that the scheduler decides."""

    site: str
    queue: str | None
    gpu_model: str | None
    nodes: int
    gpus: int
    cpus: int
    memory_mib: int | None
    walltime_seconds: int
    why: str


class Problem(Struct, kw_only=True):
    """One error or warning."""

    code: str
    """Stable. `docs/codes.md` lists all of them."""
    field: str | None
    """A dotted path into the request."""
    detail: str
    fix: str
    line: int | None
    """A line of the script."""


class Job(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    id: str
    name: str
    state: str
    """So far one of: awaiting_approval, accepted, submitting, queued, held, running, completed, failed, cancelled,
    lost."""
    reason: str | None
    """Why it waits, or why it ended as it did. `docs/codes.md` lists the reasons."""
    detail: str
    exit_code: int | None
    scheduler_job_id: str | None
    requested: str | None
    """A `cancel`, `hold` or `release` that is not carried out yet."""
    held_by_admin: bool
    """Only an administrator can release it."""
    account: str
    owner: str
    labels: dict[str, str]
    task_counts: dict[str, int] | None
    """Of an array: how many tasks are in each state."""
    interactive: bool
    app: str | None
    """The app that it serves."""
    idle_ends_at: datetime | None
    """When an idle app is ended, unless it is used."""
    nodes: str | None
    """As the scheduler writes them. Grid Engine names only the first."""
    workdir: str | None
    """Where it starts: in the workspace, or an absolute path on a personal Unix account."""
    tunnel_url: str
    """The start of the addresses of WebSockets into it."""
    joined_output: bool
    """Both streams go to one log, which either `stream` gives."""
    batch: str | None
    """The same for all jobs of one `/jobs/bulk`."""
    resubmit_of: str | None
    parent: str | None
    """The job that submitted it."""
    driver: bool
    placement: Placement
    warnings: list[Problem]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class Me(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    email: str
    name: str | None
    institute: str | None
    member: bool
    employee: bool
    admin: bool
    """False for a token without these rights."""


class NewToken(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    id: str
    name: str
    read_only: bool
    admin: bool
    """It has your rights as an administrator."""
    account: str | None
    """The only one that it opens."""
    created_at: datetime
    expires_at: datetime
    token: str
    """Shown this once."""


class ProblemDetails(Struct, kw_only=True):
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[Problem]


class SentJob(Struct, kw_only=True):
    """What was sent."""

    request: JobSpec
    """It can be posted to `/jobs` as it is. It lacks the secrets."""
    secrets: list[str]
    """The names of the secret variables."""
    directives: list[str]
    """The scheduler's options."""


class Maintenance(Struct, kw_only=True):
    """A window in which new jobs wait in the gateway."""

    starts_at: datetime
    ends_at: datetime
    note: str


class Site(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    name: str
    title: str
    scheduler: str
    """So far one of: slurm, sge."""
    health: str
    """As of the latest login and poll.   So far one of: ok, degraded, unreachable."""
    polled_at: datetime | None
    """A site is polled only while it has jobs."""
    maintenance: list[Maintenance]
    """Those that have not ended."""
    profile: dict[str, Any]
    """The offer and the rules: the keys that `docs/profiles.md` calls public."""


class Task(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    id: int
    parameters: dict[str, str]
    """Its values of a sweep."""
    state: str
    """So far one of: awaiting_approval, accepted, submitting, queued, held, running, completed, failed, cancelled,
    lost."""
    reason: str | None
    detail: str
    exit_code: int | None
    started_at: datetime | None
    ended_at: datetime | None


class GpuUse(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    percent: float
    memory_peak_mib: int
    memory_mib: int


class UsagePoint(Struct, kw_only=True):
    """Means and peaks from the point before up to `seconds` after the script's start."""

    seconds: float
    gpu_percent: float | None
    gpu_memory_mib: int | None
    cpus_busy: float
    memory_mib: int


class JobUsage(Struct, kw_only=True):
    """Null is what was not measured. The job's `placement` has what it asked for."""

    complete: bool
    """The figures cover all of its nodes, tasks, GPUs and time."""
    notes: list[str]
    """What was not measured, and why."""
    measured_seconds: float
    """Of an array, the sum over its tasks."""
    gpu_percent: float | None
    """How much of the time its GPUs were busy."""
    gpu_memory_peak_mib: int | None
    """On the fullest GPU."""
    gpu_memory_mib: int | None
    """What that GPU has."""
    gpus: list[GpuUse]
    cpus_busy: float | None
    """CPU time over the time measured."""
    memory_peak_mib: int | None
    points: list[UsagePoint]
    """At most 120. An array has none."""
    advice: list[Problem]


class Token(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    id: str
    name: str
    read_only: bool
    admin: bool
    """It has your rights as an administrator."""
    account: str | None
    """The only one that it opens."""
    created_at: datetime
    expires_at: datetime


class UploadProgress(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    received: int
    """The byte to go on from."""


class UsageDay(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    date: str
    """On which the jobs ended, in UTC."""
    jobs: int
    gpu_hours: float


class UsageShare(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    email: str
    jobs: int
    gpu_hours: float


class Usage(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    jobs: int
    gpu_hours_used: float
    """By jobs that have ended."""
    gpu_hours_reserved: float
    """By unfinished jobs, with their whole time limit."""
    gpu_hours_budget: int | None
    disk_used_mib: int | None
    disk_limit_mib: int
    disk_measured_at: datetime | None
    days: list[UsageDay]
    people: list[UsageShare]


class JobAvailability(Struct, kw_only=True):
    """Whether the cluster has room for the job now."""

    free_now: bool | None
    """Null if that is not known."""
    detail: str
    gpus_free: int | None
    """Of those that the job may get."""
    gpus_total: int | None
    age_seconds: int | None
    """How old these figures are."""


class Elsewhere(Struct, kw_only=True):
    """The same job on another of your accounts."""

    ok: bool
    errors: list[Problem]
    warnings: list[Problem]
    placement: Placement | None
    availability: JobAvailability | None
    account: str
    site: str


class Verdict(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    ok: bool
    errors: list[Problem]
    warnings: list[Problem]
    placement: Placement | None
    availability: JobAvailability | None
    directives: list[str]
    """The scheduler's options."""
    elsewhere: list[Elsewhere]
    """Your accounts on other sites. Without an account, all."""


class GpuStock(Struct, kw_only=True):
    """GPUs of one model."""

    model: str
    """The profile's name for it, or else the scheduler's."""
    memory_mib: int | None
    """Of each."""
    total: int
    free: int | None
    """Null if the scheduler does not say."""


class Card(Struct, kw_only=True):
    """What a Grid Engine load sensor reports of one GPU."""

    name: str
    memory_free_mib: int | None
    percent: int | None
    processes: int | None


class Node(Struct, kw_only=True):
    """Nothing is free on a node that is not up."""

    name: str
    state: str
    """So far one of: up, drained, down."""
    queues: list[str]
    cpus: int
    cpus_free: int
    memory_mib: int
    memory_free_mib: int
    gpus: list[GpuStock]
    cards: list[Card]


class Availability(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    gpus: list[GpuStock]
    nodes: list[Node]
    measured_at: datetime | None
    """Null if the cluster has never answered."""
    age_seconds: int | None
    maintenance: list[Maintenance]


class AppLink(Struct, kw_only=True):
    """Describes a reply. Requests are read by the pydantic models that the services take."""

    origin: str | None
    """The app's own, which also takes your token. Null without a wildcard name."""
    path: str
    """There, it lets one browser in, within a minute."""
