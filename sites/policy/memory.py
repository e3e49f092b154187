"""The memory and CPUs of a job that names none."""

from dataclasses import replace

from sites.policy.demand import Demand, knows_cpus
from sites.policy.offer import Offer
from sites.profiles import Profile
from sites.schedulers.interface import QueueDefaults
from sites.scripts.wishes import Wishes
from sites.validation import LARGEST


def with_default_cpus(demand: Demand, wishes: Wishes, cpus_per_gpu: int, profile: Profile) -> Demand:
    """Count the CPUs that Slurm adds for each GPU of a job that names none, and the memory that comes with them."""
    names_cpus = wishes.cpus and (wishes.cpus.per != "job" or profile.slurm.cpus_as != "none")
    cpus = demand.gpus * cpus_per_gpu
    if names_cpus or cpus <= demand.cpus:
        return demand
    if wishes.memory and wishes.memory.per == "cpu" and not demand.whole_memory:
        return replace(demand, cpus=cpus, memory=wishes.memory.value * cpus)
    return replace(demand, cpus=cpus)


def default_memory(
    demand: Demand, offer: Offer, profile: Profile, defaults: QueueDefaults, granted: int | None, units: int
) -> int | None:
    """Return the memory to ask for, or None to leave it to the scheduler. `units` is the job's nodes, or its slots."""
    can_ask = profile.slurm.memory_as != "none" if profile.scheduler == "slurm" else profile.sge.memory_resource
    if not can_ask:
        return None
    node = offer.best.nodes
    on_nodes = (node.memory or LARGEST) * demand.nodes
    if profile.defaults.memory:
        return min(profile.defaults.memory * units, granted or LARGEST, on_nodes)
    whole_nodes = max(kind.nodes.memory or LARGEST for kind in offer.kinds) * demand.nodes
    if granted is None or granted >= (_schedulers_default(demand, offer, defaults) or whole_nodes):
        return None
    # A node reports less than its nominal memory, hence the margin.
    share = demand.gpus / node.gpus if demand.gpus and node.gpus else demand.cpus / (node.cpus or demand.cpus)
    return max(1, min(granted, int((node.memory or LARGEST) * min(share, demand.nodes) * 0.9)))


def _schedulers_default(demand: Demand, offer: Offer, defaults: QueueDefaults) -> int | None:
    """Return None if it is not known, or is the whole node."""
    if demand.gpus and defaults.memory_per_gpu:
        return defaults.memory_per_gpu * demand.gpus
    if defaults.memory_per_cpu and knows_cpus(demand, offer):
        return defaults.memory_per_cpu * demand.cpus
    return defaults.memory_per_node and defaults.memory_per_node * demand.nodes
