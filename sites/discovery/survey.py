"""What a cluster says that it has. `site discover` writes a profile from it, and `site doctor` compares one with it."""

import re
from dataclasses import dataclass, field

from sites.schedulers.nodes import Node


@dataclass
class QueueFacts:
    name: str
    nodes: list[Node]
    max_seconds: int | None
    settings: dict[str, str]  # in the scheduler's own words
    closed: str = ""  # why the account's jobs cannot run there
    doubts: list[str] = field(default_factory=list)
    qos: list[str] | None = None  # those that the account may use there, if that is known
    needs_qos: bool = False  # its default is not among them


@dataclass
class Survey:
    """A scheduler's subclass adds what only it has."""

    scheduler: str
    queues: dict[str, QueueFacts]
    cluster_name: str = ""
    max_array_id: int | None = None
    modules: list[str] | None = None  # None if there is no `module`
    qos_seconds: dict[str, int | None] = field(default_factory=dict)  # each QoS's time limit


def is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.@+-]{0,199}", name, re.ASCII))


def shortest(*limits: int | None) -> int | None:
    return min(filter(None, limits), default=None)
