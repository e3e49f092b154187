"""What checking a job yields: where it goes, how the scheduler is asked, and how the wrapper starts it."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from core.errors import Problem

Occasion = Literal["start", "end", "fail"]


# Storage format: it is stored as JSON in `Job`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class Placement:
    """Totals for the job (for each task, in an array). None means that the scheduler decides."""

    site: str
    queue: str | None
    gpu_model: str | None
    nodes: int
    gpus: int
    cpus: int
    memory_mib: int | None
    walltime_seconds: int
    why: str


# Storage format: it is stored as JSON in `Payload`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class Launch:
    """What the wrapper needs, for either scheduler.

    `before`, `last`, `after` and `commands` are shell code, the profile's or jobgate's. The rest is the user's text.
    Secrets are never in here.
    """

    name: str
    script: str  # with LF line ends and a shebang
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    workdir: str = "."  # inside the workspace and relative to it, or a person's own that starts with / or ~
    submit_dir: str | None = (
        None  # in the workspace: where sbatch or qsub would have been called. None means `workdir`.
    )
    # These three are `str.format` patterns, with the fields that `sites/job_folder/launch.py` lists.
    stdin: str | None = None  # absolute, or relative to `workdir`
    stdout: str | None = None  # likewise, or absolute; None keeps the stream in the job's folder
    stderr: str | None = None
    join_output: bool = False  # stderr goes where stdout goes
    append_output: bool = False  # keep what a named output file already holds
    before: list[str] = field(default_factory=list)  # a line that fails is noted, and the job goes on
    modules: list[str] = field(default_factory=list)  # in loading order, after `before`
    last: list[str] = field(default_factory=list)  # in the script's own process, so `after` does not see their effect
    after: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # programs put on the script's PATH, by name
    tasks: list[int] = field(default_factory=list)  # an array's task ids
    renumbered: bool = False  # the scheduler counts them from 1
    tasks_at_once: int = 1
    gpu_monitor: str | None = None  # the tool that measures its GPUs
    sample_seconds: int = 10
    hold: bool = False
    singleton: bool = False
    notify: list[Occasion] = field(default_factory=list)
    venv: str = ""  # relative to the workspace, as are the targets of `mounts`
    mounts: dict[str, str] = field(default_factory=dict)
    sweep: dict[str, list[str]] = field(default_factory=dict)
    agent_arguments: list[str] = field(default_factory=list)  # the agent runs the script, on a terminal or as an app

    @property
    def own_ids(self) -> list[int]:
        """Return the task ids that the wrapper puts in place of the scheduler's 1 to N, if any."""
        return self.tasks if self.renumbered else []


@dataclass(frozen=True)
class Verdict:
    """`placement` and `launch` are set when there are no errors. Each directive is one option, quoted for a shell."""

    errors: list[Problem]
    warnings: list[Problem]
    placement: Placement | None = None
    directives: list[str] = field(default_factory=list)
    launch: Launch | None = None
    gpu_models: list[str] | None = None  # those that the job may get, unless any will do

    @property
    def ok(self) -> bool:
        return not self.errors

    @property
    def gpu_seconds(self) -> int:
        """Return the most that the job can use."""
        if not (self.placement and self.launch):
            return 0
        return self.placement.gpus * self.placement.walltime_seconds * (len(self.launch.tasks) or 1)

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "errors": [error.as_json() for error in self.errors],
            "warnings": [warning.as_json() for warning in self.warnings],
            "placement": asdict(self.placement) if self.placement else None,
            "directives": self.directives,
        }
