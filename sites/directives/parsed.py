"""What a script's directives ask for, in terms that fit either scheduler."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from core.validation import LARGEST, BadValue, quote_value
from sites.specs.arrays import Array
from sites.specs.job import MAX_COUNT
from sites.specs.verdict import Occasion

UNLIMITED = LARGEST  # as a walltime
WHOLE_NODE = 0  # as an amount of memory

Per = Literal["job", "node", "task", "cpu", "gpu"]


class Amount(NamedTuple):
    value: int
    per: Per = "job"


class Signal(NamedTuple):
    """A warning to the script, some seconds before its time is up."""

    name: str
    seconds: int


@dataclass
class Requested:
    dialect: str | None = None  # the name of the scheduler whose directives were read
    translated: bool = False  # that is not the site's scheduler
    ignores_pbs: bool = False  # sbatch is told not to obey #PBS and #BSUB lines

    gpus: Amount | None = None
    cpus: Amount | None = None
    memory: Amount | None = None
    tasks: Amount | None = None
    nodes: int | None = None
    node_range: tuple[int, int | None] | None = None  # the least and the most, where `nodes` is left open
    min_cpus_per_node: int = 0
    overcommit: bool = False  # the tasks share a node's CPUs, however many they are
    exclusive: bool = False
    excludes_other_users: bool = False  # from its nodes, of which it gets only what it asks for
    disk: int | None = None
    walltime: int | None = None

    gpu_models: list[str] = field(default_factory=list)  # any of them will do
    gpu_vendor: str | None = None
    gpu_memory: int | None = None
    compute_capability: str | None = None
    queues: list[str] = field(default_factory=list)  # any of them will do
    qos: str | None = None
    account: str | None = None
    reservation: str | None = None

    name: str | None = None
    singleton: bool = False  # it waits for the account's earlier jobs of this name
    workdir: str | None = None  # relative to the folder from which the job is submitted
    stdin: str | None = None  # as written, with the dialect's placeholders
    stdout: str | None = None
    stderr: str | None = None
    join_output: bool = False
    append_output: bool = False
    array: Array | None = None
    hold: bool = False
    notify: list[Occasion] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    shell: str | None = None
    signal: Signal | None = None  # only where it has to be translated

    # These are in the site's own dialect, and stay empty when the script is translated.
    pe: str | None = None
    hosts: list[str] = field(default_factory=list)  # all of these patterns must match
    features: list[str] = field(default_factory=list)
    gres: list[str] = field(default_factory=list)
    passed_on: list[list[str]] = field(default_factory=list)  # harmless options, each with its arguments
    written: dict[str, int] = field(default_factory=dict)  # sbatch's options that give an amount
    written_cpus_per_node: int = 0  # as opposed to a `min_cpus_per_node` that follows from the tasks
    written_nodes: int | None = None  # sbatch's --nodes, unless it is a range
    typed_gpu_options: set[str] = field(default_factory=set)  # those of `written` that name a GPU type
    memory_resources: dict[str, str] = field(default_factory=dict)  # qsub's, that the site has
    written_slots: int = 1
    variables: dict[str, str] = field(default_factory=dict)  # what sbatch sets for options that it is not given

    overridden: set[str] = field(default_factory=set)  # the fields that the request's `resources` give

    @property
    def is_native(self) -> bool:
        """Return True if the script has directives of the site's own scheduler."""
        return self.dialect is not None and not self.translated

    @property
    def is_reshaped(self) -> bool:
        """Return True if the request changes a count on which the script's other counts may depend."""
        return bool(self.overridden & {"gpus", "tasks", "nodes"})


def unreadable(value: str, what: str, example: str) -> BadValue:
    if "$" in value or "{" in value:
        detail = f"{quote_value(value)} is not {what}: variables are not expanded in directives."
        return BadValue(detail, "Write the value out, or give it in the request's `resources`.")
    return BadValue(f"{quote_value(value)} is not {what}.", f"Give one such as {example}.")


def read_count(value: str, least: int = 1) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,9}", value) or not least <= int(value) <= MAX_COUNT:
        raise unreadable(value, f"a count from {least} to {MAX_COUNT}", "2")
    return int(value)
