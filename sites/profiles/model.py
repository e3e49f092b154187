"""The profile format: what a cluster offers and allows. `docs/profiles.md` teaches it."""

import hashlib
import re
from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from core.units import Duration, Interval, ProfileSize, Version, format_duration, parse_duration
from core.validation import BadValue, Line, Name, StrictModel, Text, quote_value
from sites.profiles.apps import App, with_bundled_apps
from sites.profiles.scheduler_settings import SchedulerSettings
from sites.specs.grant import SchedulerName

AnyCase = BeforeValidator(lambda choice: str(choice).strip().lower())
Domain = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\s*[A-Za-z0-9.-]+\s*$")]
Settings = TypeVar("Settings", bound=SchedulerSettings)
Positive = Annotated[int, Field(ge=1)]

MIG_SLICE = re.compile(r"(?<![a-z\d])[1-7]g[-_.](\d{1,3})gb", re.IGNORECASE)  # such as 1g.10gb, with its memory
USUAL_TERMS = (
    "Use the cluster only for the project that the account is for, and follow the site's rules. Keep your tokens to "
    "yourself. Keep your own copy of your results: the files are removed after the account has ended."
)


def optional_table() -> Any:
    """Declare a table that may be left out.

    A default_factory would have pydantic build each table's validator twice.
    """
    return Field({}, validate_default=True)


def _plain_root(path: str) -> str:
    """Refuse shell syntax in the path, which a shell on the cluster expands."""
    part = r"(?:[\w.+@-]|\$USER\b|\$\{USER\})"
    if not re.fullmatch(rf"(?:~|\$HOME|\$\{{HOME\}}|/{part}++)(?:/{part}*+)*+", path, re.ASCII):
        fix = "Start it with /, ~ or $HOME, and go on with letters, digits, $USER and any of /_.+@- only."
        raise BadValue(f"{quote_value(path)} is not a plain path.", fix)
    return path


def _between(least: str, most: str) -> AfterValidator:
    def check(seconds: int) -> int:
        if not parse_duration(least) <= seconds <= parse_duration(most):
            raise BadValue(f"{format_duration(seconds)} is out of range.", f"Give a time from {least} to {most}.")
        return seconds

    return AfterValidator(check)


class Accounts(StrictModel):
    """Who may have an account."""

    student_domains: list[Domain] = Field([], description="Mail domains of students.")
    employee_domains: list[Domain] = Field([], description="Mail domains of employees.")
    members_only: bool = Field(False, description="Only members of the university may ask for an account.")
    students_need_tutor: bool = Field(True, description="An employee must agree to a student's request.")
    personal_data_allowed: bool = Field(False, description="Projects may process personal data.")
    max_months: Positive | None = Field(None, description="The longest that an account may be asked for.")
    terms: Text = Field(USUAL_TERMS, min_length=1, description="The terms of use that an applicant accepts.")
    terms_version: Name | None = Field(None, description="Kept with each request. By default, a digest of the terms.")
    readable_days: int = Field(30, ge=0, le=3650, description="How long results can be read after an account's end.")
    command: Line | None = Field(
        None, description="Run as the control account at each approval, change and end, with the account as JSON."
    )

    @property
    def version_of_terms(self) -> str:
        return self.terms_version or hashlib.sha256(" ".join(self.terms.split()).encode()).hexdigest()[:8]


class Thresholds(StrictModel):
    """A job above one of these waits for an administrator."""

    gpus: int | None = Field(None, ge=0, description="GPUs at once.")
    walltime: Duration | None = Field(None, description="The time limit.")
    gpu_hours: int | None = Field(None, ge=0, description="GPUs times the time limit, over all tasks of an array.")


class Gpu(StrictModel):
    """A GPU model."""

    vendor: Annotated[str, StringConstraints(to_lower=True)] = Field("nvidia", description="Such as nvidia or amd.")
    memory: ProfileSize | None = Field(None, description="Nominal memory, as people type it. Required unless retired.")
    usable_memory: ProfileSize | None = Field(None, description="What the card reports, if that is less.")
    compute_capability: Version | None = Field(None, description="Such as 8.6.")
    min_cuda: Version | None = Field(None, description="Jobs that load an older CUDA module avoid this model.")
    gres_type: SchedulerName | None = Field(None, description="Slurm: TYPE in --gres=gpu:TYPE:N.")
    feature: SchedulerName | None = Field(None, description="Slurm: the model's name for --constraint.")
    resource: SchedulerName | None = Field(None, description="Grid Engine: its own name for sge.gpu_resource.")
    hosts: Name | None = Field(None, description="Grid Engine: a pattern of the hosts that have it, for -l h=.")
    on_request: bool = Field(False, description="Used only by jobs that name its model, vendor or queue.")
    restricted: bool = Field(False, description="Used only by accounts whose grant names it.")
    retired: bool = Field(False, description="Gone: a job that asks for it is told so.")
    before: list[Line] = Field([], description="Shell lines to run before a job on this model.")

    @property
    def is_slice(self) -> bool:
        """Return True for a part of a card under NVIDIA's MIG."""
        return bool(MIG_SLICE.search(self.gres_type or self.resource or ""))


class Nodes(StrictModel):
    """Nodes of one kind. A figure that is left out is not checked."""

    count: Positive | None = Field(None, description="How many there are.")
    gpu: Name | None = Field(None, description="Their GPU model, a key of [gpus].")
    gpus: int = Field(0, ge=0, description="GPUs in each.")
    cpus: Positive | None = Field(None, description="CPUs in each, as the scheduler counts them.")
    memory: ProfileSize | None = Field(None, description="Main memory for jobs in each.")
    disk: ProfileSize | None = Field(None, description="Local disk in each.")


class Queue(StrictModel):
    """A Slurm partition or a Grid Engine queue."""

    nodes: list[Nodes] = Field(min_length=1)
    qos: SchedulerName | None = Field(None, description="Slurm: the QoS that jobs here must have.")
    max_walltime: Duration | None = Field(None, description="If shorter than limits.max_walltime.")
    closed: Line | None = Field(None, min_length=1, description="Take no new jobs here, and tell their owners this.")
    implicit: bool = Field(False, description="The scheduler picks this queue by itself: it is never named.")
    whole_node: bool = Field(False, description="A job gets one node with all its GPUs, and may have no -pe.")


class Defaults(StrictModel):
    """What a job gets when it does not say."""

    walltime: Duration | None = Field(None, description="Without this, every job must state its own.")
    memory: ProfileSize | None = Field(None, description="For each node, or Grid Engine slot. Without this, a share.")


class Limits(StrictModel):
    """Rules whose breach refuses a job."""

    max_walltime: Duration | None = Field(None, description="The longest time limit.")
    max_gpus: Positive | None = Field(None, description="GPUs in one job.")
    max_cpus_per_gpu: Positive | None = Field(None, description="CPUs for each GPU of a job.")
    max_tasks: Positive | None = Field(None, description="Processes in one job.")
    max_array_id: Positive | None = Field(None, description="The highest task id: Slurm's MaxArraySize less one.")
    fill_nodes: bool = Field(False, description="A job on several nodes must use every GPU of each.")
    share_by_gpu: bool = Field(False, description="A job gets at most its GPUs' share of a node's CPUs and memory.")
    gpu_required: Line | None = Field(None, description="Refuse jobs without a GPU, and tell their owners this.")


class Setup(StrictModel):
    """The cap on setup jobs."""

    cpus: Positive = 4
    memory: ProfileSize = Field("8G", validate_default=True)
    walltime: Duration = Field("1h", validate_default=True)


class Driver(Setup):
    """The cap on drivers, which are jobs that run a workflow engine. Queues' own time limits hold too."""

    cpus: Positive = 2
    walltime: Duration = Field("7d", validate_default=True)
    max_jobs: int = Field(3, ge=0, description="Unfinished drivers of one account.")


class Interactive(StrictModel):
    """Entering running jobs, terminals and apps. A project needs its own Unix user for them, or `--shared-user`."""

    enabled: bool = Field(False, description="Whether they are offered.")
    walltime: Duration = Field(
        "2h", validate_default=True, description="The time limit of a terminal or an app that does not say."
    )
    max_walltime: Duration | None = Field(None, description="Their longest, if shorter than limits.max_walltime.")
    options: list[Name] = Field([], description="Further options of sbatch or qsub for them, such as --qos=debug.")
    keep_terminal: Duration = Field(
        "30m", validate_default=True, description="How long a terminal lives while nobody is attached to it."
    )
    idle_timeout: Duration = Field(
        "1h", validate_default=True, description="An app that is idle and unused for this long is ended."
    )


class Advice(StrictModel):
    """Rules whose breach gets a warning."""

    usual_gpus: Positive | None = Field(None, description="A job with more GPUs is told to check its scaling.")
    memory_per_gpu: ProfileSize | None = Field(None, description="A GPU's fair share of main memory.")
    small_gpu_memory: ProfileSize | None = Field(
        None, description="A job that needs no more belongs on smaller machines."
    )
    small_defaults: bool = Field(False, description="Warn a GPU job that names no CPUs or no memory.")
    srun: bool = Field(False, description="Programs get their GPU only through srun.")
    cuda_module: bool = Field(False, description="A GPU job must load a CUDA module.")
    contributed_nodes: Positive | None = Field(None, description="How many nodes were bought by groups.")
    contributed_walltime: Duration | None = Field(None, description="How long others' jobs may run on those.")


class Environment(StrictModel):
    """What is set up around each script."""

    before: list[Line] = Field([], description="Shell lines to run first.")
    after: list[Line] = Field([], description="Shell lines to run last.")
    prolog: Name | None = Field(None, description="A file to source first, once even if the script does too.")
    epilog: Name | None = Field(None, description="A file to source last, once even if the script does too.")
    has_modules: bool = Field(True, description="Whether the site has environment modules at all.")
    gpu_variable: str | None = Field(
        None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="CUDA_VISIBLE_DEVICES is set from this variable."
    )
    gpu_monitor: Annotated[Literal["nvidia-smi", "amd-smi", "rocm-smi", "dcgm"], AnyCase] | None = Field(
        None, description="The tool that measures each job's GPUs. Without it, they are not measured."
    )
    sample_interval: Duration = Field("10s", validate_default=True, description="How often a job's use is measured.")


class Timeouts(StrictModel):
    """How patient the gateway is with a slow cluster.

    The defaults allow for Grid Engine, which writes its accounting every 15 s, and for NFS, which may hide a new file
    for 60 s.
    """

    command: Annotated[Duration, _between("5s", "10m")] = Field(
        "20s", validate_default=True, description="For one round trip. The accounting gets half of it."
    )
    accounting_lag: Annotated[Duration, _between("1s", "1h")] = Field(
        "18s", validate_default=True, description="How long the accounting may take to show a job that has ended."
    )
    lost_after: Annotated[Duration, _between("1s", "7d")] = Field(
        "75s", validate_default=True, description="A job of which nothing is found for this long is lost."
    )


class Disk(StrictModel):
    """How an account's use of the disk is measured."""

    measure: bool = Field(True, description="If false, only the site's own quotas limit what jobs write.")
    command: Line = Field(
        "du -sk .", min_length=1, description="Run in the account's folder, as its Unix user. It prints the KiB first."
    )


class Module(StrictModel):
    """An environment module."""

    requires: list[Name] = Field([], description="One of these modules must be loaded first.")


class Template(StrictModel):
    """An example script, which the portal's job form offers."""

    title: Name = Field(description="What the script is for.")
    script: Text = Field(min_length=1, description="The script, with its directives.")


class Profile(StrictModel):
    """What a cluster offers and allows. `loading.ProfileFile` adds a table for each scheduler."""

    format: Literal[1] = Field(description="The version of this format.")
    based_on: Name | None = Field(None, description="A bundled profile whose keys this one overrides.")
    name: SchedulerName = Field(description="A short name.")
    title: Line = Field("", description="The name in full.")
    scheduler: str
    notes: list[Text] = Field([], description="What else its users should know.")
    workspace_root: Annotated[str, AfterValidator(_plain_root)] = Field(
        "~/jobgate",
        max_length=200,
        description="The folder of the workspaces. It may start with ~ or $HOME, and hold $USER.",
    )
    poll_interval: Interval = Field("5s", validate_default=True, description="How often the queue is read.")
    early_polls_per_minute: int = Field(
        40, ge=0, le=600, description="The most polls of one Unix user's jobs that a start or an end brings about."
    )
    availability_interval: Interval = Field(
        "30s", validate_default=True, description="How often, at most, the nodes are read while someone looks."
    )
    max_running_jobs: Positive | None = Field(None, description="For each account. Further jobs wait in the gateway.")
    unlisted_gpus: bool = Field(False, description="[gpus] is incomplete: a floor above all of it is passed on.")
    accounts: Accounts = optional_table()
    approval: Thresholds = optional_table()
    defaults: Defaults = optional_table()
    limits: Limits = optional_table()
    setup: Setup = optional_table()
    driver: Driver = optional_table()
    interactive: Interactive = optional_table()
    apps: Annotated[dict[SchedulerName, App], BeforeValidator(with_bundled_apps)] = Field(
        {}, validate_default=True, description="Apps, by name. These add to jobgate's own, or change them."
    )
    timeouts: Timeouts = optional_table()
    disk: Disk = optional_table()
    advice: Advice = optional_table()
    environment: Environment = optional_table()
    gpus: dict[SchedulerName, Gpu] = Field({}, description="GPU models, by the name that requests use.")
    queues: dict[SchedulerName, Queue] = Field(min_length=1, description="In order of preference among equals.")
    modules: dict[Name, Module] = Field({}, description="The modules that are known to exist.")
    templates: dict[SchedulerName, Template] = Field({}, description="Example scripts for the portal.")

    @property
    def takes_hints(self) -> bool:
        """Return True if jobs say when they start and end. A quick poll finds that out as soon."""
        return self.early_polls_per_minute > 0 and self.poll_interval > 2

    @property
    def offered_apps(self) -> dict[str, App]:
        return {name: app for name, app in self.apps.items() if app.enabled and self.interactive.enabled}

    @property
    def scheduler_settings(self) -> SchedulerSettings:
        """Return the table of the site's own scheduler."""
        return cast(SchedulerSettings, getattr(self, self.scheduler))

    def settings(self, table: type[Settings]) -> Settings:
        """Return any scheduler's table. Another scheduler's has its defaults, for scripts that were written for it."""
        return cast(Settings, getattr(self, table.key))
