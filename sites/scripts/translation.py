"""Giving a script the variables and commands of the scheduler that it was written for."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sites.arrays import Array
from sites.codes import AdviceCode
from sites.findings import Findings
from sites.profiles import Profile
from sites.scripts.reader import SCHEDULER_NAMES
from sites.scripts.text import calls, code_lines
from sites.scripts.wishes import Wishes
from sites.verdict import Placement

_VARIABLES = {
    "slurm": re.compile(r"\bSLURMD?_[A-Z_]+"),
    "sge": re.compile(r"\b(?:SGE_[A-Z_]+|NSLOTS|NHOSTS|NQUEUES|PE_HOSTFILE)\b"),
}
_COMMANDS = {
    "slurm": ("sbatch", "salloc", "scancel", "scontrol", "squeue", "sacct", "sstat", "sinfo", "sbcast"),
    "sge": ("qsub", "qrsh", "qdel", "qstat", "qacct", "qalter", "qconf", "qhost"),
}


@dataclass(frozen=True)
class Supplies:
    before: list[str] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class JobFacts:
    """What the variables tell."""

    placement: Placement
    tasks: int
    array: Array | None


def translate(script: str, wishes: Wishes, job: JobFacts, profile: Profile, found: Findings) -> Supplies:
    foreign = "sge" if profile.scheduler == "slurm" else "slurm"
    sruns = [line for line, _ in calls(script, "srun")] if foreign == "slurm" else []
    if not wishes.translated and (wishes.dialect or not (sruns or _uses(script, foreign))):
        return Supplies()
    variables = _slurm_variables(job) if foreign == "slurm" else _sge_variables(job)
    detail = (
        f"The script is written for {SCHEDULER_NAMES[foreign]}, and {profile.name} runs "
        f"{SCHEDULER_NAMES[profile.scheduler]}. Its directives are translated and its usual variables supplied."
    )
    found.warn(AdviceCode.SCRIPT_TRANSLATED, "script", detail, "Check that the placement is what you meant.")
    missing = [(line, f"${name}") for line, name in _uses(script, foreign) if name not in variables]
    for line, name in sorted({*missing, *calls(script, *_COMMANDS[foreign])}):
        detail = f"{name[:80]} is not supplied on {profile.name}."
        found.warn(AdviceCode.NOT_TRANSLATED, line, detail, "Change the line, unless it can do without.")
    commands = {"srun": Path(__file__).with_name("srun.sh").read_text()} if foreign == "slurm" else {}
    return Supplies([export(variables)], commands)


def export(variables: dict[str, object]) -> str:
    return "export " + " ".join(f"{name}={value}" for name, value in variables.items())


def array_variables(dialect: str, array: Array) -> dict[str, object]:
    own, first, last, step = '"$JOBGATE_TASK_ID"', array.ids[0], array.ids[-1], array.step or 1
    if dialect == "sge":
        return {"SGE_TASK_ID": own, "SGE_TASK_FIRST": first, "SGE_TASK_LAST": last, "SGE_TASK_STEPSIZE": step}
    values = {"ID": own, "MIN": first, "MAX": last, "COUNT": len(array.ids), "STEP": step}
    return {f"SLURM_ARRAY_TASK_{name}": value for name, value in values.items()}


def _uses(script: str, dialect: str) -> list[tuple[int, str]]:
    pattern = _VARIABLES[dialect]
    lines = code_lines(script) if pattern.search(script) else ()
    return [(number, name) for number, code in lines for name in pattern.findall(code)]


def _slurm_variables(job: JobFacts) -> dict[str, object]:
    placement, nodes = job.placement, job.placement.nodes
    values: dict[str, object] = {
        "SLURM_JOB_ID SLURM_JOBID": '"$JOB_ID"',
        "SLURM_JOB_NAME": '"$JOBGATE_JOB_NAME"',
        "SLURM_SUBMIT_DIR": '"$jg_submit_dir"',
        "SLURM_JOB_PARTITION": '"$QUEUE"',
        "SLURMD_NODENAME": '"$HOSTNAME"',
        "SLURM_JOB_NUM_NODES SLURM_NNODES": nodes,
        "SLURM_NTASKS SLURM_NPROCS": job.tasks,
        "SLURM_NTASKS_PER_NODE SLURM_TASKS_PER_NODE": max(1, job.tasks // nodes),
        "SLURM_CPUS_PER_TASK": max(1, placement.cpus // job.tasks),
        "SLURM_CPUS_ON_NODE SLURM_JOB_CPUS_PER_NODE": max(1, placement.cpus // nodes),
        "SLURM_PROCID SLURM_LOCALID SLURM_NODEID": 0,
    }
    if nodes == 1:
        values["SLURM_JOB_NODELIST SLURM_NODELIST"] = '"$HOSTNAME"'
    if placement.gpus:
        values["SLURM_GPUS"] = placement.gpus
        values["SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE"] = placement.gpus // nodes
        values["SLURM_JOB_GPUS"] = '"${CUDA_VISIBLE_DEVICES-}"'
    if placement.memory_mib:
        values["SLURM_MEM_PER_NODE"] = placement.memory_mib // nodes
    if job.array:
        values |= {"SLURM_ARRAY_JOB_ID": '"$JOB_ID"', **array_variables("slurm", job.array)}
    return {name: value for names, value in values.items() for name in names.split()}


def _sge_variables(job: JobFacts) -> dict[str, object]:
    # Outside an array, Grid Engine sets these to this very word.
    undefined = dict.fromkeys(["SGE_TASK_ID", "SGE_TASK_FIRST", "SGE_TASK_LAST", "SGE_TASK_STEPSIZE"], "undefined")
    return {
        "JOB_ID": '"${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}"',
        "JOB_NAME": '"$JOBGATE_JOB_NAME"',
        "QUEUE": '"$SLURM_JOB_PARTITION"',
        "TMPDIR": '"${TMPDIR:-/tmp}"',
        "NSLOTS": job.placement.cpus,
        "NHOSTS": job.placement.nodes,
        "SGE_O_WORKDIR": '"$jg_submit_dir"',
        "SGE_CWD_PATH": '"$PWD"',
        "SGE_STDOUT_PATH": '"$jg_stdout_path"',
        "SGE_STDERR_PATH": '"$jg_stderr_path"',
        "SGE_O_HOME": '"$HOME"',
        "SGE_GPU": '"${CUDA_VISIBLE_DEVICES-}"',
        **(array_variables("sge", job.array) if job.array else undefined),
    }
