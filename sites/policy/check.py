"""Checking a job from end to end."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from core.codes import InputCode
from sites.codes import RuleCode
from sites.directives.parsed import Requested
from sites.directives.reading import read_script
from sites.directives.text import with_unix_lines
from sites.policy import advice, grants, limits, modules
from sites.policy.candidates import candidates_with_gpu, candidates_without_gpu, in_open_queues, named_queues
from sites.policy.files import Folders
from sites.policy.interactive import agent_arguments, check_interactive
from sites.policy.launch import prepare
from sites.policy.memory import with_default_cpus
from sites.policy.plan import Plan, check_array_size, choose, resolve_array
from sites.policy.totals import compute_totals, imply_gpus, note_shares, overlay
from sites.profiles.model import Profile
from sites.schedulers.records import ALL_QUEUES, QueueDefaults
from sites.schedulers.registry import dialects_for, scheduler_of
from sites.specs.arrays import parse_array
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.job import JobSpec
from sites.specs.sweeps import size_of
from sites.specs.verdict import Verdict


def check_job(
    spec: JobSpec,
    profile: Profile,
    grant: Grant | None = None,
    *,
    workspace: str | None = None,
    own_folders: bool = False,
    defaults: Mapping[str, QueueDefaults] = MappingProxyType({}),
) -> Verdict:
    """Report every violation at once. Without a grant, only the site's rules apply.

    `workspace` is the account's, as an absolute path. `defaults` are the scheduler's own, by queue, as far as known.
    With `own_folders`, the job runs as a person's own Unix user, and its directives may name any folder.
    """
    found = Diagnostics()
    script = with_unix_lines(spec.script)
    dialects = dialects_for(profile)
    requested = read_script(script, profile, dialects, found, spec.resources.queue)
    misread = bool(found.errors)
    overlay(requested, spec.resources, found)
    if spec.array:
        requested.array = parse_array(spec.array)
        found.lines.pop("array", None)
    if spec.sweep:
        _make_sweep(spec, requested, found)

    if spec.interactive or spec.app:
        check_interactive(spec, requested, profile, found)

    loaded = modules.loads(spec.modules, script, found)
    cuda = modules.oldest_cuda(loaded)
    plan = _plan(requested, profile, grant, cuda, found, spec, defaults)
    if plan.totals.gpus:
        advice.on_resources(plan.totals, requested, plan.candidates, profile, found)
        advice.on_slices(plan.totals, plan.candidates, found)
        advice.on_gpu_job(plan.totals, requested, plan.walltime, script, profile, grant, found)
        if grant is None:
            advice.on_restriction(plan.candidates, profile, found)
    elif not (spec.setup or spec.driver):
        advice.on_job_without_gpu(script, cuda, found)
    to_load = modules.check_modules(loaded, profile, found, gpu_job=bool(plan.totals.gpus))
    asked = scheduler_of(profile).options(plan, spec, found)
    launch = prepare(spec, script, to_load, plan, asked.last_lines, dialects, Folders(workspace, own_folders), found)
    advice.on_thresholds(plan.totals.gpus, plan.walltime, launch, profile, found)
    options = asked.options
    if spec.interactive or spec.app:
        options += map(shlex.split, profile.interactive.options)
        launch = replace(launch, agent_arguments=agent_arguments(spec, profile))

    # What seems to be missing may stand on a line that could not be read.
    moot = (RuleCode.GPU_REQUIRED, RuleCode.WALLTIME_REQUIRED) if misread else ()
    if errors := [error for error in found.errors if error.code not in moot]:
        return Verdict(errors, found.warnings)
    directives = list(dict.fromkeys(" ".join(map(_quoted, option)) for option in options))
    return Verdict([], found.warnings, plan.placement(), directives, launch, plan.possible_models)


def _make_sweep(spec: JobSpec, requested: Requested, found: Diagnostics) -> None:
    whole = parse_array(f"0-{size_of(spec.sweep) - 1}")
    if requested.array and requested.array.ids != whole.ids:
        fix = f"Leave it out, or give {whole.ranges}%N to run N at once."
        found.error(InputCode.CONFLICTING_OPTIONS, "array", "A sweep numbers its tasks itself.", fix)
    requested.array = requested.array or whole
    for name in spec.sweep:
        if not any(f"{{{name}}}" in argument for argument in spec.args):
            detail = f"No argument holds {{{name}}}, so the tasks would not differ in it."
            found.error(InputCode.CONFLICTING_OPTIONS, "sweep", detail, f"Add one, such as --{name} {{{name}}}.")


def _plan(
    requested: Requested,
    profile: Profile,
    grant: Grant | None,
    cuda: str | None,
    found: Diagnostics,
    spec: JobSpec,
    defaults: Mapping[str, QueueDefaults],
) -> Plan:
    """Plan where the job runs. Each step goes on after an error, with the nodes that come closest."""
    queues = named_queues(requested, profile, found)
    cap = profile.driver if spec.driver else profile.setup if spec.setup else None
    if imply_gpus(requested, queues, profile, found):
        candidates = candidates_with_gpu(requested, profile, found, queues=queues, grant=grant, cuda=cuda)
    else:
        candidates = candidates_without_gpu(queues, profile, found, setup=bool(cap))
    totals, candidates = compute_totals(requested, candidates, profile, spread=profile.limits.fill_nodes)
    note_shares(requested, totals, found)
    candidates = limits.fit(totals, requested, candidates, profile, found)
    walltime, candidates = limits.resolve_walltime(requested.walltime, candidates, profile, found, cap)

    most_memory = None
    if grant:
        # The queue is not chosen yet, so the grant must hold in any of them.
        cpus_per_gpu = max(
            defaults.get(node_type.queue, QueueDefaults()).cpus_per_gpu or 0 for node_type in candidates.node_types
        )
        largest = with_default_cpus(totals, requested, cpus_per_gpu, profile)
        most_memory, candidates = grants.fit_grant(largest, requested, candidates, profile, grant, found)
    if cap:
        limits.check_cap(totals, walltime, cap, profile, found)
        most_memory = min(most_memory or cap.memory, cap.memory)
    if spec.driver and requested.array:
        found.error(InputCode.CONFLICTING_OPTIONS, "array", "A driver cannot be an array.", "Leave it out.")
    candidates = choose(in_open_queues(candidates, queues if requested.queues else [], profile, found))
    grants.check_names(requested, candidates.best.queue, profile, grant, found)
    if grant and requested.excludes_other_users:
        grants.check_exclusion(totals, candidates, grant, found)
    own_defaults = defaults.get(candidates.best.queue, QueueDefaults())
    totals = with_default_cpus(totals, requested, own_defaults.cpus_per_gpu or 0, profile)
    array = resolve_array(requested, spec.only_tasks, totals, profile, grant, found)
    check_array_size(array, defaults.get(ALL_QUEUES, QueueDefaults()).array_limit, found)
    plan = Plan(profile, grant, requested, totals, candidates, walltime, array, own_defaults)
    if totals.memory or totals.whole_memory:
        return plan
    return scheduler_of(profile).with_default_memory(plan, most_memory)


def _quoted(word: str) -> str:
    """Quote only the value of NAME=VALUE, as people write it."""
    name, equals, value = word.partition("=")
    return f"{name}={shlex.quote(value)}" if equals and re.fullmatch(r"[\w-]+", name) else shlex.quote(word)
