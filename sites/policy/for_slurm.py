"""A plan as options of sbatch."""

from sites.codes import AdviceCode
from sites.findings import Findings
from sites.policy.plan import Plan, SchedulerRequest
from sites.policy.slurm_resources import ResourceOptions
from sites.policy.wording import either
from sites.units import format_size


def sbatch_request(plan: Plan, found: Findings) -> SchedulerRequest:
    grant, wishes, array, slurm = plan.grant, plan.wishes, plan.array, plan.profile.slurm
    resources = ResourceOptions(plan)
    days, minutes = divmod(plan.walltime // 60, 1440)
    asks_for_disk = wishes.disk and (slurm.knows_disk or (wishes.dialect == "slurm" and "disk" in found.lines))
    values: dict[str, object] = {
        "partition": None if plan.queue.implicit else plan.offer.best.queue,
        "qos": plan.queue.qos or (grant and grant.qos),
        "account": grant and grant.scheduler_account,
        "reservation": grant and grant.reservation,
        "gres": _gres(plan, resources.options.pop("gres", None)),
        "constraint": _constraint(plan, found),
        **resources.options,
        "tmp": asks_for_disk and format_size(wishes.disk or 0),
        "time": f"{f'{days}-' if days else ''}{minutes // 60:02}:{minutes % 60:02}:00",
        "array": array and array.ranges + (f"%{array.at_once}" if array.at_once else ""),
        "signal": wishes.signal and f"B:{wishes.signal.name}@{wishes.signal.seconds}",
    }
    options = [[f"--{name}={value}"] for name, value in values.items() if value]
    if plan.demand.exclusive:
        options.append(["--exclusive"])
    if wishes.overcommit:
        options.append(["--overcommit"])
    options += wishes.passed_on
    options += [[option] for option in slurm.options if not values.get(option[2:].partition("=")[0])]
    return SchedulerRequest(options, resources.variables)


def _gres(plan: Plan, gpus: str | None) -> str:
    """Join all generic resources, as sbatch obeys only the last --gres. Of two with one name, the script's counts."""
    entries = [*(plan.profile.slurm.value_of("gres") or "").split(","), *plan.wishes.gres]
    by_name = {entry.partition(":")[0]: entry for entry in entries}
    return ",".join(filter(None, [gpus, *by_name.values()]))


def _constraint(plan: Plan, found: Findings) -> str:
    terms = [*plan.profile.slurm.required_features, *plan.wishes.features]
    gpus = plan.models.values()
    if plan.rivals and not any(gpu.gres_type for gpu in gpus):
        if all(gpu.feature for gpu in gpus):
            terms.append("|".join(gpu.feature or "" for gpu in gpus))
        else:
            detail = f"The profile has no way to tell the models apart, so the job may get the {either(plan.rivals)}."
            found.warn(AdviceCode.GPU_UNVERIFIED, "gpu_model", detail, "Tell an administrator, if it matters.")
    terms = list(dict.fromkeys(terms))
    return "&".join(f"({term})" if "|" in term and len(terms) > 1 else term for term in terms)
