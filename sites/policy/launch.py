"""What the wrapper needs to start a job as its author and its site mean it."""

import re
import shlex
from dataclasses import replace

from sites.codes import AdviceCode
from sites.findings import Findings
from sites.policy.plan import Plan
from sites.scripts.paths import inside_workspace, output_pattern, unexpanded_variable
from sites.scripts.text import with_shebang, without_sourcing
from sites.scripts.translation import JobFacts, array_variables, export, translate
from sites.scripts.wishes import Wishes
from sites.spec import JobSpec
from sites.validation import BadValue, shown
from sites.verdict import Launch


def prepare(spec: JobSpec, script: str, modules: list[str], plan: Plan, found: Findings) -> Launch:
    wishes, environment = plan.wishes, plan.profile.environment
    launch = Launch(
        name=spec.name or (wishes.name or spec.script_name or "job")[:200],
        script=script,
        args=spec.args,
        env={name: value for name, value in wishes.env.items() if name not in spec.env} | spec.plain_env,
        workdir=_workdir(spec, wishes, found),
        join_output=wishes.join_output,
        append_output=wishes.append_output,
        modules=modules,
        tasks=list(plan.array.ids) if plan.array else [],
        renumbered=bool(plan.array and plan.array.renumbered),
        tasks_at_once=min(plan.array.at_once or len(plan.array.ids), len(plan.array.ids)) if plan.array else 1,
        gpu_monitor=_gpu_monitor(plan),
        sample_seconds=environment.sample_interval,
        hold=spec.hold or wishes.hold,
        notify=list(dict.fromkeys(spec.notify or wishes.notify)),
    )
    stdout = _output("stdout", wishes.stdout, launch, wishes, found)
    stderr = None if wishes.join_output else _output("stderr", wishes.stderr, launch, wishes, found)
    # For Grid Engine the one path may be a folder, which then gets a file for each stream.
    joined = wishes.join_output or (stdout is not None and stdout == stderr and wishes.dialect == "slurm")

    facts = JobFacts(plan.placement(), plan.demand.tasks, launch.workdir, wishes.array)
    supplies = translate(script, wishes, facts, plan.profile, found)

    for path in filter(None, (environment.prolog, environment.epilog)):
        script = without_sourcing(script, path)
    return replace(
        launch,
        script=_with_interpreter(script, wishes.shell, found),
        stdout=stdout,
        stderr=None if joined else stderr,
        join_output=joined,
        before=[*_source(environment.prolog), *environment.before, *_gpu_lines(plan), *supplies.before],
        last=_array_as_written(plan),
        after=[*environment.after, *_source(environment.epilog)],
        commands=supplies.commands,
    )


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


def _workdir(spec: JobSpec, wishes: Wishes, found: Findings) -> str:
    if spec.workdir:
        found.lines.pop("workdir", None)
    with found.reading("workdir"):
        workdir = inside_workspace(spec.workdir or wishes.workdir or ".")
        if not spec.workdir and (variable := unexpanded_variable(workdir, "slurm")):
            raise BadValue(f"{shown(variable)} is not expanded in a directive.", "Write the folder's name out.")
        return workdir
    return "."


def _output(stream: str, path: str | None, launch: Launch, wishes: Wishes, found: Findings) -> str | None:
    if not path or not wishes.dialect:
        return None
    with found.reading(stream):
        pattern = output_pattern(
            path,
            dialect=wishes.dialect,
            stream=stream,
            name=launch.name,
            workdir=launch.workdir,
            array=bool(launch.tasks),
        )
        if variable := unexpanded_variable(path, wishes.dialect):
            detail = f"{shown(variable)} is not expanded in a directive, and stays in the file's name."
            fix = "Use %j, %x or %a." if wishes.dialect == "slurm" else "Use $JOB_ID, $JOB_NAME or $TASK_ID."
            found.warn(AdviceCode.DIRECTIVE_IGNORED, stream, detail, fix)
        return pattern
    return None
