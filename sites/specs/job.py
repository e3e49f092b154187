"""A job as it is asked for."""

import re
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator

from core.codes import InputCode
from core.units import Duration, Size, Version
from core.validation import BadValue, Line, Name, StrictModel, Text, check_text, quote_value
from sites.specs.arrays import MAX_TASKS, parse_array
from sites.specs.sweeps import size_of
from sites.specs.verdict import Occasion

MAX_SCRIPT_BYTES = 2**20
MAX_VALUES_BYTES = 2**16  # of `env` and of `args`, each: well under the kernel's limit for one string
MAX_COUNT = 1_000_000
MAX_LABELS = 50


def check_variable(name: str) -> str:
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,199}", name):
        raise BadValue(f"{quote_value(name)} cannot name a variable.", "Use letters, digits and _, and no digit first.")
    if name.startswith("JOBGATE_") or name in {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}:
        raise BadValue(f"{name} is set for the job by jobgate or the scheduler.", "Leave it out.")
    if name in {"BASHOPTS", "BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"}:
        raise BadValue(f"{name} is read-only in bash.", "Use another name.")
    return name


def _module(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@/:=~-]*", name, re.ASCII):
        raise BadValue(
            f"{quote_value(name)} is not a module's name.", 'Give one module in each entry, such as "cuda/11.2".'
        )
    return name


class Secret(StrictModel):
    """A value that the script sees, and that the gateway never shows again."""

    secret: SecretStr


def _value(given: object) -> object:
    """Validate a variable's value. This runs ahead of pydantic's own checks, whose messages would quote the value."""
    match given:
        case Secret():
            return given
        case str():
            return check_text(given)
        case {"secret": str(text), **others} if not others:
            return Secret(secret=SecretStr(check_text(text)))
        case dict():
            raise BadValue("This is neither text nor a secret.", 'Give a secret as {"secret": "TEXT"}.')
    raise BadValue(f"{quote_value(given)} is not text.", "Give text, in quotes.")


Variable = Annotated[str, AfterValidator(check_variable)]
Value = Annotated[str | Secret, BeforeValidator(_value)]
LabelValue = Annotated[Line, Field(max_length=200)]
FileName = Annotated[str, Field(pattern=r"^\w[\w.+ -]{0,199}$")]
Parameter = Annotated[str, Field(pattern="^[A-Za-z_][A-Za-z0-9_]{0,63}$")]
TaskId = Annotated[int, Field(ge=0, strict=True)]


class Resources(StrictModel):
    """What the job needs. These win over the script's own directives."""

    gpus: int | None = Field(None, ge=0, le=MAX_COUNT, description="GPUs in all.")
    gpu_memory: Size | None = Field(None, description="The least memory of each GPU.")
    gpu_model: Name | None = Field(None, description="One of the site's GPU models.")
    gpu_vendor: Name | None = Field(None, description="Such as `nvidia` or `amd`.")
    compute_capability: Version | None = Field(None, description="The least CUDA compute capability, such as `6.1`.")
    cpus: int | None = Field(None, ge=1, le=MAX_COUNT, description="CPUs in all.")
    memory: Size | None = Field(None, description="Main memory in all.")
    disk: Size | None = Field(None, description="Local disk on each node.")
    walltime: Duration | None = Field(None, description="The time limit.")
    nodes: int | None = Field(None, ge=1, le=MAX_COUNT, description="By default, as few as the GPUs need.")
    tasks: int | None = Field(None, ge=1, le=MAX_COUNT, description="Processes, as for MPI. They share the CPUs.")
    queue: Name | None = Field(None, description="A queue or partition. By default, that of the smallest fitting GPU.")

    @field_validator("memory")
    @classmethod
    def _some_memory(cls, mib: int | None) -> int | None:
        if mib == 0:
            raise BadValue("A job cannot run without memory.", 'Give a size such as "4G", or leave it out.')
        return mib


class JobSpec(StrictModel):
    """A job request."""

    account: Name | None = Field(None, description="The account's id. Someone who has only one may leave it out.")
    name: Text | None = Field(None, max_length=200, description="By default, the name in the script's directives.")
    script: Text = Field(description="At most 1 MiB. Its `#SBATCH` or `#$` lines are read and checked too.")
    script_name: Text | None = Field(
        None, max_length=255, description="The script's file name. It names a job that has no other name."
    )
    resources: Resources = Field({}, validate_default=True)
    modules: list[Annotated[Name, AfterValidator(_module)]] = Field(
        default_factory=list, max_length=100, description="Environment modules to load first."
    )
    env: dict[Variable, Value] = Field(
        default_factory=dict, max_length=500, description="Environment variables and secrets, at most 64 KiB in all."
    )
    args: list[Text] = Field(
        default_factory=list, max_length=1000, description="The script's arguments, at most 64 KiB in all."
    )
    workdir: Text | None = Field(
        None,
        max_length=1000,
        description="Where the job starts, in the workspace. A script's `--chdir` goes on from it.",
    )
    hold: bool = Field(False, description="Queue the job, but do not start it until it is released.")
    array: Name | None = Field(
        None, description="Task ids such as `1-9:2`, or `1-100%5` for five at once. Each sees `JOBGATE_TASK_ID`."
    )
    only_tasks: list[TaskId] | None = Field(
        None, min_length=1, max_length=MAX_TASKS, description="Run only these tasks of the array."
    )
    depends_on: list[UUID] = Field(default_factory=list, max_length=1000, description="Jobs that must complete first.")
    after: list[UUID] = Field(default_factory=list, max_length=1000, description="Jobs that must have ended first.")
    labels: dict[Name, LabelValue] = Field(
        default_factory=dict, max_length=MAX_LABELS, description="Your own names and values, to find jobs by."
    )
    notify: list[Occasion] = Field(default_factory=list, max_length=10, description="When to mail the job's owner.")
    setup: bool = Field(False, description="A small job without a GPU, to install packages, compile or download.")
    driver: bool = Field(False, description="A small job without a GPU that may run for days, for a workflow engine.")
    venv: Text | None = Field(None, description="A Python virtual environment in the workspace, to activate.")
    mounts: dict[FileName, Text] = Field(
        default_factory=dict,
        max_length=50,
        description="Links to make where the job starts, to paths in the workspace.",
    )
    sweep: dict[Parameter, Annotated[list[Text], Field(min_length=1)]] = Field(
        default_factory=dict,
        max_length=20,
        description="Makes an array with a task for each combination. `{NAME}` in `args` stands for the task's value.",
    )
    outputs: list[Annotated[Text, Field(max_length=1000)]] = Field(
        default_factory=list, max_length=100, description="What `jg fetch` gets, as paths from where the job starts."
    )
    interactive: bool = Field(False, description="Run the script on a terminal, to attach once the job runs.")
    app: Name | None = Field(None, description="The script serves this app of the site. `POST /apps` writes one.")

    @property
    def plain_env(self) -> dict[str, str]:
        return {name: value for name, value in self.env.items() if isinstance(value, str)}

    @property
    def secrets(self) -> dict[str, SecretStr]:
        return {name: value.secret for name, value in self.env.items() if isinstance(value, Secret)}

    @field_validator("script")
    @classmethod
    def _script_fits(cls, script: str) -> str:
        if len(script.encode()) > MAX_SCRIPT_BYTES:
            fix = "Put data and long programs into the workspace, and call them from a short script."
            raise BadValue("The script is larger than 1 MiB.", fix, InputCode.SCRIPT_TOO_LARGE)
        if not script.removeprefix("\ufeff").strip():
            raise BadValue("The script is empty.", "Give the commands that the job should run.")
        return script

    @field_validator("env", "args")
    @classmethod
    def _values_fit(cls, given: dict[str, str | Secret] | list[str]) -> dict[str, str | Secret] | list[str]:
        values = given.values() if isinstance(given, dict) else given
        texts = (value.secret.get_secret_value() if isinstance(value, Secret) else value for value in values)
        if sum(len(text.encode()) for text in texts) > MAX_VALUES_BYTES:
            raise BadValue("The values are larger than 64 KiB in all.", "Put them into a file in the workspace.")
        return given

    @field_validator("sweep")
    @classmethod
    def _sweep_fits(cls, sweep: dict[str, list[str]]) -> dict[str, list[str]]:
        if size_of(sweep) > MAX_TASKS:
            raise BadValue(f"The sweep has more than {MAX_TASKS:,} combinations.", "Give fewer values.")
        if sum(len(value.encode()) for values in sweep.values() for value in values) > MAX_VALUES_BYTES:
            raise BadValue("The values are larger than 64 KiB in all.", "Put them into a file in the workspace.")
        return sweep

    @field_validator("array")
    @classmethod
    def _array_reads(cls, text: str | None) -> str | None:
        if text is not None:
            parse_array(text)
        return text
