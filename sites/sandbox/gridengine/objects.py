"""A profile's complexes, hosts, parallel environments and queues, as the files that qconf reads."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sites.profiles.model import Profile
from sites.sandbox.layout import Layout, Node, Queue
from sites.schedulers.gridengine.settings import GridEngineSettings

SCHEDULER = {
    "schedule_interval": "0:0:1",
    "flush_submit_sec": 1,
    "flush_finish_sec": 1,
    "queue_sort_method": "seqno",
    "job_load_adjustments": "NONE",
    "schedd_job_info": "true",
    "max_reservation": 8,
}
UNSET_IN_QUEUE = """
    load_thresholds suspend_thresholds ckpt_list prolog epilog starter_method suspend_method resume_method
    terminate_method owner_list user_lists xuser_lists subordinate_list complex_values projects xprojects calendar
"""
QUEUE_LIMITS = ("rt", "cpu", "fsize", "data", "stack", "core", "rss", "vmem")
PLENTY = "1000000G"


def as_text(settings: Mapping[str, object]) -> str:
    return "".join(f"{name} {value}\n" for name, value in settings.items())


def gpu_resources(node: Node, profile: Profile) -> list[str]:
    """Return the -l names by which a job asks for this node's GPUs."""
    return (
        [name for name in (node.gpu.resource, profile.settings(GridEngineSettings).gpu_resource) if name]
        if node.gpu
        else []
    )


def exclusive_resources(profile: Profile) -> list[str]:
    return re.findall(r"(excl\w*)(?:=true|=1)?\b", " ".join(profile.settings(GridEngineSettings).multi_node_options))


def other_resources(profile: Profile) -> list[str]:
    lists = re.findall(
        r"-l\s+(\S+)",
        " ".join(
            [
                *profile.settings(GridEngineSettings).options,
                *profile.settings(GridEngineSettings).multi_node_options,
                *profile.interactive.options,
            ]
        ),
    )
    named = [request.partition("=")[0] for requests in lists for request in requests.split(",")]
    return [
        name
        for name in [*profile.settings(GridEngineSettings).other_resources, *named]
        if name not in exclusive_resources(profile)
    ]


def complexes(profile: Profile) -> dict[str, str]:
    sge = profile.settings(GridEngineSettings)
    kinds: dict[str | None, tuple[str, str, str]] = {}
    kinds |= dict.fromkeys(other_resources(profile), ("MEMORY", "<=", "NO"))  # this type takes flags, counts and sizes
    kinds |= dict.fromkeys(exclusive_resources(profile), ("BOOL", "EXCL", "YES"))
    for name in (sge.gpu_resource, *(gpu.resource for gpu in profile.gpus.values())):
        kinds[name] = ("INT", "<=", "YES" if sge.gpus_as == "count_per_slot" else "JOB")
    kinds[sge.gpu_memory_resource] = ("MEMORY", "<=", "NO")
    kinds[sge.compute_capability_resource] = ("INT", "<=", "NO")
    if not (sge.memory_resource or "").startswith(("h_", "s_")):  # a consumable limit would default to 0 bytes
        kinds[sge.memory_resource] = ("MEMORY", "<=", "YES" if sge.memory_per == "slot" else "JOB")
    kinds[sge.disk_resource] = ("MEMORY", "<=", "JOB")
    return {
        name: as_text(
            {"name": name, "shortcut": name, "type": kind, "relop": relation, "requestable": "YES"}
            | {"consumable": consumable, "default": 0, "urgency": 0}
        )
        for name, (kind, relation, consumable) in kinds.items()
        if name
    }


def objects(layout: Layout, profile: Profile, tmpdir: Path) -> Iterator[tuple[str, str]]:
    """Yield each object's qconf option and file, in the order in which they can be added."""
    sge = profile.settings(GridEngineSettings)
    rules = {sge.multi_node_pe: "$fill_up", sge.mpi_pe: "$pe_slots", sge.pe: "$pe_slots"}
    environments = {name: rule for name, rule in rules.items() if name}
    yield from (("-Ae", host(node, profile)) for node in layout.nodes)
    yield from (("-Ap", parallel_environment(name, rule)) for name, rule in environments.items())
    for queue in layout.queues:
        yield "-Aq", cluster_queue(queue, profile, list(environments), tmpdir)


def host(node: Node, profile: Profile) -> str:
    sge = profile.settings(GridEngineSettings)
    offers: dict[str | None, object] = {
        sge.memory_resource: f"{node.memory_mib}M",
        sge.disk_resource: f"{node.disk_mib}M",
    }
    offers |= dict.fromkeys(other_resources(profile), PLENTY)
    offers |= dict.fromkeys(exclusive_resources(profile), "true")
    offers |= dict.fromkeys(gpu_resources(node, profile), node.gpus)
    if node.gpu:
        offers[sge.gpu_memory_resource] = f"{node.gpu.usable_memory or node.gpu.memory}M"
        offers[sge.compute_capability_resource] = (node.gpu.compute_capability or "0").replace(".", "")
    values = ",".join(f"{name}={value}" for name, value in offers.items() if name)
    unset = "load_scaling user_lists xuser_lists projects xprojects usage_scaling report_variables"
    return as_text({"hostname": node.name, "complex_values": values or "NONE"} | dict.fromkeys(unset.split(), "NONE"))


def parallel_environment(name: str, rule: str) -> str:
    return as_text(
        {"pe_name": name, "slots": 99999, "allocation_rule": rule, "urgency_slots": "min"}
        | dict.fromkeys(["user_lists", "xuser_lists", "start_proc_args", "stop_proc_args", "qsort_args"], "NONE")
        | {"control_slaves": "FALSE" if rule == "$pe_slots" else "TRUE"}  # which `qrsh -inherit` needs
        | {"job_is_first_task": "TRUE", "accounting_summary": "FALSE"}
    )


def slots(node: Node, queue: Queue, profile: Profile) -> int:
    if queue.whole_node:
        return 1
    return node.gpus if node.gpus and profile.settings(GridEngineSettings).gpus_as == "slots" else node.cpus


def cluster_queue(queue: Queue, profile: Profile, environments: list[str], tmpdir: Path) -> str:
    return as_text(
        {
            "qname": queue.name,
            "hostlist": " ".join(node.name for node in queue.nodes),
            # A job that names no queue goes to the lowest number.
            "seq_no": (0 if queue.implicit else 2) + (1 if queue.has_gpus else 0),
            "slots": ",".join(["1", *(f"[{node.name}={slots(node, queue, profile)}]" for node in queue.nodes)]),
            "pe_list": "NONE" if queue.whole_node else " ".join(environments),
            "qtype": "BATCH INTERACTIVE",
            "shell": "/bin/sh",
            "shell_start_mode": "posix_compliant",
            "tmpdir": tmpdir,
            "notify": "00:00:05",
            "rerun": "FALSE",
            "priority": 0,
            "nsuspend": 1,
            "suspend_interval": "00:05:00",
            "min_cpu_interval": "00:05:00",
            "processors": "UNDEFINED",
            "initial_state": "default",
        }
        | dict.fromkeys(UNSET_IN_QUEUE.split(), "NONE")
        | {f"{hardness}_{limit}": "INFINITY" for hardness in "sh" for limit in QUEUE_LIMITS}
        | {"h_rt": queue.max_seconds or "INFINITY"}
    )
