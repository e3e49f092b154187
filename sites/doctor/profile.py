"""Checking that a profile promises nothing that the cluster lacks. To promise less is the administrator's choice."""

from collections.abc import Iterator

from core.units import format_duration, format_size
from sites.discovery.discover import take_survey
from sites.discovery.survey import QueueFacts, Survey, shortest
from sites.doctor.findings import Finding, failed, passed, warning
from sites.doctor.session import Session
from sites.profiles.model import Nodes, Profile
from sites.schedulers.nodes import Node
from sites.schedulers.registry import scheduler_of

NOMINAL_MEMORY = 0.9  # a node reports less than its nominal memory


def profile(session: Session) -> Iterator[Finding]:
    ours = session.profile
    survey = take_survey(session.scheduler, session.connections[session.runner].run, ours)
    fix = f"Compare it with `jobgate site discover`, then run `jobgate site update {session.site.name} --profile FILE`."
    findings = [failed("profile", detail, fix) for detail in mismatches(ours, survey)]
    if survey.modules is None and ours.environment.has_modules:
        findings.append(
            warning("profile", "A login shell has no `module`.", "Set `has_modules` to false, if jobs have none.")
        )
    elif survey.modules and (gone := sorted(ours.modules.keys() - set(survey.modules))):
        findings.append(warning("profile", f"`module avail` does not list {', '.join(gone[:20])}.", fix))
    yield from findings or [passed("profile", "The cluster has its queues, nodes, GPUs, time limits and modules.")]


def mismatches(ours: Profile, survey: Survey) -> Iterator[str]:
    for name, queue in ours.queues.items():
        if queue.implicit:  # its name need not be the scheduler's
            nodes = [node for each in survey.queues.values() for node in each.nodes]
        elif facts := survey.queues.get(name):
            nodes = facts.nodes
            yield from () if queue.closed else _rules(ours, facts, survey)
        else:
            yield f"There is no queue {name}. The cluster has {', '.join(survey.queues)}."
            continue
        for kind in queue.nodes:
            if lack := _lack(kind, ours, nodes):
                yield f"No node of {name} has {lack}."
    yield from scheduler_of(ours).profile_mismatches(ours, survey)


def _rules(ours: Profile, facts: QueueFacts, survey: Survey) -> Iterator[str]:
    """Yield the scheduler's limits that the profile lacks.

    Slurm takes a job that breaks one of these, even with --test-only, and leaves it waiting for ever.
    """
    queue = ours.queues[facts.name]
    if facts.closed:
        yield f"The queue {facts.name} is closed. {facts.closed}"
    elif facts.qos and (queue.qos not in facts.qos if queue.qos else facts.needs_qos):
        yield f"Jobs in {facts.name} need the QoS {' or '.join(facts.qos)}, but they get {queue.qos or 'none'}."
    theirs = shortest(facts.max_seconds, survey.qos_seconds.get(queue.qos or (facts.qos or [""])[0]))
    promised = shortest(queue.max_walltime, ours.limits.max_walltime)
    if theirs and (not promised or promised > theirs):
        allowed = format_duration(promised) if promised else "any time"
        yield f"Jobs in {facts.name} may run {format_duration(theirs)}, but the profile allows {allowed}."


def _lack(kind: Nodes, ours: Profile, nodes: list[Node]) -> str | None:
    """Return the first figure of this kind that no node reaches together with those before it."""
    gpu = ours.gpus.get(kind.gpu or "")
    scheduler = scheduler_of(ours)
    asked_by = gpu and scheduler.gpu_name(gpu, ours)
    cards = f"{kind.gpus} of the GPU {kind.gpu}" + (f" (asked for as {asked_by})" if asked_by else "")
    # A node that is down may report no size.
    needs = [
        (cards, gpu, lambda node: gpu and scheduler.count_gpus(node, gpu, ours) >= kind.gpus),
        (f"{kind.cpus} CPUs", kind.cpus, lambda node: not node.cpus or _cpus(node) >= (kind.cpus or 0)),
        (
            f"{format_size(kind.memory or 0)} of memory",
            kind.memory,
            lambda node: not node.cpus or scheduler.node_memory(node, ours) >= (kind.memory or 0) * NOMINAL_MEMORY,
        ),
    ]
    met = []
    for words, is_stated, has in needs:
        if is_stated:
            met.append(words)
            if not (nodes := [node for node in nodes if has(node)]):  # type: ignore[no-untyped-call]
                return " and ".join(met)
    return None


def _cpus(node: Node) -> int:
    return max([node.cpus, *(slots.total for slots in node.slots.values())])
