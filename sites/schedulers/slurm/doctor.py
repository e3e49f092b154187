"""Comparing a profile with a Slurm cluster, and finding out whose jobs the control account sees."""

import re
import shlex
from collections.abc import Iterator

from sites.discovery.survey import Survey
from sites.profiles.model import Gpu, Profile
from sites.schedulers.base import JobVisibility
from sites.schedulers.nodes import Node
from sites.schedulers.records import UnreadableOutput, output_of
from sites.schedulers.slurm.nodes import SCONTROL
from sites.ssh.framing import timeout
from sites.ssh.programs import Run

_MAY_SEE = re.compile(r"Oper|Admin|None\|\w")  # a level, or else the accounts that it coordinates


def array_mismatches(ours: Profile, survey: Survey) -> Iterator[str]:
    if survey.max_array_id is not None and (ours.limits.max_array_id or 0) > survey.max_array_id:
        yield f"limits.max_array_id is {ours.limits.max_array_id}, but Slurm's highest is {survey.max_array_id}."


def count_gpus(node: Node, gpu: Gpu) -> int:
    if gpu.feature and gpu.feature not in node.features:
        return 0
    return sum(each.total for each in node.gpus if gpu.gres_type in (None, each.name))


def job_visibility(run: Run, user: str) -> JobVisibility:
    config = run({"config": f"({SCONTROL} show config)"})["config"]
    settings = dict(re.findall(r"^(PrivateData|SlurmUser) += ([^(\n]*)", config.text, re.MULTILINE))
    if "PrivateData" not in settings:
        raise UnreadableOutput(f"scontrol failed: {output_of(config)}")
    if "jobs" not in settings["PrivateData"].lower().split(","):
        return JobVisibility(True, f"Slurm hides no jobs from {user}.")
    rights = f"{timeout(0.5)} sacctmgr -nP show user {shlex.quote(user)} withcoord format=adminlevel,coordinators"
    if user in ("root", settings.get("SlurmUser")) or _MAY_SEE.match(run({"rights": rights})["rights"].text):
        return JobVisibility(True, f"Slurm hides jobs, but {user} is an administrator, operator or coordinator.")
    return JobVisibility(False, f"Slurm hides them from {user}.")
