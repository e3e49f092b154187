"""A plan as options of qsub, in the site's own spelling."""

import math
import shlex

from sites.codes import AdviceCode, InputCode
from sites.findings import Findings
from sites.policy.demand import Demand
from sites.policy.plan import Plan, SchedulerRequest
from sites.policy.wording import either
from sites.profiles import Profile, Queue
from sites.scripts.qsub_options import MEMORY_LIMITS


def slots(demand: Demand, queue: Queue, profile: Profile) -> int:
    if queue.whole_node:
        return 1
    gpus_as = profile.sge.gpus_as
    if demand.gpus and (gpus_as == "slots" or (gpus_as == "count_per_slot" and demand.gpus % demand.cpus)):
        return demand.gpus
    return demand.cpus


def qsub_request(plan: Plan, found: Findings) -> SchedulerRequest:
    sge, grant, array = plan.profile.sge, plan.grant, plan.array
    count = slots(plan.demand, plan.queue, plan.profile)
    pe = _parallel_environment(plan, count)
    options = [] if plan.queue.implicit else [["-q", plan.offer.best.queue]]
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
    return SchedulerRequest([*plan.wishes.passed_on, *map(shlex.split, sge.options), *options])


def _parallel_environment(plan: Plan, count: int) -> str | None:
    sge = plan.profile.sge
    if plan.queue.whole_node:
        return None
    if plan.demand.nodes > 1:
        return sge.multi_node_pe
    if plan.demand.tasks > 1 and sge.mpi_pe and plan.wishes.pe != sge.multi_node_pe:
        return sge.mpi_pe
    return plan.wishes.pe or (sge.pe if count > 1 else None)


def _gpus(plan: Plan, count: int, found: Findings) -> list[str]:
    sge, wishes, gpu = plan.profile.sge, plan.wishes, plan.offer.best.gpu
    hosts = list(wishes.hosts)
    resources = []
    if gpu and plan.demand.gpus:
        name = gpu.resource or sge.gpu_resource
        each = plan.demand.gpus // (count if sge.gpus_as == "count_per_slot" else plan.demand.nodes)
        if name and sge.gpus_as not in ("slots", "queue"):
            resources.append(name if sge.gpus_as == "flag" else f"{name}={each}")
        if wishes.gpu_memory and sge.gpu_memory_resource:
            # With more than the card reports, the job would wait for ever.
            floor = wishes.gpu_memory
            usable = next((each.usable_memory for each in plan.models.values() if (each.memory or 0) >= floor), None)
            resources.append(f"{sge.gpu_memory_resource}={min(floor, usable or floor)}M")
        if wishes.compute_capability and sge.compute_capability_resource:
            resources.append(f"{sge.compute_capability_resource}={wishes.compute_capability.replace('.', '')}")
        hosts += [] if gpu.resource else _hosts(plan, found)
    hosts = list(dict.fromkeys(hosts))
    pattern = "&".join(f"({each})" if "|" in each and len(hosts) > 1 else each for each in hosts)
    return resources + [f"h={pattern}"] * bool(hosts)


def _hosts(plan: Plan, found: Findings) -> list[str]:
    """Host patterns that keep the job on its models, where the profile has them."""
    if plan.pinned_to_hosts:
        return ["|".join(gpu.hosts or "" for gpu in plan.models.values())]
    sge, wishes = plan.profile.sge, plan.wishes
    avoided = {name: plan.profile.gpus[name] for name in plan.offer.avoided}
    below_a_floor = {
        name
        for name, gpu in avoided.items()
        if (sge.gpu_memory_resource and (gpu.memory or 0) < (wishes.gpu_memory or 0))
        or (
            sge.compute_capability_resource
            and float(gpu.compute_capability or 0) < float(wishes.compute_capability or 0)
        )
    }
    possible = [name for name in plan.rivals if name in avoided.keys() - below_a_floor and not avoided[name].hosts]
    if possible and all(gpu.hosts for gpu in plan.models.values()):
        return ["|".join(gpu.hosts or "" for gpu in plan.models.values())]
    if possible or (wishes.gpu_models and plan.profile.unlisted_gpus and not wishes.translated):
        detail = f"{plan.profile.name} cannot be asked for the {either(plan.models)} alone, so the job may get another."
        found.warn(AdviceCode.GPU_UNVERIFIED, "gpu_model", detail, "Give `gpu_memory`, if that is what matters.")
    return [
        f"!({gpu.hosts})" if "|" in gpu.hosts else f"!{gpu.hosts}"
        for name, gpu in avoided.items()
        if gpu.hosts and name not in below_a_floor
    ]


def _memory(plan: Plan, count: int, found: Findings) -> list[str]:
    """Keep the script's own resources. Add the site's only if it has none, or if the site's is the enforced limit."""
    sge, wishes, demand = plan.profile.sge, plan.wishes, plan.demand
    if not demand.memory:
        return []

    def share(name: str) -> str:
        is_per_slot = sge.memory_per == "slot" or name in MEMORY_LIMITS - {sge.memory_resource}
        return _size(math.ceil((demand.memory or 0) / (count if is_per_slot else demand.nodes)))

    resources = dict(wishes.memory_resources)
    follows_slots = count == wishes.written_slots or (wishes.memory and wishes.memory.per == "gpu")
    if "memory" in wishes.overridden or not follows_slots:
        resources = {name: share(name) for name in resources}
    if sge.memory_resource and (not resources or sge.memory_resource in MEMORY_LIMITS):
        resources.setdefault(sge.memory_resource, share(sge.memory_resource))
    if not resources and "memory" in found.lines:
        _warn_only_checked("memory", plan, found)
    return [f"{name}={value}" for name, value in resources.items()]


def _warn_only_checked(field: str, plan: Plan, found: Findings) -> None:
    detail = f"{plan.profile.name} has no way to reserve {field}. The figure is only checked."
    found.warn(AdviceCode.DIRECTIVE_IGNORED, field, detail, f"Nothing, unless the node runs out of {field}.")


def _others(plan: Plan, count: int, found: Findings) -> list[str]:
    sge, wishes, demand = plan.profile.sge, plan.wishes, plan.demand
    resources = [f"h_rt={_clock(plan.walltime)}", *_memory(plan, count, found)]
    if wishes.disk and sge.disk_resource:
        resources.append(f"{sge.disk_resource}={_size(wishes.disk)}")
    elif wishes.disk and "disk" in found.lines:
        _warn_only_checked("disk", plan, found)
    if demand.exclusive and sge.exclusive_resource:
        resources.append(f"{sge.exclusive_resource}=true")
    elif demand.exclusive:
        detail = f"{plan.profile.name} has no way to ask for a whole node."
        found.error(InputCode.OPTION_REFUSED, "exclusive", detail, "Remove the option.")
    if (signal := wishes.signal) and signal.name == "USR1" and signal.seconds < plan.walltime:
        resources.append(f"s_rt={_clock(plan.walltime - signal.seconds)}")
    elif signal:
        detail = f"Grid Engine can warn a job of its time limit only with USR1, before it: {signal.name} is not sent."
        found.warn(AdviceCode.NOT_TRANSLATED, "signal", detail, "Use --signal=B:USR1@60, and trap USR1.")
    return resources


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _size(mib: int) -> str:
    """Not every Grid Engine knows T."""
    return f"{mib}M" if mib % 1024 else f"{mib // 1024}G"
