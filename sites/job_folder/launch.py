"""The `launch` file: a job's settings as quoted shell assignments, which the wrapper sources."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import chain
from string import Formatter

from sites.job_folder import hints
from sites.job_folder.agent_code import write_agent
from sites.specs.sweeps import strides
from sites.specs.verdict import Launch, Placement

_FIELDS = {
    "job_id": '"$jg_own_id"',
    "array_id": '"$jg_id"',
    "task_id": '"${jg_task:-0}"',
    "task_digit": '"$((${jg_task:-0} % 10))"',
    "restarts": '"${jg_requeued:-0}"',
    "sluid": '"$SLURM_JOB_SLUID"',
    "home": '"$HOME"',
    "user": '"$(id -un)"',
    "node": '"${HOSTNAME%%.*}"',
}
_MONITORS: dict[str | None, str] = {"nvidia-smi": "nvidia", "dcgm": "dcgm", "rocm-smi": "amd"}  # as gpus.sh calls them
_REQUIRE_SECRETS = '[ -r "$jg_folder/secrets" ] || { echo "jobgate: the secrets are gone" >&2; return 1; }'
_LOAD_SECRETS = 'set +xv; . "$jg_folder/secrets" || exit'


def launch_file(
    launch: Launch,
    placement: Placement,
    *,
    job_id: str,
    workspace: str,
    has_secrets: bool,
    may_enter: bool = False,
    poll_seconds: float = 5,
    gives_hints: bool = False,
) -> str:
    exports = {"JOBGATE_JOB_ID": job_id, "JOBGATE_JOB_NAME": launch.name, "JOBGATE_WORKSPACE": workspace}
    exports["JOBGATE_CHECK_SECONDS"] = str(round(2 * poll_seconds + 20))  # how long the stand-in waits for the gateway
    walltime_seconds = placement.walltime_seconds
    # The scheduler's clock starts before the wrapper's.
    nearly_walltime = max(1, walltime_seconds - min(30, max(3, walltime_seconds // 20)))
    lines = [
        *_exports(exports),
        '[ -z "$jg_task" ] || export JOBGATE_TASK_ID=$jg_task',
        f"jg_workdir={_folder_word(launch)}",
        f"jg_submit_dir={shlex.quote(posixpath.normpath(f'{workspace}/{launch.submit_dir or launch.workdir}'))}",
        f"jg_stdin={path_word(launch.stdin)}",
        f"jg_stdout={path_word(launch.stdout)}",
        f"jg_stderr={path_word(launch.stderr)}",
        f"jg_join={'yes' if launch.join_output else ''}",
        f"jg_append={'yes' if launch.append_output else ''}",
        f"jg_may_enter={'yes' if may_enter or launch.agent_arguments else ''}",
        f"jg_hints={f'${{jg_folder%/jobs/*}}/{hints.FILE}' if gives_hints else ''}",
        f"jg_nearly_walltime={nearly_walltime}",
        f"jg_gpus={placement.gpus} jg_nodes={placement.nodes}",
        f"jg_monitor={_MONITORS.get(launch.gpu_monitor, '')} jg_interval={launch.sample_seconds}",
        f"jg_mounts=({shlex.join(chain.from_iterable(launch.mounts.items()))})",
        f"jg_venv={shlex.quote(f'{workspace}/{launch.venv}') if launch.venv else ''}",
        f"jg_before=({shlex.join(launch.before)})",
        f"jg_modules=({shlex.join(launch.modules)})",
        f"jg_after=({shlex.join(launch.after)})",
        *([_REQUIRE_SECRETS] if has_secrets else []),
        "jg_set_environment() {",
        *launch.last,
        *(["PATH=$jg_folder/bin$jg_suffix:$PATH"] if launch.commands else []),
        '[ -z "$jg_venv" ] || export VIRTUAL_ENV=$jg_venv PATH=$jg_venv/bin:$PATH',
        # A set-up line may have turned tracing on. Any variable may be the user's from here on, even jg_folder.
        *([_LOAD_SECRETS] if has_secrets else []),
        *_exports(launch.env),
        "}",
        "jg_run() {",
        *_commands(launch.commands),
        *_sweep_values(launch.sweep),
        f'set -- {_interpreter(launch.script)} "$jg_folder/script" {_arguments(launch.args, launch.sweep)}',
        *_start(launch.agent_arguments),
        "}",
        "return 0",  # the file is written over in place, so an older version's tail may follow
    ]
    return "\n".join(lines) + "\n"


def _folder_word(launch: Launch) -> str:
    first, slash, rest = launch.workdir.partition("/")
    # Jobs of release 0.1.0 have no `submit_dir`, and their ~ is a folder in the workspace.
    is_home = first == "~" and launch.submit_dir is not None
    return f'"$HOME"{shlex.quote(slash + rest)}' if is_home else shlex.quote(launch.workdir)


def secrets_file(secrets: dict[str, str]) -> str:
    return "".join(f"{line}\n" for line in _exports(secrets))


def _sweep_values(sweep: dict[str, list[str]]) -> Iterable[str]:
    """Set each parameter's variable to this task's value, as `sites.specs.sweeps.parameters_of` chooses it."""
    for name, stride in strides(sweep).items():
        values = sweep[name]
        yield f"jg_values=({shlex.join(values)}); jg_of_{name}=${{jg_values[jg_task / {stride} % {len(values)}]}}"


def _arguments(args: list[str], sweep: dict[str, list[str]]) -> str:
    def word(argument: str) -> str:
        parts = re.split(r"\{(" + "|".join(sweep) + r")\}", argument) if sweep else [argument]
        return "".join(f'"$jg_of_{part}"' if place % 2 else shlex.quote(part) for place, part in enumerate(parts))

    return " ".join(map(word, args))


def _start(agent_arguments: list[str]) -> list[str]:
    if not agent_arguments:
        return ["jg_set_environment", 'exec "$@"']
    command, *options = agent_arguments
    return [
        write_agent(),
        f'set -- "$jg_agent" {command} "${{jg_runtime_dir:?}}" {shlex.join(options)} "$@"',
        "jg_set_environment",
        'jg_python "$@"',
        'echo "jobgate: the node lacks python3" >&2; return 127',
    ]


def _exports(variables: dict[str, str]) -> Iterable[str]:
    return (f"export {shlex.quote(f'{name}={value}')}" for name, value in variables.items())


def _interpreter(script: str) -> str:
    """Read the shebang as the kernel does. Calling the interpreter works on a file system mounted `noexec`, too."""
    return shlex.join(script.partition("\n")[0].removeprefix("#!").strip().split(maxsplit=1) or ["/bin/bash"])


def _commands(commands: dict[str, str]) -> Iterable[str]:
    if commands:
        yield 'jg_bin=$jg_folder/bin$jg_suffix; mkdir -p "$jg_bin"'
    for name, text in commands.items():
        file = f'"$jg_bin"/{shlex.quote(name)}'
        yield f"printf %s {shlex.quote(text)} >{file}; chmod +x {file}"


def path_word(pattern: str | None) -> str:
    word = ""
    for literal, field, width, _ in Formatter().parse(pattern or ""):
        word += shlex.quote(literal)
        if field:
            word += f'"$(printf %0{int(width.rstrip("d"))}d {_FIELDS[field]})"' if width else _FIELDS[field]
    return word


def fill_pattern(pattern: str, values: Mapping[str, str]) -> str:
    """Return the path that the wrapper makes of a pattern. Raise KeyError for a field that `values` lacks."""
    return "".join(
        literal + (values[field].zfill(int((width or "0").rstrip("d"))) if field else "")
        for literal, field, width, _ in Formatter().parse(pattern)
    )
