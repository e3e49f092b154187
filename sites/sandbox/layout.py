"""The few nodes and queues that stand in for a site, worked out from its profile."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from sites.profiles.model import Gpu, Nodes, Profile

# For figures that a profile leaves out: roomy, since nothing checks a job against them.
CPUS = 64
MEMORY_MIB = 512 * 1024
DISK_MIB = 1024 * 1024


@dataclass(frozen=True)
class Node:
    name: str
    cpus: int
    memory_mib: int
    disk_mib: int
    gpus: int
    gpu: Gpu | None


@dataclass(frozen=True)
class Queue:
    name: str
    nodes: list[Node]
    max_seconds: int | None
    qos: str | None
    implicit: bool
    whole_node: bool

    @property
    def has_gpus(self) -> bool:
        return any(node.gpus for node in self.nodes)


@dataclass(frozen=True)
class Layout:
    queues: list[Queue]

    @property
    def nodes(self) -> list[Node]:
        return [node for queue in self.queues for node in queue.nodes]

    @property
    def default_queue(self) -> Queue:
        return next((queue for queue in self.queues if queue.implicit), self.queues[0])


def layout_of(profile: Profile) -> Layout:
    """Plan one node of each type, since each costs a daemon, and two of each queue's first type, for jobs on two."""
    numbers = itertools.count(1)
    queues = []
    for name, queue in profile.queues.items():
        first = queue.nodes[0]
        kinds = [first, *queue.nodes] if first.count != 1 else queue.nodes
        nodes = [node_of(kind, profile, numbers) for kind in kinds]
        max_seconds = queue.max_walltime or profile.limits.max_walltime
        queues.append(Queue(name, nodes, max_seconds, queue.qos, queue.implicit, queue.whole_node))
    return Layout(queues)


def node_of(kind: Nodes, profile: Profile, numbers: Iterator[int]) -> Node:
    gpu = profile.gpus[kind.gpu] if kind.gpu else None
    return Node(
        name=host_name(gpu.hosts if gpu and gpu.hosts else "node*", next(numbers)),
        cpus=kind.cpus or CPUS,
        memory_mib=kind.memory or MEMORY_MIB,
        disk_mib=kind.disk or DISK_MIB,
        gpus=kind.gpus,
        gpu=gpu,
    )


def host_name(pattern: str, number: int) -> str:
    """Make a unique name that matches the first alternative of a pattern of hosts, where that leaves room for one."""
    name = re.sub(r"\[(.)[^]]*\]", r"\1", pattern.split("|")[0].strip("()"))
    numbered = re.sub(r"\*|\?+", lambda wildcard: str(number).zfill(len(wildcard[0])), name)
    return numbered if numbered != name else f"{name}-{number}"
