"""Jobs that a job submits with sbatch."""

import posixpath
import re
import shlex

from sites.directives.lines import Word, words
from sites.profiles.model import Profile
from sites.schedulers.base import Call
from sites.schedulers.records import Description, Submission, UnreadableOutput, output_of, read_timestamp
from sites.schedulers.slurm.commands import PLAIN
from sites.schedulers.slurm.directives import option_tables as table
from sites.schedulers.slurm.directives.syntax import WORD_PIECES, options, sbatch_lines
from sites.schedulers.slurm.settings import SlurmSettings
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.ssh.framing import Answer

# These ask for no resource, and mean in a job what they mean on the login node.
UNCHECKED = {
    "begin", "chdir", "comment", "dependency", "error", "export", "export-file", "get-user-env", "input", "job-name",
    "mail-type", "mail-user", "open-mode", "output", "parsable", "quiet", "verbose", "wait", "wrap",
}  # fmt: skip


def _pattern(names: set[str]) -> str:
    letters = "".join(letter for letter, name in table.SHORT.items() if name in names)
    return f"^(--({'|'.join(sorted(names))})(=|$)|-[{letters}])"


STAND_IN_HEADER = f"""\
jg_prefix='#SBATCH' jg_directives_end='^[[:space:]]*[^#[:space:]]' jg_shell_option=''
jg_submitter=${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}
jg_without_value='{_pattern(table.WITHOUT_VALUE | table.OPTIONAL_VALUE)}|=|^-[^-].'
jg_unchecked='{_pattern(UNCHECKED)}'
jg_no_job='{_pattern({"help", "test-only", "usage", "version"})}'
# These describe the job that submits, and in the new one they would contradict its own options.
unset "${{!SLURM_MEM_PER_@}}" "${{!SLURM_CPU@}}" "${{!SLURM_GPUS@}}" "${{!SLURM_NTASKS@}}" "${{!SLURM_ARRAY_@}}"
unset SLURM_NPROCS SLURM_TRES_PER_TASK SLURM_JOB_NAME SRUN_CPUS_PER_TASK"""

# The last four are users' text. A job in which they hold the separator is not described.
_FIELDS = [
    "ArrayJobID",
    "ArrayTaskID",
    "SubmitTime",
    "Partition",
    "QOS",
    "Account",
    "Reservation",
    "TimeLimit",
    "NumNodes",
    "NumTasks",
    "cpus-per-task",
    "tres-per-node",
    "tres-per-job",
    "tres-per-task",
    "tres-alloc",
    "WorkDir",
    "StdOut",
    "StdErr",
    "Name",
]
_SEPARATOR = "\x1f"


def read_submission(call: Call, profile: Profile, found: Diagnostics) -> Submission:
    written = words(sbatch_lines(call.directives, found), found, WORD_PIECES, backslash_escapes=True)
    plugin_options = profile.settings(SlurmSettings).plugin_options
    given = options(written, found, plugin_options)
    on_command_line = options([Word(word, 1) for word in call.words], found, plugin_options)
    # One on the command line replaces the script's.
    overridden = {table.AMOUNTS[each.name][0] for each in on_command_line if each.name in table.AMOUNTS} & {"memory"}
    given = [each for each in given if table.AMOUNTS.get(each.name, [""])[0] not in overridden]
    values = {option.name: option.value for option in [*given, *on_command_line]}
    lines = [
        f"#SBATCH --{name}" + (f"={_quoted(value)}" if value else "")
        for name, value in values.items()
        if name not in UNCHECKED
    ]
    folder = posixpath.join(call.folder, values.get("chdir", ""))
    logs = {"stdout": values.get("output") or f"slurm-{'%A_%a' if 'array' in values else '%j'}.out"}
    if values.get("error") not in (None, "", logs["stdout"]):
        logs["stderr"] = values["error"]
    return Submission(
        script="\n".join(["#!/bin/bash", *lines, ""]),
        name=values.get("job-name")
        or posixpath.basename(call.script_path)
        or ("wrap" if "wrap" in values else "sbatch"),
        folder=posixpath.normpath(folder),
        logs={stream: posixpath.join(folder, path) for stream, path in logs.items()},
        is_held="hold" in values,
    )


def _quoted(value: str) -> str:
    return (
        '"' + re.sub(r'(["\\])', r"\\\1", " ".join(value.splitlines())) + '"'
        if re.search(r"[\s\"'#\\]", value)
        else value
    )


def describe_command(user: str) -> str:
    fields = ",".join(f"{field}:{_SEPARATOR}" for field in _FIELDS)
    command = ["squeue", "--noheader", "--all", "--states=all", f"--user={user}", f"--Format={fields}"]
    return f"({PLAIN}; {shlex.join(command)})"


def read_descriptions(answer: Answer, grant: Grant) -> list[Description]:
    if answer.status != 0:
        raise UnreadableOutput(f"squeue failed: {output_of(answer)}")
    rows: dict[str, dict[str, str]] = {}
    tasks: dict[str, list[str]] = {}
    for line in answer.text.split(f"{_SEPARATOR}\n"):
        values = ["" if value in ("N/A", "(null)") else value for value in line.split(_SEPARATOR)]
        if len(values) == len(_FIELDS) and values[0].isdecimal():
            rows[values[0]] = dict(zip(_FIELDS, values, strict=True))
            tasks.setdefault(values[0], []).extend(filter(None, [values[1].partition("%")[0]]))
    return [
        Description(job_id, submitted_at, row["WorkDir"], _as_options(row, tasks[job_id], grant))
        for job_id, row in rows.items()
        if (submitted_at := read_timestamp(row["SubmitTime"]))
    ]


def _as_options(row: dict[str, str], tasks: list[str], grant: Grant) -> list[str]:
    def gpus(field: str) -> str:
        found = re.search(r"\bgpu(?:[:=]([\w.:=-]+))?(?:,|$)", row[field])
        return (found[1] or "1").replace("=", ":") if found else ""

    nodes = int(re.match(r"\d*", row["NumNodes"])[0] or 1)  # type: ignore[index]
    memory = re.search(r"\bmem=([\d.]+)([KMGT])", row["tres-alloc"])
    mib = float(memory[1]) * 1024 ** ("KMGT".index(memory[2]) - 1) if memory else 0
    values = {
        "partition": row["Partition"],
        "qos": grant.qos and row["QOS"],
        "account": grant.scheduler_account and row["Account"],
        "reservation": row["Reservation"],
        "time": row["TimeLimit"].replace("NOT_SET", ""),
        "nodes": nodes,
        "ntasks": row["NumTasks"].strip("0") and row["NumTasks"],
        "cpus-per-task": row["cpus-per-task"].strip("0") and row["cpus-per-task"],
        "gres": gpus("tres-per-node") and f"gpu:{gpus('tres-per-node')}",
        "gpus": gpus("tres-per-job"),
        "gpus-per-task": gpus("tres-per-task"),
        "mem": int(mib / nodes),
        "array": ",".join(tasks),
        "output": row["StdOut"],
        "error": row["StdErr"],
        "job-name": row["Name"],
    }
    return [f"--{name}={value}" for name, value in values.items() if value]
