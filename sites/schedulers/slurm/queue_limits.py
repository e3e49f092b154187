"""Slurm's limits on the number of queued jobs, against which each task of an array counts."""

import re
import shlex

from sites.schedulers.records import ArrayLimit, Receipt
from sites.schedulers.slurm.nodes import SCONTROL
from sites.ssh.framing import Answer, timeout

# By sbatch's word for the refusal: the field of `scontrol show assoc_mgr`, which reads NAME=LIMIT(IN USE).
_FIELDS = {
    "AssocMaxSubmitJobLimit": "MaxSubmitJobs",
    "AssocGrpSubmitJobsLimit": "GrpSubmitJobs",
    "QOSGrpSubmitJobsLimit": "GrpSubmitJobs",
    "QOSMaxSubmitJobPerUserLimit": "MaxSubmitJobsPU",
    "MaxSubmitJobsPerAccount": "MaxSubmitJobsPA",
}


def count_limits_command(user: str) -> str:
    accounting = f"{SCONTROL} show assoc_mgr flags=assoc,qos {shlex.quote(f'users={user}')}"
    return f"{timeout(0.4)} bash -c " + shlex.quote(f"({SCONTROL} show config) && ({accounting})")


def read_job_count_limit(config: str) -> ArrayLimit | None:
    """Read how many jobs Slurm holds at most. Slurm 22.05 to 25.05 refuse the job that would reach MaxJobCount."""
    found = re.search(r"^MaxJobCount *= *(\d{1,10})$", config, re.MULTILINE)
    return ArrayLimit(int(found[1]) - 1, "MaxJobCount") if found else None


def read_exceeded_limit(answer: Answer, receipt: Receipt, tasks: int) -> ArrayLimit | None:
    limit = read_job_count_limit(answer.text) if receipt.is_queue_full else _submit_limit(answer, receipt, tasks)
    # A limit of 0 stops every job, as while an account is suspended, so a smaller array would not help.
    return limit if limit and 0 < limit.tasks < tasks else None


def _submit_limit(answer: Answer, receipt: Receipt, tasks: int) -> ArrayLimit | None:
    """Return the highest of the limits that could have caused the refusal. Slurm does not say whose it was."""
    field = next((field for word, field in _FIELDS.items() if word in receipt.words), None)
    if field is None or answer.status != 0:
        return None
    listed = re.findall(rf"\b{field}=(\d{{1,10}})\((\d{{1,10}})\)", answer.text)
    reached = [int(most) for most, in_use in listed if int(in_use) + tasks > int(most)]
    return ArrayLimit(max(reached), field) if reached else None
