"""A plan as options of sbatch."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from core.units import format_size
from sites.codes import AdviceCode
from sites.policy.memory import default_memory
from sites.policy.plan import Plan, SchedulerOptions
from sites.policy.totals import knows_cpus
from sites.schedulers.slurm.resource_options import ResourceOptions
from sites.schedulers.slurm.settings import SlurmSettings
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.wording import either


def sbatch_options(plan: Plan, spec: JobSpec, found: Diagnostics) -> SchedulerOptions:
    grant = plan.grant
    requested = plan.requested
    array = plan.array
    slurm = plan.profile.settings(SlurmSettings)
    resources = ResourceOptions(plan)
    days, minutes = divmod(plan.walltime // 60, 1440)
    asks_for_disk = requested.disk and (slurm.knows_disk or (requested.is_native and "disk" in found.lines))
    values: dict[str, object] = {
        "partition": None if plan.queue.implicit else plan.candidates.best.queue,
        "qos": plan.queue.qos or (grant and grant.qos),
        "account": grant and grant.scheduler_account,
        "reservation": grant and grant.reservation,
        "gres": _gres(plan, resources.options.pop("gres", None)),
        "constraint": _constraint(plan, found),
        **resources.options,
        "tmp": asks_for_disk and format_size(requested.disk or 0),
        "time": f"{f'{days}-' if days else ''}{minutes // 60:02}:{minutes % 60:02}:00",
        "array": array and array.ranges + (f"%{array.at_once}" if array.at_once else ""),
        "signal": requested.signal and f"B:{requested.signal.name}@{requested.signal.seconds}",
    }
    options = [[f"--{name}={value}"] for name, value in values.items() if value]
    if plan.totals.exclusive:
        options.append(["--exclusive"])
    if requested.overcommit:
        options.append(["--overcommit"])
    options += requested.passed_on
    options += [[option] for option in slurm.options if not values.get(option[2:].partition("=")[0])]
    return SchedulerOptions(options, list(_scheduler_variables(spec, requested.variables | resources.variables)))


def _gres(plan: Plan, gpus: str | None) -> str:
    """Join all generic resources, as sbatch obeys only the last --gres. Of two with one name, the script's counts."""
    entries = [*(plan.profile.settings(SlurmSettings).value_of("gres") or "").split(","), *plan.requested.gres]
    by_name = {entry.partition(":")[0]: entry for entry in entries}
    return ",".join(filter(None, [gpus, *by_name.values()]))


def _constraint(plan: Plan, found: Diagnostics) -> str:
    terms = [*plan.profile.settings(SlurmSettings).required_features, *plan.requested.features]
    gpus = plan.models.values()
    if plan.rivals and not any(gpu.gres_type for gpu in gpus):
        if all(gpu.feature for gpu in gpus):
            terms.append("|".join(gpu.feature or "" for gpu in gpus))
        else:
            detail = f"The profile has no way to tell the models apart, so the job may get the {either(plan.rivals)}."
            found.warn(AdviceCode.GPU_UNVERIFIED, "gpu_model", detail, "Tell an administrator, if it matters.")
    terms = list(dict.fromkeys(terms))
    return "&".join(f"({term})" if "|" in term and len(terms) > 1 else term for term in terms)


def _scheduler_variables(spec: JobSpec, variables: dict[str, str | None]) -> Iterator[str]:
    """Yield the lines that make the scheduler's variables what they would be for the script's own options."""
    for name, value in variables.items():
        if name == "SLURM_EXPORT_ENV" and (spec.env or spec.modules):
            continue  # it would keep the request's variables and modules from srun's tasks
        yield f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"


def with_default_memory(plan: Plan, most: int | None) -> Plan:
    totals = plan.totals
    memory_as = plan.profile.settings(SlurmSettings).memory_as
    memory = default_memory(totals, plan.candidates, plan.profile, plan.defaults, most, totals.nodes)
    # Under --mem each step takes all of a node's memory, so steps that are started together run one after another.
    may_have_steps = plan.requested.is_native or totals.cpus > totals.nodes
    is_per_cpu = may_have_steps and not memory_as and knows_cpus(totals, plan.candidates)
    if memory and (is_per_cpu or memory_as == "mem-per-cpu"):
        memory = max(1, memory // totals.cpus) * totals.cpus
    return replace(plan, totals=replace(totals, memory=memory), default_memory_is_per_cpu=is_per_cpu)
