"""From amounts per node, task, CPU or GPU to the job's totals."""

import math
from dataclasses import dataclass, replace

from sites.codes import AdviceCode, InputCode
from sites.findings import Findings
from sites.policy.offer import Offer
from sites.policy.wording import ask_for
from sites.profiles import Profile
from sites.scripts.wishes import WHOLE_NODE, Amount, Wishes
from sites.spec import Resources
from sites.validation import LARGEST


@dataclass(frozen=True)
class Demand:
    nodes: int
    tasks: int
    gpus: int
    cpus: int
    memory: int | None
    whole_memory: bool = False  # all that the nodes have
    exclusive: bool = False


def overlay(wishes: Wishes, resources: Resources, found: Findings) -> None:
    """Let the request's resources win over the script's."""
    given = {field: value for field, value in resources if value is not None}
    if resources.queue and wishes.queues and wishes.queues != [resources.queue]:
        wishes.qos = None  # it went with the script's own queue
    if resources.gpus == 0:
        wishes.gpu_models, wishes.gpu_memory, wishes.compute_capability = [], None, None
    if wishes.exclusive and given.keys() & {"gpus", "cpus"}:
        wishes.exclusive = False
        detail = "The request's own GPUs or CPUs count, so the job does not get whole nodes."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, "exclusive", detail, "Remove one or the other.")
    wishes.overridden = set(given)
    if wishes.is_reshaped:
        wishes.min_cpus_per_node = wishes.written.get("mincpus", 0)
    if resources.cpus:
        wishes.min_cpus_per_node, wishes.overcommit = 0, False
    if resources.nodes or resources.gpus is not None:
        wishes.pe = wishes.pe if wishes.nodes == 1 else None
    for field, value in given.items():
        found.lines.pop(field, None)
        if field in ("gpus", "cpus", "memory", "tasks"):
            setattr(wishes, field, Amount(value))
        elif field in ("queue", "gpu_model"):
            setattr(wishes, f"{field}s", [value])
        else:
            setattr(wishes, field, value)


def imply_gpus(wishes: Wishes, queues: list[str], profile: Profile, found: Findings) -> bool:
    """Whether the job uses a GPU. Describing one, or naming a queue that is made of them, asks for one."""
    described = wishes.gpu_memory or wishes.gpu_models or wishes.gpu_vendor or wishes.compute_capability
    named = [profile.queues[name] for name in queues]
    only_gpu_nodes = all(nodes.gpus for queue in named or profile.queues.values() for nodes in queue.nodes)
    if wishes.exclusive and only_gpu_nodes and not (wishes.gpus and wishes.gpus.value):
        wishes.gpus = Amount(1, "node")  # a whole node comes with its GPUs
    if wishes.gpus:
        if described and not wishes.gpus.value:
            detail = "The job describes a GPU, but asks for none."
            found.error(InputCode.CONFLICTING_OPTIONS, "gpus", detail, ask_for({"gpus": 1}))
        return wishes.gpus.value > 0
    by_queue = profile.scheduler == "sge" and profile.sge.gpus_as in ("slots", "queue")
    if named and only_gpu_nodes and all(queue.whole_node for queue in named):
        wishes.gpus = Amount(min(nodes.gpus for queue in named for nodes in queue.nodes))
    elif described or (named and only_gpu_nodes and by_queue):
        wishes.gpus = Amount(1, "node")
    return wishes.gpus is not None


def total(wishes: Wishes, offer: Offer, profile: Profile, *, spread: bool) -> tuple[Demand, Offer]:
    """`spread` lets a job that names no nodes have as many as its GPUs need."""
    nodes = wishes.nodes
    if not nodes:
        least, most = wishes.node_range or (1, None)
        nodes = max(least, min(_fewest_nodes(wishes, _on_nodes(wishes, 1, profile), offer, spread), most or LARGEST))
    demand = _on_nodes(wishes, nodes, profile)
    if not (wishes.exclusive or demand.whole_memory):
        return demand, offer
    offer = offer.where(lambda kind: kind.nodes.gpus * demand.nodes >= demand.gpus)
    best = offer.best
    offer = offer.where(lambda kind: (kind.queue, kind.model) == (best.queue, best.model))
    sizes = [kind.nodes for kind in offer.kinds]
    if wishes.exclusive:
        gpus = max(demand.gpus, demand.nodes * max(size.gpus for size in sizes))
        cpus = max(demand.cpus, demand.nodes * max(size.cpus or 0 for size in sizes))
        memory = _amount(wishes.memory, node=demand.nodes, gpu=gpus, cpu=cpus)
        demand = replace(demand, gpus=gpus, cpus=cpus, memory=memory, exclusive=True)
        if wishes.memory and wishes.memory.per == "cpu" and not knows_cpus(demand, offer):
            demand = replace(demand, whole_memory=True)
    if demand.whole_memory:
        demand = replace(demand, memory=demand.nodes * max(size.memory or 0 for size in sizes) or None)
    return demand, offer


def knows_cpus(demand: Demand, offer: Offer) -> bool:
    """Return False for a job that takes whole nodes whose CPUs the profile does not give."""
    return not demand.exclusive or all(kind.nodes.cpus for kind in offer.kinds)


def _amount(amount: Amount | None, **counts: int) -> int | None:
    return (amount.value * counts.get(amount.per, 1) or None) if amount else None


def _on_nodes(wishes: Wishes, nodes: int, profile: Profile) -> Demand:
    gpus = _amount(wishes.gpus, node=nodes) or 0
    tasks = _amount(wishes.tasks, node=nodes, gpu=gpus) or nodes
    gpus = _amount(wishes.gpus, node=nodes, task=tasks) or 0
    slots = gpus if profile.scheduler == "sge" and profile.sge.gpus_as in ("slots", "count_per_slot") else 0
    cpus = _amount(wishes.cpus, node=nodes, task=tasks, gpu=gpus) or max(tasks, slots)
    if profile.scheduler == "slurm" and wishes.cpus and wishes.cpus.per == "job":
        cpus = _rounded_for_slurm(cpus, nodes, tasks, gpus, profile)
    if profile.scheduler == "slurm" and not wishes.overcommit:
        cpus = max(cpus, tasks)
    cpus = max(cpus, nodes * wishes.min_cpus_per_node)
    memory = _amount(wishes.memory, node=nodes, gpu=gpus, cpu=cpus)
    return Demand(nodes, tasks, gpus, cpus, memory, bool(wishes.memory and wishes.memory.value == WHOLE_NODE))


def _rounded_for_slurm(cpus: int, nodes: int, tasks: int, gpus: int, profile: Profile) -> int:
    """Round a total up: Slurm gives as many CPUs to each task, or else to each GPU."""
    cpus = max(cpus, tasks)
    by_gpu = gpus and (profile.slurm.cpus_as == "cpus-per-gpu" or (cpus % gpus == 0 and tasks % nodes == 0))
    step = gpus if by_gpu else tasks
    return math.ceil(cpus / step) * step


def _fewest_nodes(wishes: Wishes, on_one: Demand, offer: Offer, spread: bool) -> int:
    tasks_per_node = bool(wishes.tasks and wishes.tasks.per == "node")
    if wishes.gpus and on_one.gpus:
        grows_with_nodes = wishes.gpus.per == "node" or (wishes.gpus.per == "task" and tasks_per_node)
        widest = max(kind.nodes.gpus for kind in offer.kinds)
        may_spread = spread or (wishes.written and "gpus" not in wishes.overridden)  # as sbatch would
        nodes = math.ceil(on_one.gpus / widest) if may_spread and widest and not grows_with_nodes else 1
    elif wishes.overcommit:
        nodes = 1
    else:
        cpus_per_task = math.ceil(on_one.cpus / on_one.tasks)
        room = max((kind.nodes.cpus or on_one.cpus) // cpus_per_task for kind in offer.kinds)
        nodes = math.ceil(on_one.tasks / room) if room and not tasks_per_node else 1
    counts = [kind.nodes.count or nodes for kind in offer.kinds]
    return min(nodes, sum(counts))
