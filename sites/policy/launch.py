"""What the wrapper needs to start a job as its author and its site mean it."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from sites.codes import AdviceCode
from sites.findings import Findings
from sites.policy.files import with_folders, with_streams
from sites.policy.plan import Plan
from sites.scripts.text import with_shebang, without_sourcing
from sites.scripts.translation import JobFacts, array_variables, export, translate
from sites.spec import JobSpec
from sites.validation import shown
from sites.verdict import Launch


def prepare(
    spec: JobSpec,
    script: str,
    modules: list[str],
    plan: Plan,
    variables: dict[str, str | None],
    workspace: str | None,
    found: Findings,
) -> Launch:
    wishes, environment = plan.wishes, plan.profile.environment
    launch = Launch(
        name=spec.name or (wishes.name or spec.script_name or "job")[:200],
        script=script,
        args=spec.args,
        env={name: value for name, value in wishes.env.items() if name not in spec.env} | spec.plain_env,
        modules=modules,
        tasks=list(plan.array.ids) if plan.array else [],
        renumbered=bool(plan.array and plan.array.renumbered),
        tasks_at_once=min(plan.array.at_once or len(plan.array.ids), len(plan.array.ids)) if plan.array else 1,
        gpu_monitor=_gpu_monitor(plan),
        sample_seconds=environment.sample_interval,
        hold=spec.hold or wishes.hold,
        singleton=wishes.singleton,
        notify=list(dict.fromkeys(spec.notify or wishes.notify)),
    )
    launch = with_folders(launch, spec, wishes, workspace, found)
    if not spec.interactive:
        launch = with_streams(launch, wishes, workspace, found)
    facts = JobFacts(plan.placement(), plan.demand.tasks, wishes.array)
    supplies = translate(script, wishes, facts, plan.profile, found)

    for path in filter(None, (environment.prolog, environment.epilog)):
        script = without_sourcing(script, path)
    return replace(
        launch,
        script=_with_interpreter(script, wishes.shell, found),
        before=[*_source(environment.prolog), *environment.before, *_gpu_lines(plan), *supplies.before],
        last=[
            *_require_hosts(plan),
            *_scheduler_variables(spec, wishes.variables | variables),
            *_array_as_written(plan),
        ],
        after=[*environment.after, *_source(environment.epilog)],
        commands=supplies.commands,
    )


def _require_hosts(plan: Plan) -> list[str]:
    """Fail a job whose GPUs are asked for by the host, if its parallel environment packed it onto too few hosts."""
    nodes, profile = plan.demand.nodes, plan.profile
    if profile.scheduler != "sge" or profile.sge.gpus_as in ("slots", "count_per_slot") or not plan.demand.gpus:
        return []
    error = f"jobgate: the job got $NHOSTS of {nodes} nodes, and too few GPUs. Ask for one, or for all CPUs of each."
    return [f'[ "$NHOSTS" -ge {nodes} ] || {{ echo "{error}" >&2; exit 1; }}'] if nodes > 1 else []


def _scheduler_variables(spec: JobSpec, variables: dict[str, str | None]) -> Iterator[str]:
    """Yield the lines that make the scheduler's variables what they would be for the script's own options."""
    for name, value in variables.items():
        if name == "SLURM_EXPORT_ENV" and (spec.env or spec.modules):
            continue  # it would keep the request's variables and modules from srun's tasks
        yield f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"


def _array_as_written(plan: Plan) -> list[str]:
    """Scripts share out their work by these variables, whatever part of the array the scheduler got."""
    whole, part = plan.wishes.array, plan.array
    if whole and part and (part.renumbered or part.ids != whole.ids):
        return [export(array_variables(plan.profile.scheduler, whole))]
    return []


def _with_interpreter(script: str, shell: str | None, found: Findings) -> str:
    script = with_shebang(script, shell)
    if shell and shell.rpartition("/")[2] not in re.split(r"[/\s]", shebang := script.partition("\n")[0]):
        detail = f"The script runs by its first line, {shown(shebang)}, not by -S."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, "shell", detail, "Make the two agree.")
    return script


def _source(path: str | None) -> list[str]:
    return [f"source {shlex.quote(path)}"] if path else []


def _gpu_lines(plan: Plan) -> list[str]:
    variable = plan.profile.environment.gpu_variable
    # Empty for a job without a GPU, which must not use those of others.
    lines = [f'export CUDA_VISIBLE_DEVICES="${{{variable}-}}"'] if variable else []
    return lines + next((gpu.before for gpu in plan.models.values()), [])


def _gpu_monitor(plan: Plan) -> str | None:
    """On a site with both vendors' cards, those that its tool cannot read get their vendor's own."""
    tool, vendor = plan.profile.environment.gpu_monitor, next((gpu.vendor for gpu in plan.models.values()), "")
    return tool and {"nvidia": "dcgm" if tool == "dcgm" else "nvidia-smi", "amd": "rocm-smi"}.get(vendor)
