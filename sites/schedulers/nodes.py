"""What a scheduler says of its nodes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sites.profiles.model import Profile

UNKNOWN_MODEL = "unknown"


class NodeState(StrEnum):
    UP = "up"
    DRAINED = "drained"  # alive, but it takes no new jobs: drained, disabled, reserved or in maintenance
    DOWN = "down"


@dataclass(frozen=True)
class Gpus:
    """A node's GPUs under one name, which may be empty. Two names may count the same cards."""

    name: str
    total: int
    used: int | None  # None if the scheduler does not say

    @property
    def free(self) -> int | None:
        return None if self.used is None else max(0, self.total - self.used)


@dataclass(frozen=True)
class Card:
    """What a Grid Engine load sensor reports of one GPU."""

    name: str
    memory_free_mib: int | None = None
    percent: int | None = None
    processes: int | None = None


@dataclass(frozen=True)
class Slots:
    """A Grid Engine queue on one host. At some sites a slot is a GPU."""

    total: int
    used: int
    state: NodeState


@dataclass(frozen=True)
class Node:
    name: str
    state: NodeState
    raw: str  # the scheduler's own word for the state
    queues: tuple[str, ...]
    cpus: int  # 0 if the node has never reported
    cpus_used: int
    memory_mib: int
    memory_free_mib: int  # what further jobs can get
    gpus: tuple[Gpus, ...] = ()
    # Not every scheduler tells these:
    reason: str = ""  # why it is not up, in words that are for administrators
    disk_mib: int = 0
    features: tuple[str, ...] = ()
    other_gres: tuple[str, ...] = ()
    slots: Mapping[str, Slots] = field(default_factory=dict)
    cards: tuple[Card, ...] = ()
    offers: Mapping[str, str] = field(default_factory=dict)  # each resource's value, in full where that is known
    capacities: Mapping[str, str] = field(default_factory=dict)  # those that the administrator has set
    is_described: bool = True  # False if `qconf -se` was not asked, so that `gpus` and `cards` are unknown


def identify_model(node: Node, profile: Profile, clues: list[list[str]], own_name: str) -> str:
    """Identify a node's GPU model by the first clue that leaves only one, or else by what the node's queues have."""
    if not profile.unlisted_gpus:
        queues = [queue for name, queue in profile.queues.items() if name in node.queues or queue.implicit]
        clues = [*clues, list({nodes.gpu for queue in queues for nodes in queue.nodes if nodes.gpu})]
    return next((models[0] for models in clues if len(models) == 1), own_name or UNKNOWN_MODEL)
