"""A scheduler's nodes in the profile's terms: which GPUs are free, and whether a job would find room. No Django."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from sites.profiles.model import Profile
from sites.schedulers.nodes import Card, Node, NodeState
from sites.schedulers.registry import scheduler_of
from sites.specs.verdict import Placement


class GpuCount(BaseModel):
    """GPUs of one model."""

    model: str
    memory_mib: int | None
    total: int
    free: int | None  # None if the scheduler does not say


# Storage format: it is stored as JSON in `NodeSnapshot`. Give a new field a default, and rename or remove none.
class NodeView(BaseModel):
    """Nothing is free on a node that is not up."""

    name: str
    state: NodeState
    queues: list[str]
    cpus: int
    cpus_free: int
    memory_mib: int
    memory_free_mib: int
    gpus: list[GpuCount]
    cards: list[Card]
    reason: str = ""  # why it is not up; for administrators only


@dataclass(frozen=True)
class Capacity:
    """`is_free` is None if that cannot be told. The GPUs are those that the job may get."""

    is_free: bool | None
    gpus_free: int
    gpus_total: int


def view_nodes(nodes: Sequence[Node], profile: Profile) -> list[NodeView]:
    """Describe the nodes that the gateway's jobs can reach. An implicit queue's name need not be the scheduler's."""
    takes_any = any(queue.implicit for queue in profile.queues.values())
    return [_view(node, profile) for node in nodes if takes_any or profile.queues.keys() & set(node.queues)]


def totals(nodes: Sequence[NodeView]) -> list[GpuCount]:
    """Count GPUs by model. Free are those that are known to be, but 0 is claimed only if every node tells."""
    by_model: dict[str, list[GpuCount]] = {}
    for stock in (stock for node in nodes for stock in node.gpus):
        by_model.setdefault(stock.model, []).append(stock)
    summed = []
    for _, stocks in sorted(by_model.items()):
        free = sum(each.free or 0 for each in stocks)
        all_tell = all(each.free is not None for each in stocks)
        figures = {"total": sum(each.total for each in stocks), "free": free if free or all_tell else None}
        summed.append(stocks[0].model_copy(update=figures))
    return summed


def capacity_for(placement: Placement, models: Sequence[str] | None, nodes: Sequence[NodeView]) -> Capacity:
    """Work out whether the job fits on the nodes now. `models` are those that the job may get, or None for any."""
    gpus, cpus, memory = (
        math.ceil((figure or 0) / placement.nodes) for figure in (placement.gpus, placement.cpus, placement.memory_mib)
    )
    gpus_free = gpus_total = surely = perhaps = 0
    for node in nodes:
        if placement.queue and placement.queue not in node.queues:
            continue
        fitting = [each for each in node.gpus if gpus and (models is None or each.model in models)]
        free = sum(each.free or 0 for each in fitting)
        gpus_free = gpus_free + free
        gpus_total = gpus_total + sum(each.total for each in fitting)
        if node.cpus_free >= cpus and node.memory_free_mib >= memory:
            surely += free >= gpus
            perhaps += free + sum(each.total for each in fitting if each.free is None) >= gpus
    is_unclear = surely < placement.nodes <= perhaps or (gpus and not gpus_total)
    return Capacity(None if is_unclear else surely >= placement.nodes, gpus_free, gpus_total)


def _view(node: Node, profile: Profile) -> NodeView:
    is_up = node.state is NodeState.UP
    return NodeView(
        name=node.name,
        state=node.state,
        queues=list(node.queues),
        cpus=node.cpus,
        cpus_free=max(0, node.cpus - node.cpus_used) if is_up else 0,
        memory_mib=node.memory_mib,
        memory_free_mib=node.memory_free_mib if is_up else 0,
        gpus=[
            GpuCount(
                model=each.name,
                memory_mib=profile.gpus[each.name].memory if each.name in profile.gpus else None,
                total=each.total,
                free=each.free if is_up else 0,
            )
            for each in scheduler_of(profile).gpus_by_model(node, profile)
        ],
        cards=list(node.cards),
        reason="" if is_up else node.reason or node.raw,
    )
