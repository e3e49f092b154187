"""From amounts per node, task, CPU or GPU to the job's totals."""

import math
from dataclasses import dataclass, replace

from core.codes import InputCode
from core.validation import LARGEST
from sites.codes import AdviceCode
from sites.directives.parsed import WHOLE_NODE, Amount, Requested
from sites.policy.candidates import Candidates
from sites.profiles.model import Profile
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import Resources
from sites.specs.wording import Share, ask_for


@dataclass(frozen=True)
class Totals:
    nodes: int
    tasks: int
    gpus: int
    cpus: int
    memory: int | None
    whole_memory: bool = False  # all that the nodes have
    exclusive: bool = False


def overlay(requested: Requested, resources: Resources, found: Diagnostics) -> None:
    """Let the request's resources win over the script's."""
    given = {field: value for field, value in resources if value is not None}
    if resources.queue and requested.queues and requested.queues != [resources.queue]:
        requested.qos = None  # it went with the script's own queue
    if resources.gpus == 0:
        requested.gpu_models = []
        requested.gpu_memory = None
        requested.compute_capability = None
    if requested.exclusive and given.keys() & {"gpus", "cpus"}:
        requested.exclusive = False
        detail = "The request's own GPUs or CPUs count, so the job does not get whole nodes."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, "exclusive", detail, "Remove one or the other.")
    requested.overridden = set(given)
    if requested.is_reshaped:
        requested.min_cpus_per_node = requested.written_cpus_per_node
    if resources.cpus:
        requested.min_cpus_per_node = 0
        requested.overcommit = False
    if resources.nodes or resources.gpus is not None:
        requested.pe = requested.pe if requested.nodes == 1 else None
    for field, value in given.items():
        found.lines.pop(field, None)
        found.shares.pop(field, None)
        if field in ("gpus", "cpus", "memory", "tasks"):
            setattr(requested, field, Amount(value))
        elif field in ("queue", "gpu_model"):
            setattr(requested, f"{field}s", [value])
        else:
            setattr(requested, field, value)


def imply_gpus(requested: Requested, queues: list[str], profile: Profile, found: Diagnostics) -> bool:
    """Return True if the job uses a GPU. Describing one, or naming a queue that is made of them, asks for one."""
    described = requested.gpu_memory or requested.gpu_models or requested.gpu_vendor or requested.compute_capability
    named = [profile.queues[name] for name in queues]
    only_gpu_nodes = all(nodes.gpus for queue in named or profile.queues.values() for nodes in queue.nodes)
    if requested.exclusive and only_gpu_nodes and not (requested.gpus and requested.gpus.value):
        requested.gpus = Amount(1, "node")  # a whole node comes with its GPUs
    if requested.gpus:
        if described and not requested.gpus.value:
            detail = "The job describes a GPU, but asks for none."
            found.error(InputCode.CONFLICTING_OPTIONS, "gpus", detail, ask_for({"gpus": 1}))
        return requested.gpus.value > 0
    if named and only_gpu_nodes and all(queue.whole_node for queue in named):
        requested.gpus = Amount(min(nodes.gpus for queue in named for nodes in queue.nodes))
    elif described or (named and only_gpu_nodes and profile.scheduler_settings.queue_gives_gpu):
        requested.gpus = Amount(1, "node")
    return requested.gpus is not None


def compute_totals(
    requested: Requested, candidates: Candidates, profile: Profile, *, spread: bool
) -> tuple[Totals, Candidates]:
    """Compute the job's totals. `spread` lets a job that names no nodes have as many as its GPUs need."""
    nodes = requested.nodes
    if not nodes:
        least, most = requested.node_range or (1, None)
        nodes = max(
            least, min(_fewest_nodes(requested, _on_nodes(requested, 1, profile), candidates, spread), most or LARGEST)
        )
    totals = _on_nodes(requested, nodes, profile)
    if not (requested.exclusive or totals.whole_memory):
        return totals, candidates
    candidates = candidates.where(lambda node_type: node_type.nodes.gpus * totals.nodes >= totals.gpus)
    best = candidates.best
    candidates = candidates.where(lambda node_type: (node_type.queue, node_type.model) == (best.queue, best.model))
    sizes = [node_type.nodes for node_type in candidates.node_types]
    if requested.exclusive:
        gpus = max(totals.gpus, totals.nodes * max(size.gpus for size in sizes))
        cpus = max(totals.cpus, totals.nodes * max(size.cpus or 0 for size in sizes))
        memory = _amount(requested.memory, node=totals.nodes, gpu=gpus, cpu=cpus)
        totals = replace(totals, gpus=gpus, cpus=cpus, memory=memory, exclusive=True)
        if requested.memory and requested.memory.per == "cpu" and not knows_cpus(totals, candidates):
            totals = replace(totals, whole_memory=True)
    if totals.whole_memory:
        totals = replace(totals, memory=totals.nodes * max(size.memory or 0 for size in sizes) or None)
    return totals, candidates


def note_shares(requested: Requested, totals: Totals, found: Diagnostics) -> None:
    """Remember which amounts the script gives for each node, task, CPU or GPU, so that fixes can do the same."""
    units = {
        "node": Share("node", totals.nodes),
        "task": Share("task", totals.tasks),
        "cpu": Share("CPU", totals.cpus),
        "gpu": Share("GPU", totals.gpus),
    }
    for field in ("gpus", "cpus", "memory", "tasks"):
        if (given := getattr(requested, field)) and given.per in units and field in found.lines:
            found.shares[field] = units[given.per]


def knows_cpus(totals: Totals, candidates: Candidates) -> bool:
    """Return False for a job that takes whole nodes whose CPUs the profile does not give."""
    return not totals.exclusive or all(node_type.nodes.cpus for node_type in candidates.node_types)


def _amount(amount: Amount | None, **counts: int) -> int | None:
    return (amount.value * counts.get(amount.per, 1) or None) if amount else None


def _on_nodes(requested: Requested, nodes: int, profile: Profile) -> Totals:
    gpus = _amount(requested.gpus, node=nodes) or 0
    tasks = _amount(requested.tasks, node=nodes, gpu=gpus) or nodes
    gpus = _amount(requested.gpus, node=nodes, task=tasks) or 0
    settings = profile.scheduler_settings
    fewest_cpus = max(tasks, gpus) if settings.gpu_takes_cpu else tasks
    cpus = _amount(requested.cpus, node=nodes, task=tasks, gpu=gpus) or fewest_cpus
    if requested.cpus and requested.cpus.per == "job":
        cpus = settings.round_cpus(cpus, nodes=nodes, tasks=tasks, gpus=gpus)
    if settings.gives_cpus_by_task and not requested.overcommit:
        cpus = max(cpus, tasks)
    cpus = max(cpus, nodes * requested.min_cpus_per_node)
    memory = _amount(requested.memory, node=nodes, gpu=gpus, cpu=cpus)
    return Totals(nodes, tasks, gpus, cpus, memory, bool(requested.memory and requested.memory.value == WHOLE_NODE))


def _fewest_nodes(requested: Requested, on_one: Totals, candidates: Candidates, spread: bool) -> int:
    tasks_per_node = bool(requested.tasks and requested.tasks.per == "node")
    if requested.gpus and on_one.gpus:
        grows_with_nodes = requested.gpus.per == "node" or (requested.gpus.per == "task" and tasks_per_node)
        widest = max(node_type.nodes.gpus for node_type in candidates.node_types)
        may_spread = spread or (requested.written and "gpus" not in requested.overridden)  # as sbatch would
        nodes = math.ceil(on_one.gpus / widest) if may_spread and widest and not grows_with_nodes else 1
    elif requested.overcommit:
        nodes = 1
    else:
        cpus_per_task = math.ceil(on_one.cpus / on_one.tasks)
        room = max((node_type.nodes.cpus or on_one.cpus) // cpus_per_task for node_type in candidates.node_types)
        nodes = math.ceil(on_one.tasks / room) if room and not tasks_per_node else 1
    counts = [node_type.nodes.count or nodes for node_type in candidates.node_types]
    return min(nodes, sum(counts))
