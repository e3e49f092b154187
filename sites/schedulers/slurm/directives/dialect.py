"""What a script that was written for Slurm expects."""

import re

from sites.directives.dialect import TASK_ID, Dialect, JobFacts
from sites.directives.lines import Line
from sites.directives.parsed import Requested
from sites.directives.paths import as_literal
from sites.profiles.model import Profile
from sites.schedulers.slurm.directives.reader import SbatchReader, read_sbatch
from sites.schedulers.slurm.directives.syntax import sbatch_lines
from sites.schedulers.slurm.settings import SlurmSettings
from sites.specs.arrays import Array
from sites.specs.diagnostics import Diagnostics

_NUMBERS = {"j": "job_id", "J": "job_id", "A": "array_id", "a": "task_id", "b": "task_digit", "r": "restarts"}
_TEXTS = {"u": "user", "N": "node", "S": "sluid"}
_CONSTANTS = {"n": 0, "t": 0}
_NO_TASK = 4294967294  # Slurm's %a outside an array


class SlurmDialect(Dialect):
    name = SlurmSettings.key
    title = "Slurm"
    obeys_pbs_lines = True
    requeue_options = {"--requeue": True, "--no-requeue": False}
    usual_placeholders = "%j, %x or %a"
    variable_pattern = re.compile(r"\bSLURMD?_[A-Z_]+")
    commands = ("sbatch", "salloc", "scancel", "scontrol", "squeue", "sacct", "sstat", "sinfo", "sbcast")
    launchers = ("srun",)
    job_id = '"${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}"'
    queue = '"$SLURM_JOB_PARTITION"'

    def directive_lines(self, script: str, found: Diagnostics) -> list[Line]:
        return sbatch_lines(script, found)

    def read(
        self, lines: list[Line], profile: Profile, native: Dialect, found: Diagnostics, chosen_queue: str | None
    ) -> Requested:
        return read_sbatch(SbatchReader(self, profile, native, found), lines)

    def default_log(self, stream: str, *, is_array: bool) -> str:
        return f"slurm-{'%A_%a' if is_array else '%j'}.{stream[3:]}"

    def path_pattern(self, path: str, job_name: str, *, is_array: bool) -> str:
        if "\\" in path:  # it turns the placeholders off
            return as_literal(re.sub(r"\\(\\?)", r"\1", path))
        return re.sub(r"%([0-9]{0,2})(.)", lambda found: _placeholder(found, job_name, is_array), as_literal(path))

    def variables(self, job: JobFacts, native: Dialect) -> dict[str, object]:
        placement = job.placement
        nodes = job.placement.nodes
        values: dict[str, object] = {
            "SLURM_JOB_ID SLURM_JOBID": native.job_id,
            "SLURM_JOB_NAME": '"$JOBGATE_JOB_NAME"',
            "SLURM_SUBMIT_DIR": '"$jg_submit_dir"',
            "SLURM_JOB_PARTITION": native.queue,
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
            values |= {"SLURM_ARRAY_JOB_ID": native.job_id, **self.array_variables(job.array)}
        return {name: value for names, value in values.items() for name in names.split()}

    def array_variables(self, array: Array) -> dict[str, object]:
        values = {
            "ID": TASK_ID,
            "MIN": array.ids[0],
            "MAX": array.ids[-1],
            "COUNT": len(array.ids),
            "STEP": array.step or 1,
        }
        return {f"SLURM_ARRAY_TASK_{name}": value for name, value in values.items()}


def _placeholder(found: re.Match[str], job_name: str, is_array: bool) -> str:
    width = min(int(found[1] or 0), 10)
    letter = found[2]
    constants = _CONSTANTS if is_array else _CONSTANTS | {"a": _NO_TASK, "b": _NO_TASK % 10}
    if letter in constants:
        return str(constants[letter]).zfill(width)
    if letter in _NUMBERS:
        return f"{{{_NUMBERS[letter]}:0{width}d}}" if width else f"{{{_NUMBERS[letter]}}}"
    if letter in _TEXTS:
        return f"{{{_TEXTS[letter]}}}"
    return {"x": job_name, "s": "batch", "%": "%"}.get(letter, found[0])
