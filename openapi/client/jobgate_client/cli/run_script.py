"""The script with which `jg run` starts its command, once or once for each task.

The command travels as the script's arguments, so no word of it is read as a directive or by a shell.
"""

from pathlib import Path
from typing import Any

from jobgate_client.client import Client
from jobgate_client.errors import Refused

LAUNCHERS = ("srun", "mpirun", "mpiexec")

ONE_PROCESS = '#!/bin/bash\nexec -- "$@"\n'
OWN_LAUNCHER = '#!/bin/bash\n# The command starts its own processes.\nexec -- "$@"\n'
# Slurm 22.05's srun does not take the job's CPUs for each task by itself. Given those and no number of tasks, it
# would start as many as fit, and a job can get more CPUs than it asked for.
SRUN = """#!/bin/bash
[ -z "$SLURM_CPUS_PER_TASK" ] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
exec srun --ntasks="${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}" -- "$@"
"""
# Grid Engine supplies srun only to a script that calls it.
OWN_SRUN = '#!/bin/bash\nshift\nexec srun "$@"\n'
TASKS_FOLDER = "sweep-tasks"
# Each task of a sweep works in a copy of its own, or all would write the same metrics.json. A rerun keeps its files.
OWN_FOLDER = f"""task={TASKS_FOLDER}/$JOBGATE_TASK_ID
mkdir -p "$task" && find . -mindepth 1 -maxdepth 1 ! -name {TASKS_FOLDER} ! -name '.jg-*.json' \\
    -exec cp -au --reflink=auto -t "$task" {{}} + && cd "$task" || exit
"""


def checked_script(client: Client, spec: dict[str, Any], *, no_srun: bool = False) -> str:
    """Return the script for a request whose `args` are the command. Raise Refused if the job would be refused."""
    script = _starter(client, spec, no_srun)
    return script.replace("\n", f"\n{OWN_FOLDER}", 1) if spec.get("sweep") else script


def _starter(client: Client, spec: dict[str, Any], no_srun: bool) -> str:
    command = spec["args"]
    site = client.site(client.account(spec["account"]).site)
    spec = spec | {"script": ONE_PROCESS}
    verdict = client.jobs.check(**spec)
    if verdict.errors:
        raise Refused(422, verdict.errors)
    if command[0] == "srun":
        return OWN_SRUN
    if no_srun or spec.get("driver") or Path(command[0]).name in LAUNCHERS:
        return OWN_LAUNCHER
    # The number of nodes may also follow from the number of GPUs.
    assert verdict.placement
    is_parallel = verdict.placement.nodes > 1 or spec.get("resources", {}).get("tasks", 1) > 1
    if not (is_parallel or site.profile.get("advice", {}).get("srun")):
        return ONE_PROCESS
    return SRUN
