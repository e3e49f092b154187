"""A plan as options of qsub, in the site's own spelling."""

import math
import shlex
from dataclasses import replace

from core.codes import InputCode
from sites.codes import AdviceCode
from sites.policy.memory import default_memory
from sites.policy.plan import Plan, SchedulerOptions
from sites.policy.totals import Totals
from sites.profiles.model import Profile, Queue
from sites.schedulers.gridengine.directives.option_tables import MEMORY_LIMITS
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.specs.diagnostics import Diagnostics
from sites.specs.wording import either


def slots(totals: Totals, queue: Queue, profile: Profile) -> int:
    if queue.whole_node:
        return 1
    gpus_as = profile.settings(GridEngineSettings).gpus_as
    if totals.gpus and (gpus_as == "slots" or (gpus_as == "count_per_slot" and totals.gpus % totals.cpus)):
        return totals.gpus
    return totals.cpus


def qsub_options(plan: Plan, found: Diagnostics) -> SchedulerOptions:
    sge = plan.profile.settings(GridEngineSettings)
    grant = plan.grant
    array = plan.array
    count = slots(plan.totals, plan.queue, plan.profile)
    pe = _parallel_environment(plan, count)
    options = [] if plan.queue.implicit else [["-q", plan.candidates.best.queue]]
    options += [["-pe", pe, str(count)]] if pe else []
    options += [["-l", resource] for resource in (*_gpus(plan, count, found), *_others(plan, count, found))]
    options += [shlex.split(option) for option in sge.multi_node_options if pe and pe == sge.multi_node_pe]
    values = {
        "-P": grant and grant.scheduler_account,
        "-ar": grant and grant.reservation,
        "-t": array and array.ranges,
        "-tc": array and array.at_once,
    }
    options += [[name, str(value)] for name, value in values.items() if value]
    # The site's own options come last, where they win.
    return SchedulerOptions([*plan.requested.passed_on, *map(shlex.split, sge.options), *options], _require_hosts(plan))


def _parallel_environment(plan: Plan, count: int) -> str | None:
    sge = plan.profile.settings(GridEngineSettings)
    if plan.queue.whole_node:
        return None
    if plan.totals.nodes > 1:
        return sge.multi_node_pe
    if plan.totals.tasks > 1 and sge.mpi_pe and plan.requested.pe != sge.multi_node_pe:
        return sge.mpi_pe
    return plan.requested.pe or (sge.pe if count > 1 else None)


def _gpus(plan: Plan, count: int, found: Diagnostics) -> list[str]:
    sge = plan.profile.settings(GridEngineSettings)
    requested = plan.requested
    gpu = plan.candidates.best.gpu
    hosts = list(requested.hosts)
    resources = []
    if gpu and plan.totals.gpus:
        name = gpu.resource or sge.gpu_resource
        each = plan.totals.gpus // (count if sge.gpus_as == "count_per_slot" else plan.totals.nodes)
        if name and sge.gpus_as not in ("slots", "queue"):
            resources.append(name if sge.gpus_as == "flag" else f"{name}={each}")
        if requested.gpu_memory and sge.gpu_memory_resource:
            # With more than the card reports, the job would wait for ever.
            floor = requested.gpu_memory
            usable = next((each.usable_memory for each in plan.models.values() if (each.memory or 0) >= floor), None)
            resources.append(f"{sge.gpu_memory_resource}={min(floor, usable or floor)}M")
        if requested.compute_capability and sge.compute_capability_resource:
            resources.append(f"{sge.compute_capability_resource}={requested.compute_capability.replace('.', '')}")
        hosts += [] if gpu.resource else _hosts(plan, found)
    hosts = list(dict.fromkeys(hosts))
    pattern = "&".join(f"({each})" if "|" in each and len(hosts) > 1 else each for each in hosts)
    return [*resources, f"h={pattern}"] if hosts else resources


def _hosts(plan: Plan, found: Diagnostics) -> list[str]:
    """Return host patterns that keep the job on its models, where the profile has them."""
    if plan.pinned_to_hosts:
        return ["|".join(gpu.hosts or "" for gpu in plan.models.values())]
    sge = plan.profile.settings(GridEngineSettings)
    requested = plan.requested
    avoided = {name: plan.profile.gpus[name] for name in plan.candidates.avoided}
    below_a_floor = {
        name
        for name, gpu in avoided.items()
        if (sge.gpu_memory_resource and (gpu.memory or 0) < (requested.gpu_memory or 0))
        or (
            sge.compute_capability_resource
            and float(gpu.compute_capability or 0) < float(requested.compute_capability or 0)
        )
    }
    possible = [name for name in plan.rivals if name in avoided.keys() - below_a_floor and not avoided[name].hosts]
    if possible and all(gpu.hosts for gpu in plan.models.values()):
        return ["|".join(gpu.hosts or "" for gpu in plan.models.values())]
    if possible or (requested.gpu_models and plan.profile.unlisted_gpus and not requested.translated):
        detail = f"{plan.profile.name} cannot be asked for the {either(plan.models)} alone, so the job may get another."
        found.warn(AdviceCode.GPU_UNVERIFIED, "gpu_model", detail, "Give `gpu_memory`, if that is what matters.")
    return [
        f"!({gpu.hosts})" if "|" in gpu.hosts else f"!{gpu.hosts}"
        for name, gpu in avoided.items()
        if gpu.hosts and name not in below_a_floor
    ]


def _memory(plan: Plan, count: int, found: Diagnostics) -> list[str]:
    """Keep the script's own resources. Add the site's only if it has none, or if the site's is the enforced limit."""
    sge = plan.profile.settings(GridEngineSettings)
    requested = plan.requested
    totals = plan.totals
    if not totals.memory:
        return []

    def share(name: str) -> str:
        is_per_slot = sge.memory_per == "slot" or name in MEMORY_LIMITS - {sge.memory_resource}
        return _size(math.ceil((totals.memory or 0) / (count if is_per_slot else totals.nodes)))

    resources = dict(requested.memory_resources)
    follows_slots = count == requested.written_slots or (requested.memory and requested.memory.per == "gpu")
    if "memory" in requested.overridden or not follows_slots:
        resources = {name: share(name) for name in resources}
    if sge.memory_resource and (not resources or sge.memory_resource in MEMORY_LIMITS):
        resources.setdefault(sge.memory_resource, share(sge.memory_resource))
    if not resources and "memory" in found.lines:
        _warn_only_checked("memory", plan, found)
    return [f"{name}={value}" for name, value in resources.items()]


def _warn_only_checked(field: str, plan: Plan, found: Diagnostics) -> None:
    detail = f"{plan.profile.name} has no way to reserve {field}. The figure is only checked."
    found.warn(AdviceCode.DIRECTIVE_IGNORED, field, detail, f"Nothing, unless the node runs out of {field}.")


def _others(plan: Plan, count: int, found: Diagnostics) -> list[str]:
    sge = plan.profile.settings(GridEngineSettings)
    requested = plan.requested
    totals = plan.totals
    resources = [f"h_rt={_clock(plan.walltime)}", *_memory(plan, count, found)]
    if requested.disk and sge.disk_resource:
        resources.append(f"{sge.disk_resource}={_size(requested.disk)}")
    elif requested.disk and "disk" in found.lines:
        _warn_only_checked("disk", plan, found)
    if totals.exclusive and sge.exclusive_resource:
        resources.append(f"{sge.exclusive_resource}=true")
    elif totals.exclusive:
        detail = f"{plan.profile.name} has no way to ask for a whole node."
        found.error(InputCode.OPTION_REFUSED, "exclusive", detail, "Remove the option.")
    if (signal := requested.signal) and signal.name == "USR1" and signal.seconds < plan.walltime:
        resources.append(f"s_rt={_clock(plan.walltime - signal.seconds)}")
    elif signal:
        detail = f"Grid Engine can warn a job of its time limit only with USR1, before it: {signal.name} is not sent."
        found.warn(AdviceCode.NOT_TRANSLATED, "signal", detail, "Use --signal=B:USR1@60, and trap USR1.")
    return resources


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _size(mib: int) -> str:
    """Format a size in M or G, since not every Grid Engine knows T."""
    return f"{mib}M" if mib % 1024 else f"{mib // 1024}G"


def _require_hosts(plan: Plan) -> list[str]:
    """Fail a job whose GPUs are asked for by the host, if its parallel environment packed it onto too few hosts."""
    nodes = plan.totals.nodes
    if nodes == 1 or not plan.totals.gpus or plan.profile.scheduler_settings.gpu_takes_cpu:
        return []
    error = f"jobgate: the job got $NHOSTS of {nodes} nodes, and too few GPUs. Ask for one, or for all CPUs of each."
    return [f'[ "$NHOSTS" -ge {nodes} ] || {{ echo "{error}" >&2; exit 1; }}']


def with_default_memory(plan: Plan, most: int | None) -> Plan:
    units = slots(plan.totals, plan.queue, plan.profile)
    memory = default_memory(plan.totals, plan.candidates, plan.profile, plan.defaults, most, units)
    return replace(plan, totals=replace(plan.totals, memory=memory))
