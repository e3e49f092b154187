"""What Slurm gives a job that names no memory or no CPUs, from `scontrol show config` and `show partition`."""

import re
import shlex

from sites.schedulers.records import ALL_QUEUES, QueueDefaults, UnreadableOutput, output_of
from sites.schedulers.slurm.nodes import SCONTROL, read_objects
from sites.schedulers.slurm.queue_limits import read_job_count_limit
from sites.ssh.framing import Answer, timeout

_SETTING = re.compile(r"\b(DefMemPerCPU|DefMemPerNode|DefMemPerGPU|DefCpuPerGPU) *= *([1-9]\d{0,9})\b")


def defaults_command() -> str:
    # A controller that does not answer is waited for longer than a command over SSH may take.
    return f"{timeout(0.4)} bash -c " + shlex.quote(f"({SCONTROL} show config) && ({SCONTROL} show partition)")


def read_defaults(answer: Answer) -> dict[str, QueueDefaults]:
    config, found, _ = answer.text.partition("\nPartitionName=")
    if not found or "DefMemPer" not in config:
        raise UnreadableOutput(f"scontrol failed: {output_of(answer)}")
    cluster = _settings(config)
    defaults = {}
    if limit := read_job_count_limit(config):
        defaults[ALL_QUEUES] = QueueDefaults(most_tasks=limit.tasks, most_tasks_setting=limit.setting)
    for partition in read_objects(answer, "PartitionName"):
        own = _settings(" ".join(f"{name}={value}" for name, value in partition.items()))
        memory = own if own.keys() & {"DefMemPerCPU", "DefMemPerNode"} else cluster
        defaults[partition["PartitionName"]] = QueueDefaults(
            memory_per_cpu=memory.get("DefMemPerCPU"),
            memory_per_node=memory.get("DefMemPerNode"),
            memory_per_gpu=(cluster | own).get("DefMemPerGPU"),
            cpus_per_gpu=(cluster | own).get("DefCpuPerGPU"),
        )
    return defaults


def _settings(text: str) -> dict[str, int]:
    return {name: int(value) for name, value in _SETTING.findall(text)}
