"""Slurm's nodes, from `scontrol show node`, whose fields have kept their names across versions."""

import re
from collections import Counter
from dataclasses import replace

from sites.profiles.model import Profile
from sites.profiles.names import models_named
from sites.schedulers.nodes import Gpus, Node, NodeState, identify_model
from sites.schedulers.records import UnreadableOutput, output_of
from sites.ssh.framing import Answer

# A login's variables could hide partitions, or show a federation's other clusters.
SCONTROL = 'unset "${!SCONTROL_@}"; LC_ALL=C scontrol --all --oneliner'

_DOWN = re.compile(r"\*|DOWN(?<!POWERED_DOWN)(?<!POWER_DOWN)(?<!POWERING_DOWN)|NOT_RESP|ERROR|FUTURE|UNKNOWN|INVAL")
_DRAINED = re.compile(r"DRAIN|FAIL|MAINT|RESERVED|REBOOT|BLOCKED|[$@^]")
_FREE_TEXT = re.compile(r" (?:Reason|Comment|Extra)=.*")
_REASON = re.compile(r"^NodeName=(\S+) .*? Reason=(.{1,300})", re.MULTILINE)


def nodes_command() -> str:
    return f"({SCONTROL} --details show node)"


def read_nodes(answer: Answer) -> list[Node]:
    reasons = dict(_REASON.findall(answer.text))
    return [_node(fields, reasons.get(fields.get("NodeName"), "")) for fields in read_objects(answer, "NodeName")]


def read_objects(answer: Answer, key: str) -> list[dict[str, str]]:
    """Parse the lines of `scontrol --oneliner show` that start with this key, without their unset fields."""
    lines = [_FREE_TEXT.sub("", line) for line in answer.text.splitlines() if line.startswith(f"{key}=")]
    if answer.status != 0 or not lines:
        raise UnreadableOutput(f"scontrol failed: {output_of(answer)}")
    objects = []
    for line in lines:
        pairs = (word.partition("=") for word in reversed(line.split()))  # so that the first of a name wins
        objects.append({name: value for name, _, value in pairs if value not in ("", "(null)", "N/A")})
    return objects


def listed(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, text.split(","))))


def _node(fields: dict[str, str], reason: str) -> Node:
    def number(name: str) -> int:
        return int(text) if (text := fields.get(name, "")).isdecimal() else 0

    state = fields.get("State", "UNKNOWN")
    gres = _gres(fields.get("Gres", ""))
    in_use = _gres(fields.get("GresUsed", ""))
    totals = {kind: count for (name, kind), count in gres.items() if name == "gpu" and count}
    memory = number("RealMemory") - number("MemSpecLimit")
    return Node(
        name=fields.get("NodeName", ""),
        state=NodeState.DOWN if _DOWN.search(state) else NodeState.DRAINED if _DRAINED.search(state) else NodeState.UP,
        raw=state[:100],
        reason=_FREE_TEXT.sub("", reason).strip(),
        queues=listed(fields.get("Partitions", "")),
        cpus=number("CPUEfctv") or number("CPUTot"),
        cpus_used=number("CPUAlloc"),
        memory_mib=memory,
        memory_free_mib=max(0, memory - number("AllocMem")),
        gpus=tuple(
            _with_shared(Gpus(kind, total, _used(kind, totals, in_use)), fields) for kind, total in totals.items()
        ),
        disk_mib=number("TmpDisk"),
        features=listed(fields.get("AvailableFeatures") or fields.get("Features", "")),
        other_gres=tuple(dict.fromkeys(name for name, _ in gres if name != "gpu")),
    )


def _gres(text: str) -> Counter[tuple[str, str]]:
    """Count `gpu:4`, `gpu:(null):1(IDX:0,2)`, `gpu:a100:2(S:0),gpu:a100:2(S:1)` and the like by name and type."""
    counts: Counter[tuple[str, str]] = Counter()
    for entry in filter(None, re.sub(r"\([^()]*\)", "", text).split(",")):
        name, *rest = (part for part in entry.split(":") if part != "no_consume")
        has_count = bool(rest and re.fullmatch(r"\d{1,18}[KMGTP]?", rest[-1]))
        count = rest.pop() if has_count else "1"
        counts[name, "".join(rest[:1])] += int(count.rstrip("KMGTP")) * 1024 ** ("KMGTP".find(count[-1]) + 1)
    return counts


def _used(kind: str, totals: dict[str, int], in_use: Counter[tuple[str, str]]) -> int | None:
    if ("gpu", kind) in in_use:
        return in_use["gpu", kind]
    # slurm.conf may leave out the type that gres.conf gives, and an idle node may show a bare `gpu:0`.
    counts = [count for (name, _), count in in_use.items() if name == "gpu"]
    return sum(counts) if counts and (len(totals) == 1 or not sum(counts)) else None


def _with_shared(gpus: Gpus, fields: dict[str, str]) -> Gpus:
    """Count the GPUs that have a shard or an MPS share in use, too. No job can get such a GPU whole."""
    shared = 0
    for entry in re.findall(r"\b(?:shard|mps):(?:[^,()]|\([^()]*\))*", fields.get("GresUsed", "")):
        (((_, kind), count),) = _gres(entry).items()
        if kind in ("", gpus.name):
            # Newer Slurm counts the shards of each GPU, as in shard:3(3/4,0/4). 22.05 counts the GPUs: shard:1(IDX:0).
            of_each = re.findall(r"(\d+)/\d+", entry)
            shared += sum(used != "0" for used in of_each) if of_each else count
    return gpus if gpus.used is None else replace(gpus, used=min(gpus.total, gpus.used + shared))


def gpus_by_model(node: Node, profile: Profile) -> list[Gpus]:
    by_feature = [name for name, gpu in profile.gpus.items() if gpu.feature in node.features]
    counts = []
    for gres in node.gpus:
        by_type = [name for name, gpu in profile.gpus.items() if gpu.gres_type == gres.name]
        clues = [by_type, by_feature, models_named([gres.name], profile)]
        counts.append(Gpus(identify_model(node, profile, clues, gres.name), gres.total, gres.used))
    return counts
