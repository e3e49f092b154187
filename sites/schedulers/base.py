"""All that the gateway needs of a scheduler. Nothing outside a scheduler's folder asks which one it has.

A method named `*_command` returns shell code for the login host, and its `read_*` partner takes the answer. A reader
raises UnreadableOutput if the command failed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from core.errors import Problem
from sites.directives.dialect import Dialect
from sites.discovery.draft import Draft
from sites.discovery.survey import QueueFacts, Survey
from sites.policy.plan import Plan, SchedulerOptions
from sites.profiles.model import Gpu, Profile
from sites.profiles.scheduler_settings import SchedulerSettings
from sites.schedulers.nodes import Gpus, Node
from sites.schedulers.records import (
    ArrayLimit,
    Description,
    JobAction,
    Phase,
    QueueDefaults,
    Receipt,
    Record,
    Submission,
)
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.job import JobSpec
from sites.ssh.framing import Answer
from sites.ssh.programs import Run


@dataclass(frozen=True)
class JobVisibility:
    sees_all: bool
    detail: str


@dataclass(frozen=True)
class LeasedUser:
    """A pooled Unix user, and what the scheduler should allow it."""

    name: str
    grant: Grant | None  # None gives the site's own limits back
    may_submit: bool
    overrides: dict[str, Any]  # the site's limits that were replaced, as `save_overrides` last got them
    save_overrides: Callable[[dict[str, Any]], None]


@dataclass(frozen=True)
class LimitsOutcome:
    summary: str
    site_block: str = ""  # the site's own setting that lets the user submit nothing
    unblock_command: str = ""


@dataclass(frozen=True)
class Association:
    """That a Unix user may charge jobs to an account of the scheduler."""

    user: str
    account: str
    max_running_jobs: int | None


@dataclass(frozen=True)
class Call:
    """How the submit command was called."""

    directives: str
    words: Sequence[str]  # its options
    workspace: str
    folder: str = ""
    script_path: str = ""


class Scheduler(ABC):
    # Profiles

    settings_model: ClassVar[type[SchedulerSettings]]

    def profile_problems(self, profile: Profile) -> Iterable[Problem]:
        """Return the faults that lie between this scheduler's table and the profile's other keys."""
        return ()

    # Directives and options

    dialect: ClassVar[Dialect]

    @abstractmethod
    def with_default_memory(self, plan: Plan, most: int | None) -> Plan:
        """Give memory to a job that names none, if the scheduler's own default could be more than `most`."""

    @abstractmethod
    def options(self, plan: Plan, spec: JobSpec, found: Diagnostics) -> SchedulerOptions:
        """Write a checked job as the submit command's options."""

    # Submitting

    programs: ClassVar[Sequence[str]]  # what must be on the login shell's PATH, the submit command first
    job_id_pattern: ClassVar[str]  # a regular expression; elsewhere, job ids are opaque text
    # Shell code that sets jg_id, jg_own_id, jg_name, jg_task and jg_requeued, and defines jg_pose and jg_exit.
    wrapper_header: ClassVar[str]
    submit_prelude: ClassVar[str] = ""  # shell code that runs before a batch of submit commands
    retry_notice: ClassVar[str] = ""  # a bash regular expression for the line after which a submit sleeps and retries

    @abstractmethod
    def submit_command(self, *, name: str, sender: str, directives: Sequence[str], hold: bool) -> list[str]:
        """Return the words to run in the job's folder, with the wrapper's path as a last argument."""

    @abstractmethod
    def read_receipt(self, answer: Answer) -> Receipt: ...

    def count_limits_command(self, user: str) -> str:
        """Ask for the limits on the number of queued jobs, after a submit has met one."""
        return ":"

    def read_exceeded_limit(self, answer: Answer, receipt: Receipt, tasks: int) -> ArrayLimit | None:
        """Return the limit behind the receipt if an array of this size can never fit it."""
        return None

    # Tracking and control

    lists_ended_jobs: ClassVar[bool]  # the queue shows how a job ended; otherwise jobs just leave it

    @abstractmethod
    def queue_command(self, users: Sequence[str]) -> str: ...

    @abstractmethod
    def read_queue(self, answer: Answer) -> list[Record]:
        """Return every job of those users, with those that the gateway did not send."""

    @abstractmethod
    def history_command(self, user: str, names: Sequence[str], days: int) -> str: ...

    @abstractmethod
    def read_history(self, answer: Answer) -> list[Record]:
        """Return the accounting's records, oldest first."""

    def read_log(self, text: str) -> Phase | None:
        """Return how the job ended, if the scheduler wrote that into its log. Never pass what the script printed."""
        return None

    @abstractmethod
    def action_command(self, action: JobAction, *, name: str, user: str, job_id: str = "") -> str:
        """Act on the user's jobs of this name. `job_id`, where there can be no other, spares the scheduler."""

    @abstractmethod
    def remove_command(self, job_id: str, *, name: str, user: str) -> str:
        """Remove one waiting job of several that have this name."""

    @abstractmethod
    def rename_command(self, job_id: str, *, name: str, folder: str) -> str:
        """Give a job its name back, if it is the one that was submitted from this folder."""

    @abstractmethod
    def action_by_id_command(self, action: JobAction, job_id: str, *, user: str, tasks: Sequence[int] = ()) -> str:
        """Act on a job of the user, or cancel some of an array's tasks."""

    @abstractmethod
    def walltime_command(self, job_id: str, *, user: str, directives: Sequence[str]) -> str:
        """Give a waiting job the time limit of these directives. It fails if the job has started."""

    # Jobs that jobs submit. They keep their own names, and so are known by their ids.

    stand_in_header: ClassVar[str]  # the variables that `stand_in.sh` names
    hold_option: ClassVar[str]

    @abstractmethod
    def read_submission(self, call: Call, profile: Profile, found: Diagnostics) -> Submission: ...

    @abstractmethod
    def describe_command(self, user: str, job_ids: Sequence[str]) -> str: ...

    @abstractmethod
    def read_descriptions(self, answer: Answer, grant: Grant) -> list[Description]:
        """Leave out what the scheduler gives every job by itself, unless the grant names something in its place."""

    @abstractmethod
    def history_by_id_command(self, user: str, names: Mapping[str, str], days: int) -> str:
        """Do as `history_command`, for the jobs with these ids. Their records get the names given here."""

    # Nodes and defaults

    @abstractmethod
    def nodes_command(self, profile: Profile) -> str: ...

    @abstractmethod
    def read_nodes(self, answer: Answer, profile: Profile) -> list[Node]: ...

    @abstractmethod
    def gpus_by_model(self, node: Node, profile: Profile) -> list[Gpus]:
        """Count the node's GPUs under the profile's names for them."""

    @abstractmethod
    def defaults_command(self) -> str: ...

    @abstractmethod
    def read_defaults(self, answer: Answer) -> dict[str, QueueDefaults]:
        """Return them by queue, and under ALL_QUEUES."""

    # Limits of Unix users

    has_user_limits: ClassVar[bool] = False

    def apply_user_limits(self, run: Run, control_user: str, profile: Profile, user: LeasedUser) -> LimitsOutcome:
        """Mirror a grant into the scheduler's limits. It is called only with `has_user_limits`."""
        raise NotImplementedError

    # Discovery

    @abstractmethod
    def survey(self, run: Run, profile: Profile | None) -> Survey:
        """Ask the cluster for its queues and nodes."""

    @abstractmethod
    def describe(self, survey: Survey, queues: list[QueueFacts], draft: Draft) -> None:
        """Write these queues, their GPUs and this scheduler's table into a draft profile."""

    def associations(self, run: Run) -> list[Association] | None:
        """List the cluster's users, or return None if the scheduler keeps no such list."""
        return None

    @abstractmethod
    def grant_names(self, run: Run) -> dict[str, list[str]]:
        """Return all values that exist for `scheduler_account` and `qos`. Leave out a field where that is not known."""

    # The doctor

    dry_run_option: ClassVar[str]  # makes the submit command check a job without queueing it
    accounting_fix: ClassVar[str]
    visibility_fix: ClassVar[str] = "Let {user} see the jobs of the pool's accounts."

    def job_visibility(self, run: Run, user: str) -> JobVisibility | None:
        """Return whether the user sees other users' jobs, or None if no setting tells."""
        return None

    @abstractmethod
    def profile_mismatches(self, profile: Profile, survey: Survey) -> Iterable[str]:
        """Return a sentence for each scheduler setting of the profile that the cluster lacks."""

    @abstractmethod
    def gpu_name(self, gpu: Gpu, profile: Profile) -> str | None:
        """Return the name by which a job asks for the model."""

    @abstractmethod
    def count_gpus(self, node: Node, gpu: Gpu, profile: Profile) -> float:
        """Return how many of the model a job can get on the node, or infinity if the node does not say."""

    def node_memory(self, node: Node, profile: Profile) -> int:
        return node.memory_mib
