"""The memory and CPUs of a job that names none."""

from dataclasses import replace

from core.validation import LARGEST
from sites.directives.parsed import Requested
from sites.policy.candidates import Candidates
from sites.policy.totals import Totals, knows_cpus
from sites.profiles.model import Profile
from sites.schedulers.records import QueueDefaults


def with_default_cpus(totals: Totals, requested: Requested, cpus_per_gpu: int, profile: Profile) -> Totals:
    """Count the CPUs that the scheduler adds for each GPU of a job that names none, and their memory."""
    names_cpus = requested.cpus and (requested.cpus.per != "job" or profile.scheduler_settings.can_ask_for_cpus)
    cpus = totals.gpus * cpus_per_gpu
    if names_cpus or cpus <= totals.cpus:
        return totals
    if requested.memory and requested.memory.per == "cpu" and not totals.whole_memory:
        return replace(totals, cpus=cpus, memory=requested.memory.value * cpus)
    return replace(totals, cpus=cpus)


def default_memory(
    totals: Totals, candidates: Candidates, profile: Profile, defaults: QueueDefaults, granted: int | None, units: int
) -> int | None:
    """Return the memory to ask for, or None to leave it to the scheduler. `units` is the job's nodes, or its slots."""
    if not profile.scheduler_settings.can_ask_for_memory:
        return None
    node = candidates.best.nodes
    on_nodes = (node.memory or LARGEST) * totals.nodes
    if profile.defaults.memory:
        return min(profile.defaults.memory * units, granted or LARGEST, on_nodes)
    whole_nodes = max(node_type.nodes.memory or LARGEST for node_type in candidates.node_types) * totals.nodes
    if granted is None or granted >= (_schedulers_default(totals, candidates, defaults) or whole_nodes):
        return None
    # A node reports less than its nominal memory, hence the margin.
    share = totals.gpus / node.gpus if totals.gpus and node.gpus else totals.cpus / (node.cpus or totals.cpus)
    return max(1, min(granted, int((node.memory or LARGEST) * min(share, totals.nodes) * 0.9)))


def _schedulers_default(totals: Totals, candidates: Candidates, defaults: QueueDefaults) -> int | None:
    """Return None if it is not known, or is the whole node."""
    if totals.gpus and defaults.memory_per_gpu:
        return defaults.memory_per_gpu * totals.gpus
    if defaults.memory_per_cpu and knows_cpus(totals, candidates):
        return defaults.memory_per_cpu * totals.cpus
    return defaults.memory_per_node and defaults.memory_per_node * totals.nodes
