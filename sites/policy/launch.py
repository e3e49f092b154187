"""What the wrapper needs to start a job as its author and its site mean it."""

import re
import shlex
from dataclasses import replace

from core.validation import quote_value
from sites.codes import AdviceCode
from sites.directives.dialect import Dialect, Dialects, JobFacts
from sites.directives.text import with_shebang, without_sourcing
from sites.directives.translation import export, translate
from sites.policy.files import Folders, with_folders, with_streams
from sites.policy.plan import Plan
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.verdict import Launch

# A resource map grants ids such as `GPU0 GPU1`. CUDA wants numbers or UUIDs, with commas between.
_AS_FOR_CUDA = r"sed -E 's/ /,/g; s/(^|,)[A-Za-z_]+([0-9])/\1\2/g'"


def prepare(
    spec: JobSpec,
    script: str,
    modules: list[str],
    plan: Plan,
    last_lines: list[str],
    dialects: Dialects,
    folders: Folders,
    found: Diagnostics,
) -> Launch:
    requested = plan.requested
    environment = plan.profile.environment
    launch = Launch(
        name=spec.name or (requested.name or spec.script_name or "job")[:200],
        script=script,
        args=spec.args,
        env={name: value for name, value in requested.env.items() if name not in spec.env} | spec.plain_env,
        modules=modules,
        sweep=spec.sweep,
        tasks=list(plan.array.ids) if plan.array else [],
        renumbered=bool(plan.array and plan.array.renumbered),
        tasks_at_once=min(plan.array.at_once or len(plan.array.ids), len(plan.array.ids)) if plan.array else 1,
        gpu_monitor=_gpu_monitor(plan),
        sample_seconds=environment.sample_interval,
        hold=spec.hold or requested.hold,
        singleton=requested.singleton,
        notify=list(dict.fromkeys(spec.notify or requested.notify)),
    )
    launch = with_folders(launch, spec, requested, folders, found)
    if not spec.interactive:
        launch = with_streams(launch, requested, dialects, folders, found)
    facts = JobFacts(plan.placement(), plan.totals.tasks, requested.array)
    supplies = translate(script, requested, facts, plan.profile, dialects, found)

    for path in filter(None, (environment.prolog, environment.epilog)):
        script = without_sourcing(script, path)
    return replace(
        launch,
        script=_with_interpreter(script, requested.shell, found),
        before=[*_source(environment.prolog), *environment.before, *_gpu_lines(plan), *supplies.before],
        last=[*last_lines, *_array_as_written(plan, dialects.native)],
        after=[*environment.after, *_source(environment.epilog)],
        commands=supplies.commands,
    )


def _array_as_written(plan: Plan, dialect: Dialect) -> list[str]:
    """Export the whole array's bounds.

    Scripts share out their work by these variables, whatever part of the array the scheduler got.
    """
    whole = plan.requested.array
    part = plan.array
    if whole and part and (part.renumbered or part.ids != whole.ids):
        return [export(dialect.array_variables(whole))]
    return []


def _with_interpreter(script: str, shell: str | None, found: Diagnostics) -> str:
    script = with_shebang(script, shell)
    if shell and shell.rpartition("/")[2] not in re.split(r"[/\s]", shebang := script.partition("\n")[0]):
        detail = f"The script runs by its first line, {quote_value(shebang)}, not by -S."
        found.warn(AdviceCode.DIRECTIVE_IGNORED, "shell", detail, "Make the two agree.")
    return script


def _source(path: str | None) -> list[str]:
    return [f"source {shlex.quote(path)}"] if path else []


def _gpu_lines(plan: Plan) -> list[str]:
    variable = plan.profile.environment.gpu_variable
    # Empty for a job without a GPU, which must not use those of others.
    lines = [f'export CUDA_VISIBLE_DEVICES="$(echo ${{{variable}-}} | {_AS_FOR_CUDA})"'] if variable else []
    return lines + next((gpu.before for gpu in plan.models.values()), [])


def _gpu_monitor(plan: Plan) -> str | None:
    """Choose the tool that measures the job's GPUs.

    On a site with both vendors' cards, those that its tool cannot read get their vendor's own.
    """
    tool = plan.profile.environment.gpu_monitor
    vendor = next((gpu.vendor for gpu in plan.models.values()), "")
    return tool and {"nvidia": "dcgm" if tool == "dcgm" else "nvidia-smi", "amd": "rocm-smi"}.get(vendor)
