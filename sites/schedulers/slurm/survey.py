"""Asking Slurm for its partitions, their limits, and who may use them."""

import re

from core.units import parse_duration
from sites.discovery.survey import QueueFacts, Survey, shortest
from sites.schedulers.slurm.nodes import SCONTROL, listed, nodes_command, read_nodes, read_objects
from sites.schedulers.slurm.settings import SlurmSettings
from sites.ssh.framing import Answer, timeout
from sites.ssh.programs import Run

_SACCTMGR = f"{timeout(0.25)} sacctmgr --noheader --parsable2 show"
_COMMANDS = {
    "partitions": f"({SCONTROL} show partition)",
    "config": f"({SCONTROL} show config)",
    "groups": "id -Gn",
    "qos": f"{_SACCTMGR} qos format=name,maxwall",
    "associations": f'{_SACCTMGR} assoc user="$(id -un)" format=cluster,account,partition,qos,defaultqos,maxwall',
}


def _seconds(text: str) -> int | None:
    is_time = re.fullmatch(r"(\d{1,4}-)?\d{1,2}:\d\d:\d\d", text) and text.strip("0:-")
    return parse_duration(text) if is_time else None


def _rows(answer: Answer, width: int) -> list[list[str]]:
    """Split sacctmgr's output into rows. A cluster without accounting has none."""
    rows = (line.split("|") for line in answer.text.splitlines())
    return [row for row in rows if len(row) == width and answer.status == 0]


def survey_slurm(run: Run) -> Survey:
    nodes = read_nodes(run({"nodes": nodes_command()})["nodes"])
    answers = run(_COMMANDS)
    config = dict(re.findall(r"^(\w+) += (.*)$", answers["config"].text, re.MULTILINE))
    qos_seconds = {name: _seconds(limit) for name, limit in _rows(answers["qos"], 2)}
    associations = [row[1:] for row in _rows(answers["associations"], 6) if row[0] == config.get("ClusterName")]
    partitions = read_objects(answers["partitions"], "PartitionName")
    queues = {}
    for settings in sorted(partitions, key=lambda each: each.get("Default") != "YES"):
        name = settings["PartitionName"]
        own = [row for row in associations if row[1] in ("", name)]
        seconds = shortest(
            _seconds(settings.get("MaxTime", "")),
            qos_seconds.get(settings.get("QoS", "")),
            *(_seconds(row[4]) for row in own),
        )
        queue = queues[name] = QueueFacts(name, [node for node in nodes if name in node.queues], seconds, settings)
        if qos_seconds:  # without accounting, Slurm ignores AllowQos
            _find_qos(queue, own, list(qos_seconds))
        queue.closed = _why_closed(queue, set(answers["groups"].text.split()), {row[0] for row in own})
        if settings.get("PreemptMode", "OFF") != "OFF":
            queue.doubts.append(f"Jobs here can be preempted ({settings['PreemptMode']}).")
    array_size = config.get("MaxArraySize", "")
    max_array_id = max(0, int(array_size) - 1) if array_size.isdecimal() else None
    return Survey(SlurmSettings.key, queues, config.get("ClusterName", ""), max_array_id, qos_seconds=qos_seconds)


def _find_qos(queue: QueueFacts, associations: list[list[str]], known: list[str]) -> None:
    held = [name for row in associations for name in listed(row[2])] or known
    default = next((row[3] for row in associations if row[3]), held[0] if len(set(held)) == 1 else "normal")
    allowed = [name for name in dict.fromkeys(held) if _admits(queue.settings, "Qos", {name})]
    queue.needs_qos = default not in allowed
    queue.qos = sorted(allowed, key=lambda name: (name != default, name != queue.name))


def _admits(settings: dict[str, str], what: str, names: set[str]) -> bool:
    allowed = set(listed(settings.get(f"Allow{what}", "ALL")))
    return bool(names - set(listed(settings.get(f"Deny{what}", ""))) if allowed == {"ALL"} else names & allowed)


def _why_closed(queue: QueueFacts, groups: set[str], accounts: set[str]) -> str:
    settings = queue.settings
    reasons = {
        f"It is {settings.get('State')}.": settings.get("State", "UP") != "UP",
        "It is for root alone.": settings.get("RootOnly") == "YES",
        f"It is for the groups {settings.get('AllowGroups')}.": not _admits(settings, "Groups", groups),
        "It admits no Slurm account of this user.": accounts and not _admits(settings, "Accounts", accounts),
        "It admits no QoS of this user.": queue.qos == [],
    }
    if settings.get("ReqResv") == "YES":
        queue.doubts.append("It takes only jobs in a reservation, which a grant can name.")
    return next((reason for reason, applies in reasons.items() if applies), "")
