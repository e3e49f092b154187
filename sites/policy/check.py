"""Checking a job from end to end."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from sites.arrays import parse_array
from sites.codes import RuleCode
from sites.findings import Findings
from sites.grant import Grant
from sites.policy import advice, granted, limits, modules
from sites.policy.demand import imply_gpus, knows_cpus, overlay, total
from sites.policy.for_sge import qsub_request, slots
from sites.policy.for_slurm import sbatch_request
from sites.policy.interactive import ON_TERMINAL, settle_interactive
from sites.policy.launch import prepare
from sites.policy.memory import default_memory, with_default_cpus
from sites.policy.offer import named_queues, offer_with_gpu, offer_without_gpu
from sites.policy.plan import Plan, check_array_size, choose, settle_array
from sites.profiles import Profile
from sites.schedulers.interface import ALL_QUEUES, QueueDefaults
from sites.scripts.reading import read_script
from sites.scripts.text import with_unix_lines
from sites.scripts.wishes import Wishes
from sites.spec import JobSpec
from sites.verdict import Verdict


def check_job(
    spec: JobSpec,
    profile: Profile,
    grant: Grant | None = None,
    *,
    workspace: str | None = None,
    defaults: Mapping[str, QueueDefaults] = MappingProxyType({}),
) -> Verdict:
    """Report every violation at once. Without a grant, only the site's rules apply.

    `workspace` is the account's, as an absolute path. `defaults` are the scheduler's own, by queue, as far as known.
    """
    found = Findings()
    script = with_unix_lines(spec.script)
    wishes = read_script(script, profile, found, spec.resources.queue)
    misread = bool(found.errors)
    overlay(wishes, spec.resources, found)
    if spec.array:
        wishes.array = parse_array(spec.array)
        found.lines.pop("array", None)

    if spec.interactive:
        settle_interactive(spec, wishes, profile, found)

    loaded = modules.loads(spec.modules, script, found)
    cuda = modules.oldest_cuda(loaded)
    plan = _plan(wishes, profile, grant, cuda, found, spec, defaults)
    if plan.demand.gpus:
        advice.on_resources(plan.demand, wishes, plan.offer, profile, found)
        advice.on_gpu_job(plan.demand, wishes, plan.walltime, script, profile, grant, found)
        if grant is None:
            advice.on_restriction(plan.offer, profile, found)
    elif not spec.setup:
        advice.on_job_without_gpu(script, cuda, found)
    to_load = modules.check_modules(loaded, profile, found, gpu_job=bool(plan.demand.gpus))
    request = sbatch_request(plan, found) if profile.scheduler == "slurm" else qsub_request(plan, found)
    launch = prepare(spec, script, to_load, plan, request.variables, workspace, found)
    advice.on_thresholds(plan.demand.gpus, plan.walltime, launch, profile, found)
    options = request.options
    if spec.interactive:
        options += map(shlex.split, profile.interactive.options)
        launch = replace(launch, last=[*launch.last, ON_TERMINAL])

    # What seems to be missing may stand on a line that could not be read.
    moot = (RuleCode.GPU_REQUIRED, RuleCode.WALLTIME_REQUIRED) if misread else ()
    if errors := [error for error in found.errors if error.code not in moot]:
        return Verdict(errors, found.warnings)
    directives = list(dict.fromkeys(" ".join(map(_quoted, option)) for option in options))
    return Verdict([], found.warnings, plan.placement(), directives, launch, plan.possible_models)


def _plan(
    wishes: Wishes,
    profile: Profile,
    grant: Grant | None,
    cuda: str | None,
    found: Findings,
    spec: JobSpec,
    defaults: Mapping[str, QueueDefaults],
) -> Plan:
    """Each step goes on after an error, with the nodes that come closest."""
    queues, setup = named_queues(wishes, profile, found), spec.setup
    if imply_gpus(wishes, queues, profile, found):
        offer = offer_with_gpu(wishes, profile, found, queues=queues, grant=grant, cuda=cuda)
    else:
        offer = offer_without_gpu(queues, profile, found, setup=setup)
    demand, offer = total(wishes, offer, profile, spread=profile.limits.fill_nodes)
    offer = limits.fit(demand, wishes, offer, profile, found)
    walltime, offer = limits.settle_walltime(wishes.walltime, offer, profile, found, setup=setup)

    most_memory = None
    if grant:
        # The queue is not chosen yet, so the grant must hold in any of them.
        cpus_per_gpu = max(defaults.get(kind.queue, QueueDefaults()).cpus_per_gpu or 0 for kind in offer.kinds)
        largest = with_default_cpus(demand, wishes, cpus_per_gpu, profile)
        most_memory, offer = granted.fit_grant(largest, wishes, offer, profile, grant, found)
    if setup:
        limits.check_setup(demand, walltime, profile, found)
        most_memory = min(most_memory or profile.setup.memory, profile.setup.memory)
    offer = choose(offer)
    granted.check_names(wishes, offer.best.queue, profile, grant, found)
    if grant and wishes.excludes_other_users:
        granted.check_exclusion(demand, offer, grant, found)
    own_defaults = defaults.get(offer.best.queue, QueueDefaults())
    demand = with_default_cpus(demand, wishes, own_defaults.cpus_per_gpu or 0, profile)
    array = settle_array(wishes, spec.only_tasks, demand, profile, grant, found)
    check_array_size(array, defaults.get(ALL_QUEUES, QueueDefaults()).array_limit, found)
    plan = Plan(profile, grant, wishes, demand, offer, walltime, array, own_defaults)
    return plan if demand.memory or demand.whole_memory else _with_default_memory(plan, most_memory)


def _with_default_memory(plan: Plan, most: int | None) -> Plan:
    demand, profile = plan.demand, plan.profile
    is_slurm = profile.scheduler == "slurm"
    units = demand.nodes if is_slurm else slots(demand, plan.queue, profile)
    memory = default_memory(demand, plan.offer, profile, plan.defaults, most, units)
    # Under --mem each step takes all of a node's memory, so steps that are started together run one after another.
    may_have_steps = plan.wishes.dialect == "slurm" or demand.cpus > demand.nodes
    is_per_cpu = is_slurm and may_have_steps and not profile.slurm.memory_as and knows_cpus(demand, plan.offer)
    if memory and (is_per_cpu or profile.slurm.memory_as == "mem-per-cpu"):
        memory = max(1, memory // demand.cpus) * demand.cpus
    return replace(plan, demand=replace(demand, memory=memory), default_memory_is_per_cpu=is_per_cpu)


def _quoted(word: str) -> str:
    """Quote only the value of NAME=VALUE, as people write it."""
    name, equals, value = word.partition("=")
    return f"{name}={shlex.quote(value)}" if equals and re.fullmatch(r"[\w-]+", name) else shlex.quote(word)
