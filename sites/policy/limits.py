"""Whether a job's totals fit the site's limits and its nodes. Each check narrows the offer to the nodes that fit."""

import math
from collections import Counter

from sites.codes import RuleCode
from sites.findings import Findings
from sites.policy.demand import Demand
from sites.policy.offer import Kind, Offer
from sites.policy.wording import Change, amount, ask_for
from sites.profiles import Profile
from sites.scripts.wishes import UNLIMITED, Wishes
from sites.units import format_duration, format_size
from sites.validation import LARGEST

LONGEST_WALLTIME = 365 * 86400  # where a site states no limit


def fit(demand: Demand, wishes: Wishes, offer: Offer, profile: Profile, found: Findings) -> Offer:
    offer = _gpus(demand, offer, profile, found)
    offer = _nodes(demand, offer, profile, found)
    offer = _whole_nodes(demand, wishes, offer, profile, found)
    if (most := profile.limits.max_tasks) and demand.tasks > most:
        detail = f"{profile.name} allows a job {amount('tasks', most)}, not {demand.tasks}."
        found.error(RuleCode.TOO_MANY_TASKS, "tasks", detail, ask_for({"tasks": most}))
    offer = _cpus(demand, offer, profile, found)
    offer = _size("memory", demand.memory, demand, offer, profile, found)
    return _size("disk", wishes.disk, demand, offer, profile, found)


def _these_nodes(offer: Offer, profile: Profile) -> str:
    queues = {kind.queue for kind in offer.kinds if not profile.queues[kind.queue].implicit}
    return f"The largest node that fits in {queues.pop() if len(queues) == 1 else profile.name}"


def _on_a_node(field: str, kind: Kind, demand: Demand, profile: Profile) -> int:
    """The CPUs, memory or disk that the job can have on one node."""
    whole: int | None = getattr(kind.nodes, field)
    if whole and profile.limits.share_by_gpu and demand.gpus and kind.nodes.gpus and field != "disk":
        return whole * min(math.ceil(demand.gpus / demand.nodes), kind.nodes.gpus) // kind.nodes.gpus
    return whole or LARGEST


def _with_its_gpus(demand: Demand, profile: Profile) -> str:
    shared = profile.limits.share_by_gpu and demand.gpus
    return f" with {amount('gpus', math.ceil(demand.gpus / demand.nodes))}" if shared else ""


def _most_nodes(offer: Offer, profile: Profile) -> dict[Kind, int]:
    """How many nodes a job on each kind can have: those of its queue, or one."""
    one_host = profile.scheduler == "sge" and not profile.sge.multi_node_pe
    counts: Counter[str] = Counter()
    for kind in offer.kinds:
        counts[kind.queue] += kind.nodes.count or LARGEST
    return {
        kind: 1 if one_host or profile.queues[kind.queue].whole_node else counts[kind.queue] for kind in offer.kinds
    }


def _gpus(demand: Demand, offer: Offer, profile: Profile, found: Findings) -> Offer:
    def each(kind: Kind) -> int:
        only_one = profile.scheduler == "sge" and profile.sge.gpus_as in ("flag", "queue")
        return min(kind.nodes.gpus, 1) if only_one and not profile.queues[kind.queue].whole_node else kind.nodes.gpus

    widest = max(map(each, offer.kinds))
    allowed = profile.limits.max_gpus or LARGEST
    if widest and demand.gpus > min(allowed, widest * demand.nodes):
        choices: list[Change] = [{"gpus": min(allowed, widest * demand.nodes)}]
        nodes = math.ceil(demand.gpus / widest)
        if demand.gpus > allowed:
            detail = f"{profile.name} allows a job {amount('gpus', allowed)}"
        else:
            detail = f"{_these_nodes(offer, profile)} gives a job {amount('gpus', widest)}"
            detail += f", so {demand.nodes} give {widest * demand.nodes}" if demand.nodes > 1 else ""
            roomy = offer.where(lambda kind: each(kind) == widest)
            if demand.gpus % nodes == 0 and nodes <= max(_most_nodes(roomy, profile).values()):
                choices.append({"nodes": nodes, "gpus": demand.gpus})
        found.error(RuleCode.TOO_MANY_GPUS, "gpus", f"{detail}; this one asks for {demand.gpus}.", ask_for(*choices))
    return offer.where(lambda kind: each(kind) * demand.nodes >= demand.gpus)


def _nodes(demand: Demand, offer: Offer, profile: Profile, found: Findings) -> Offer:
    most = _most_nodes(offer, profile)
    if demand.nodes > (available := max(most.values())):
        detail = f"{profile.name} can give such a job {amount('nodes', available)}, not {demand.nodes}."
        found.error(RuleCode.TOO_MANY_NODES, "nodes", detail, ask_for({"nodes": min(available, demand.tasks)}))
    elif demand.nodes > demand.tasks:
        detail = f"{amount('tasks', demand.tasks)} cannot use {demand.nodes} nodes."
        found.error(RuleCode.TOO_MANY_NODES, "nodes", detail, ask_for({"tasks": demand.nodes}))
    return offer.where(lambda kind: most[kind] >= demand.nodes)


def _whole_nodes(demand: Demand, wishes: Wishes, offer: Offer, profile: Profile, found: Findings) -> Offer:
    gpus, nodes = demand.gpus, demand.nodes
    several = nodes > 1 or (wishes.pe is not None and wishes.pe == profile.sge.multi_node_pe)

    def must_fill(kind: Kind) -> bool:
        return profile.queues[kind.queue].whole_node or (several and profile.limits.fill_nodes)

    def fits(kind: Kind) -> bool:
        if must_fill(kind):
            return gpus >= kind.nodes.gpus * nodes
        return gpus % nodes == 0 or (gpus > nodes and bool(wishes.written) and "gpus" not in wishes.overridden)

    if gpus and not any(map(fits, offer.kinds)):
        each = offer.best.nodes.gpus
        choices: list[Change] = [{"gpus": each * nodes}]
        if profile.queues[offer.best.queue].whole_node:
            detail = f"{offer.best.queue} gives a job a whole node with its {amount('gpus', each)}."
        elif must_fill(offer.best):
            every = "both GPUs" if each == 2 else f"all {amount('gpus', each)}"
            detail = f"A job on more than one node of {profile.name} must use {every} of each."
            choices.append({"nodes": 1} if gpus <= each else {"nodes": 1, "gpus": each})
        else:
            detail = f"{amount('gpus', gpus)} cannot be shared evenly among {nodes} nodes."
            choices = [{"gpus": math.ceil(gpus / nodes) * nodes}]
        found.error(RuleCode.WHOLE_NODES_REQUIRED, "gpus", detail, ask_for(*choices))
    offer = offer.where(fits) if gpus else offer
    if wishes.pe and all(profile.queues[kind.queue].whole_node for kind in offer.kinds):
        detail = f"{offer.best.queue} gives whole nodes, and a job there with a parallel environment never starts."
        found.error(RuleCode.PARALLEL_ENVIRONMENT_FORBIDDEN, "pe", detail, "Remove the -pe option.")
    return offer


def _cpus(demand: Demand, offer: Offer, profile: Profile, found: Findings) -> Offer:
    step = demand.tasks if profile.scheduler == "slurm" else 1
    by_task = profile.scheduler == "slurm" and not demand.exclusive and demand.cpus % demand.tasks == 0
    tasks_on_a_node = math.ceil(demand.tasks / demand.nodes)

    def room(kind: Kind) -> int:
        cpus = _on_a_node("cpus", kind, demand, profile)
        return cpus // tasks_on_a_node * demand.tasks if by_task else cpus * demand.nodes

    per_gpu = profile.limits.max_cpus_per_gpu
    allowed = per_gpu * demand.gpus if per_gpu and demand.gpus else LARGEST
    largest = max(_on_a_node("cpus", kind, demand, profile) for kind in offer.kinds)
    if demand.cpus > (most := min(allowed, max(map(room, offer.kinds)))):
        if demand.cpus > allowed:
            detail = f"{profile.name} allows {per_gpu} CPUs for each GPU; this job asks for {demand.cpus} with "
            detail += f"{amount('gpus', demand.gpus)}."
        else:
            detail = f"{_these_nodes(offer, profile)} gives a job{_with_its_gpus(demand, profile)} "
            detail += f"{amount('cpus', largest)}; this one asks for {demand.cpus}"
            detail += f" on {demand.nodes} nodes." if demand.nodes > 1 else "."
        fewer = min(allowed, largest * demand.nodes)
        choice: Change = {"cpus": most // step * step} if most >= demand.tasks else {"cpus": fewer, "tasks": fewer}
        if demand.exclusive:  # naming CPUs gives up the whole node, and its GPUs with it
            choice["gpus"] = demand.gpus
        found.error(RuleCode.TOO_MANY_CPUS, "cpus", detail, ask_for(choice))
    return offer.where(lambda kind: room(kind) >= demand.cpus)


def _size(field: str, asked: int | None, demand: Demand, offer: Offer, profile: Profile, found: Findings) -> Offer:
    nodes = demand.nodes if field == "memory" else 1  # disk is asked for on each node

    def room(kind: Kind) -> int:
        return min(_on_a_node(field, kind, demand, profile) * nodes, LARGEST - 1)

    if asked and asked > (most := max(map(room, offer.kinds))):
        code = RuleCode.TOO_MUCH_MEMORY if field == "memory" else RuleCode.TOO_MUCH_DISK
        detail = f"{_these_nodes(offer, profile)} gives a job{_with_its_gpus(demand, profile)} "
        detail += f"{amount(field, most // nodes)}; this one asks for {format_size(asked)}"
        detail += f" on {nodes} nodes." if nodes > 1 else "."
        found.error(code, field, detail, ask_for({field: most}))
    return offer.where(lambda kind: room(kind) >= (asked or 0))


def settle_walltime(
    asked: int | None, offer: Offer, profile: Profile, found: Findings, *, setup: bool
) -> tuple[int, Offer]:
    def longest(kind: Kind) -> int:
        limits = profile.queues[kind.queue].max_walltime, profile.limits.max_walltime
        return min(limit or LONGEST_WALLTIME for limit in limits)

    most = max(map(longest, offer.kinds))
    default = profile.setup.walltime if setup else profile.defaults.walltime
    walltime = asked or min(default or 3600, most)
    if profile.scheduler == "slurm":
        walltime = math.ceil(walltime / 60) * 60  # Slurm counts in minutes
    if not asked and not default:
        detail = f"{profile.name} wants every job to state its time limit, of at most {format_duration(most)}."
        found.error(RuleCode.WALLTIME_REQUIRED, "walltime", detail, ask_for({"walltime": walltime}))
    elif walltime > most:
        wanted = "no limit at all" if asked == UNLIMITED else format_duration(walltime)
        detail = f"Such a job may run {format_duration(most)} on {profile.name}; this one asks for {wanted}."
        fix = ask_for({"walltime": most // 60 * 60 or most})
        found.error(RuleCode.WALLTIME_TOO_LONG, "walltime", detail, f"{fix} Longer work can go on in a chain of jobs.")
    return walltime, offer.where(lambda kind: longest(kind) >= walltime)


def check_setup(demand: Demand, walltime: int, profile: Profile, found: Findings) -> None:
    cap = profile.setup
    for field, asked, most in (
        ("gpus", demand.gpus, 0),
        ("nodes", demand.nodes, 1),
        ("tasks", demand.tasks, cap.cpus),
        ("cpus", demand.cpus, cap.cpus),
        ("memory", LARGEST if demand.whole_memory else demand.memory or 0, cap.memory),
        ("walltime", walltime, cap.walltime),
    ):
        if asked > most:
            choice: Change = {field: most, "tasks": 1} if field == "cpus" and demand.tasks > 1 else {field: most}
            detail = f"A setup job on {profile.name} gets at most {amount(field, most)}."
            found.error(RuleCode.SETUP_TOO_LARGE, field, detail, f"{ask_for(choice)} Or send it as an ordinary job.")
