"""Asking Grid Engine for its queues, resources and parallel environments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sites.discovery.survey import QueueFacts, Survey, shortest
from sites.schedulers.gridengine.nodes import Complex, nodes_command, number, read_complexes, read_nodes, read_objects
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.schedulers.records import UnreadableOutput, output_of
from sites.ssh.programs import Run

_COMMANDS = {
    "queues": "names=$(qconf -sql) && qconf -sq \"${names//$'\\n'/,}\"",
    "environments": 'for name in $(qconf -spl 2>/dev/null); do qconf -sp "$name"; done',
    "config": "qconf -sconf",
    "prologs": "{ qconf -sconf; qconf -sq '*'; } | sed -n 's/^prolog *\\([^ ]*@\\)\\{0,1\\}\\(\\/[^ ]*\\).*/\\2/p' |"
    ' while read -r file; do [ ! -f "$file" ] || grep -o SGE_GPU= "$file"; done',
}


def _seconds(text: str) -> list[int]:
    """Parse a time and its exceptions for hosts, as in `2:00:00,[@short=600]`."""
    clocks = (clock.split(":") for clock in re.findall(r"(?:^|=)([\d:]{1,12})(?=$|[,\]])", text))
    return [sum(int(part or 0) * 60**place for place, part in enumerate(reversed(clock))) for clock in clocks]


@dataclass
class GridEngineSurvey(Survey):
    complexes: dict[str, Complex] = field(default_factory=dict)
    environments: dict[str, str] = field(default_factory=dict)  # each one's allocation rule
    sets_sge_gpu: bool = False


def survey_grid_engine(run: Run, gpu_names: Sequence[str]) -> GridEngineSurvey:
    described = run({"nodes": nodes_command(gpu_names)})["nodes"]
    nodes = read_nodes(described, gpu_names)
    answers = run(_COMMANDS)
    if answers["queues"].status != 0:
        raise UnreadableOutput(f"qconf failed: {output_of(answers['queues'])}")
    queues = {}
    for settings in read_objects(answers["queues"].text, "qname"):
        name = settings["qname"]
        hosts = [node for node in nodes if name in node.slots and node.slots[name].total]
        queue = queues[name] = QueueFacts(name, hosts, shortest(*_seconds(settings.get("h_rt", ""))), settings)
        if "BATCH" not in settings.get("qtype", "BATCH"):
            queue.closed = "It takes no batch jobs."
        for key in ("user_lists", "xuser_lists", "projects"):
            if settings.get(key, "NONE") != "NONE":
                queue.doubts.append(f"It has {key} {settings[key]}. Remove it unless the service accounts may use it.")
    config = dict(re.findall(r"^(\w+) +(.*)$", answers["config"].text, re.MULTILINE))
    environments = read_objects(answers["environments"].text, "pe_name")
    return GridEngineSurvey(
        GridEngineSettings.key,
        queues,
        max_array_id=int(number(config.get("max_aj_tasks")) or 0),
        complexes=read_complexes(described),
        environments={each["pe_name"]: each.get("allocation_rule", "") for each in environments},
        sets_sge_gpu="SGE_GPU=" in answers["prologs"].text,
    )
