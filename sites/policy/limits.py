"""Whether a job's totals fit the site's limits and its nodes. Each check narrows the offer to the nodes that fit."""

import math
from collections import Counter

from core.units import format_duration, format_size
from core.validation import LARGEST
from sites.codes import RuleCode
from sites.directives.parsed import UNLIMITED, Requested
from sites.policy.candidates import Candidates, NodeType
from sites.policy.totals import Totals
from sites.profiles.model import Profile, Setup
from sites.specs.diagnostics import Diagnostics
from sites.specs.wording import Change, amount

LONGEST_WALLTIME = 365 * 86400  # where a site states no limit


def fit(
    totals: Totals, requested: Requested, candidates: Candidates, profile: Profile, found: Diagnostics
) -> Candidates:
    candidates = _gpus(totals, candidates, profile, found)
    candidates = _nodes(totals, candidates, profile, found)
    candidates = _whole_nodes(totals, requested, candidates, profile, found)
    if (most := profile.limits.max_tasks) and totals.tasks > most:
        detail = f"{profile.name} allows a job {amount('tasks', most)}, not {totals.tasks}."
        found.error(RuleCode.TOO_MANY_TASKS, "tasks", detail, found.ask_for({"tasks": most}))
    candidates = _cpus(totals, candidates, profile, found)
    candidates = _size("memory", totals.memory, totals, candidates, profile, found)
    return _size("disk", requested.disk, totals, candidates, profile, found)


def _these_nodes(candidates: Candidates, profile: Profile) -> str:
    queues = {node_type.queue for node_type in candidates.node_types if not profile.queues[node_type.queue].implicit}
    return f"The largest node that fits in {queues.pop() if len(queues) == 1 else profile.name}"


def _on_a_node(field: str, node_type: NodeType, totals: Totals, profile: Profile) -> int:
    """Return the CPUs, memory or disk that the job can have on one node."""
    whole: int | None = getattr(node_type.nodes, field)
    if whole and profile.limits.share_by_gpu and totals.gpus and node_type.nodes.gpus and field != "disk":
        return whole * min(math.ceil(totals.gpus / totals.nodes), node_type.nodes.gpus) // node_type.nodes.gpus
    return whole or LARGEST


def _with_its_gpus(totals: Totals, profile: Profile) -> str:
    shared = profile.limits.share_by_gpu and totals.gpus
    return f" with {amount('gpus', math.ceil(totals.gpus / totals.nodes))}" if shared else ""


def _most_nodes(candidates: Candidates, profile: Profile) -> dict[NodeType, int]:
    """Return how many nodes a job on each node type can have: those of its queue, or one."""
    one_host = not profile.scheduler_settings.spans_nodes
    counts: Counter[str] = Counter()
    for node_type in candidates.node_types:
        counts[node_type.queue] += node_type.nodes.count or LARGEST
    return {
        node_type: 1 if one_host or profile.queues[node_type.queue].whole_node else counts[node_type.queue]
        for node_type in candidates.node_types
    }


def _gpus(totals: Totals, candidates: Candidates, profile: Profile, found: Diagnostics) -> Candidates:
    def each(node_type: NodeType) -> int:
        only_one = profile.scheduler_settings.gives_one_gpu
        return (
            min(node_type.nodes.gpus, 1)
            if only_one and not profile.queues[node_type.queue].whole_node
            else node_type.nodes.gpus
        )

    widest = max(map(each, candidates.node_types))
    allowed = profile.limits.max_gpus or LARGEST
    if widest and totals.gpus > min(allowed, widest * totals.nodes):
        choices: list[Change] = [{"gpus": min(allowed, widest * totals.nodes)}]
        nodes = math.ceil(totals.gpus / widest)
        if totals.gpus > allowed:
            detail = f"{profile.name} allows a job {amount('gpus', allowed)}"
        else:
            detail = f"{_these_nodes(candidates, profile)} gives a job {amount('gpus', widest)}"
            detail += f", so {totals.nodes} give {widest * totals.nodes}" if totals.nodes > 1 else ""
            roomy = candidates.where(lambda node_type: each(node_type) == widest)
            if totals.gpus % nodes == 0 and nodes <= max(_most_nodes(roomy, profile).values()):
                choices.append({"nodes": nodes, "gpus": totals.gpus})
        found.error(
            RuleCode.TOO_MANY_GPUS, "gpus", f"{detail}; this one asks for {totals.gpus}.", found.ask_for(*choices)
        )
    return candidates.where(lambda node_type: each(node_type) * totals.nodes >= totals.gpus)


def _nodes(totals: Totals, candidates: Candidates, profile: Profile, found: Diagnostics) -> Candidates:
    most = _most_nodes(candidates, profile)
    if totals.nodes > (available := max(most.values())):
        detail = f"{profile.name} can give such a job {amount('nodes', available)}, not {totals.nodes}."
        found.error(RuleCode.TOO_MANY_NODES, "nodes", detail, found.ask_for({"nodes": min(available, totals.tasks)}))
    elif totals.nodes > totals.tasks:
        detail = f"{amount('tasks', totals.tasks)} cannot use {totals.nodes} nodes."
        found.error(RuleCode.TOO_MANY_NODES, "nodes", detail, found.ask_for({"tasks": totals.nodes}))
    return candidates.where(lambda node_type: most[node_type] >= totals.nodes)


def _whole_nodes(
    totals: Totals, requested: Requested, candidates: Candidates, profile: Profile, found: Diagnostics
) -> Candidates:
    gpus = totals.gpus
    nodes = totals.nodes
    several = nodes > 1 or profile.scheduler_settings.means_several_nodes(requested.pe)

    def must_fill(node_type: NodeType) -> bool:
        return profile.queues[node_type.queue].whole_node or (several and profile.limits.fill_nodes)

    def fits(node_type: NodeType) -> bool:
        if must_fill(node_type):
            return gpus >= node_type.nodes.gpus * nodes
        return gpus % nodes == 0 or (gpus > nodes and bool(requested.written) and "gpus" not in requested.overridden)

    if gpus and not any(map(fits, candidates.node_types)):
        each = candidates.best.nodes.gpus
        choices: list[Change] = [{"gpus": each * nodes}]
        if profile.queues[candidates.best.queue].whole_node:
            detail = f"{candidates.best.queue} gives a job a whole node with its {amount('gpus', each)}."
        elif must_fill(candidates.best):
            every = "both GPUs" if each == 2 else f"all {amount('gpus', each)}"
            detail = f"A job on more than one node of {profile.name} must use {every} of each."
            choices.append({"nodes": 1} if gpus <= each else {"nodes": 1, "gpus": each})
        else:
            detail = f"{amount('gpus', gpus)} cannot be shared evenly among {nodes} nodes."
            choices = [{"gpus": math.ceil(gpus / nodes) * nodes}]
        found.error(RuleCode.WHOLE_NODES_REQUIRED, "gpus", detail, found.ask_for(*choices))
    candidates = candidates.where(fits) if gpus else candidates
    if requested.pe and all(profile.queues[node_type.queue].whole_node for node_type in candidates.node_types):
        detail = f"{candidates.best.queue} gives whole nodes, and a job there with a parallel environment never starts."
        found.error(RuleCode.PARALLEL_ENVIRONMENT_FORBIDDEN, "pe", detail, "Remove the -pe option.")
    return candidates


def _cpus(totals: Totals, candidates: Candidates, profile: Profile, found: Diagnostics) -> Candidates:
    gives_by_task = profile.scheduler_settings.gives_cpus_by_task
    step = totals.tasks if gives_by_task else 1
    by_task = gives_by_task and not totals.exclusive and totals.cpus % totals.tasks == 0
    tasks_on_a_node = math.ceil(totals.tasks / totals.nodes)

    def room(node_type: NodeType) -> int:
        cpus = _on_a_node("cpus", node_type, totals, profile)
        return cpus // tasks_on_a_node * totals.tasks if by_task else cpus * totals.nodes

    per_gpu = profile.limits.max_cpus_per_gpu
    allowed = per_gpu * totals.gpus if per_gpu and totals.gpus else LARGEST
    largest = max(_on_a_node("cpus", node_type, totals, profile) for node_type in candidates.node_types)
    if totals.cpus > (most := min(allowed, max(map(room, candidates.node_types)))):
        if totals.cpus > allowed:
            detail = f"{profile.name} allows {per_gpu} CPUs for each GPU; this job asks for {totals.cpus} with "
            detail += f"{amount('gpus', totals.gpus)}."
        else:
            detail = f"{_these_nodes(candidates, profile)} gives a job{_with_its_gpus(totals, profile)} "
            detail += f"{amount('cpus', largest)}; this one asks for {totals.cpus}"
            detail += f" on {totals.nodes} nodes." if totals.nodes > 1 else "."
        fewer = min(allowed, largest * totals.nodes)
        choice: Change = {"cpus": most // step * step} if most >= totals.tasks else {"cpus": fewer, "tasks": fewer}
        if totals.exclusive:  # naming CPUs gives up the whole node, and its GPUs with it
            choice["gpus"] = totals.gpus
        found.error(RuleCode.TOO_MANY_CPUS, "cpus", detail, found.ask_for(choice))
    return candidates.where(lambda node_type: room(node_type) >= totals.cpus)


def _size(
    field: str, asked: int | None, totals: Totals, candidates: Candidates, profile: Profile, found: Diagnostics
) -> Candidates:
    nodes = totals.nodes if field == "memory" else 1  # disk is asked for on each node

    def room(node_type: NodeType) -> int:
        return min(_on_a_node(field, node_type, totals, profile) * nodes, LARGEST - 1)

    if asked and asked > (most := max(map(room, candidates.node_types))):
        code = RuleCode.TOO_MUCH_MEMORY if field == "memory" else RuleCode.TOO_MUCH_DISK
        detail = f"{_these_nodes(candidates, profile)} gives a job{_with_its_gpus(totals, profile)} "
        detail += f"{amount(field, most // nodes)}; this one asks for {format_size(asked)}"
        detail += f" on {nodes} nodes." if nodes > 1 else "."
        found.error(code, field, detail, found.ask_for({field: most}))
    return candidates.where(lambda node_type: room(node_type) >= (asked or 0))


def resolve_walltime(
    asked: int | None, candidates: Candidates, profile: Profile, found: Diagnostics, cap: Setup | None
) -> tuple[int, Candidates]:
    def longest(node_type: NodeType) -> int:
        limits = profile.queues[node_type.queue].max_walltime, profile.limits.max_walltime
        return min(limit or LONGEST_WALLTIME for limit in limits)

    most = max(map(longest, candidates.node_types))
    default = cap.walltime if cap else profile.defaults.walltime
    walltime = asked or min(default or 3600, most)
    step = profile.scheduler_settings.walltime_step_seconds
    walltime = math.ceil(walltime / step) * step
    if not asked and not default:
        detail = f"{profile.name} wants every job to state its time limit, of at most {format_duration(most)}."
        found.error(RuleCode.WALLTIME_REQUIRED, "walltime", detail, found.ask_for({"walltime": walltime}))
    elif walltime > most:
        wanted = "no limit at all" if asked == UNLIMITED else format_duration(walltime)
        detail = f"Such a job may run {format_duration(most)} on {profile.name}; this one asks for {wanted}."
        fix = found.ask_for({"walltime": most // 60 * 60 or most})
        found.error(RuleCode.WALLTIME_TOO_LONG, "walltime", detail, f"{fix} Longer work can go on in a chain of jobs.")
    return walltime, candidates.where(lambda node_type: longest(node_type) >= walltime)


def check_cap(totals: Totals, walltime: int, cap: Setup, profile: Profile, found: Diagnostics) -> None:
    """Hold a setup job or a driver to its size."""
    kind, code = (
        ("driver", RuleCode.DRIVER_TOO_LARGE) if cap is profile.driver else ("setup job", RuleCode.SETUP_TOO_LARGE)
    )
    for field, asked, most in (
        ("gpus", totals.gpus, 0),
        ("nodes", totals.nodes, 1),
        ("tasks", totals.tasks, cap.cpus),
        ("cpus", totals.cpus, cap.cpus),
        ("memory", LARGEST if totals.whole_memory else totals.memory or 0, cap.memory),
        ("walltime", walltime, cap.walltime),
    ):
        if asked > most:
            choice: Change = {field: most, "tasks": 1} if field == "cpus" and totals.tasks > 1 else {field: most}
            detail = f"A {kind} on {profile.name} gets at most {amount(field, most)}."
            found.error(code, field, detail, f"{found.ask_for(choice)} Or send it as an ordinary job.")
