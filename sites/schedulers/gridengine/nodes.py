"""Grid Engine's hosts: what is left on each from `qhost`, and what each has in all from `qconf -se`."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from xml.etree import ElementTree

from sites.profiles.model import Profile
from sites.profiles.names import models_named
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.schedulers.nodes import Card, Gpus, Node, NodeState, Slots, identify_model
from sites.schedulers.records import UnreadableOutput, output_of
from sites.ssh.framing import Answer

# Each site names its own. awk reads this too, and some awks know no {2}.
GPU_WORDS = "gpu|cuda|nvidia|tesla|rocm|[gr]tx|(^|[^a-z0-9])([ahklpv]|mi)[0-9][0-9][0-9]?[sx]?([^a-z0-9]|$)"
_NO_COUNT = re.compile(r"mem|ram|util|lic|cap|cores?\b|\.")
_STATE_WORDS = {  # after qstat(1)
    "u": "out of contact",
    "a": "over its load threshold",
    "A": "over its suspend threshold",
    "C": "suspended by its calendar",
    "s": "suspended",
    "S": "suspended for another queue",
    "d": "disabled",
    "D": "disabled by its calendar",
    "E": "in an error state",
    "c": "configured ambiguously",
    "o": "orphaned",
}
_FACTORS = {"k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}

# `qconf -se` takes one host a call. So of a large cluster, only those that show a sign of GPUs are asked about.
_PICK_HOSTS = """
BEGIN { FS = "[\\047\\"]" }
/<host name/ { host = $2; if (host != "global") hosts[++count] = host }
/<queue name/ || /<resourcevalue/ && $4 !~ /^g/ && ($4 == "hc" || $5 !~ /^>0[.0]*</) {
    if (tolower($2) ~ words || index(names, " " $2 " ")) signs[host] = 1
}
END { for (n = 1; n <= count; n++) if (count <= 64 || hosts[n] in signs) print hosts[n] }"""
DESCRIBE_SECONDS = 12


@dataclass(frozen=True)
class Complex:
    """A line of `qconf -sc`."""

    name: str
    type: str
    relation: str
    requestable: str
    consumable: str
    shortcut: str = ""


def nodes_command(names: Sequence[str] = ()) -> str:
    """Build the command that lists the nodes.

    `names` are the GPU resources and GPU queues of the profile, if there is one.
    """
    pick = shlex.join(["awk", "-v", f"words={GPU_WORDS}", "-v", f"names= {' '.join(names)} ", _PICK_HOSTS])
    return (
        '(export LC_ALL=C; SECONDS=0; qconf -sc || exit; xml=$(qhost -xml -q -F) || exit; printf "%s\\n" "$xml"; '
        f'for host in $({pick} <<<"$xml"); do ((SECONDS < {DESCRIBE_SECONDS})) && qconf -se "$host"; done; true)'
    )


def read_nodes(answer: Answer, names: Sequence[str] = ()) -> list[Node]:
    text = answer.text
    start = text.find("<qhost")
    end = text.find("</qhost>")
    if answer.status != 0 or not 0 <= start < end:
        raise UnreadableOutput(f"qhost failed: {output_of(answer)}")
    try:
        root = ElementTree.fromstring(text[start:end] + "</qhost>")
    except ElementTree.ParseError as error:
        raise UnreadableOutput(f"qhost printed broken XML: {error}") from error
    counted = [each.name for each in read_complexes(answer).values() if each.name in names or counts_gpus(each)]
    described = {host["hostname"]: host for host in read_objects(text[end:], "hostname")}
    hosts = (host for host in root.iter("host") if host.get("name") != "global")
    return [_node(host, described.get(host.get("name", "")), counted) for host in hosts]


def read_complexes(answer: Answer) -> dict[str, Complex]:
    """Parse the complexes in the answer to `nodes_command`."""
    rows = (line.split() for line in answer.text.partition("<qhost")[0].split("\n"))
    return {
        row[0]: Complex(row[0], row[2], row[3], row[4], row[5], row[1])
        for row in rows
        if len(row) >= 8 and not row[0].startswith("#")
    }


def counts_gpus(resource: Complex) -> bool:
    is_count = resource.consumable != "NO" and resource.type in ("INT", "DOUBLE", "RSMAP")
    return (
        is_count and bool(re.search(GPU_WORDS, resource.name.lower())) and not _NO_COUNT.search(resource.name.lower())
    )


def read_objects(text: str, key: str) -> list[dict[str, str]]:
    """Parse what `qconf -s...` prints, each object starting with this key. It wraps long values, even inside a name."""
    objects: list[dict[str, str]] = []
    for line in re.sub(r"\\\r?\n[ \t]*", "", text).splitlines():
        name, _, value = line.partition(" ")
        if name == key:
            objects.append({})
        if objects:
            objects[-1].setdefault(name, value.strip())
    return objects


def read_values(text: str) -> dict[str, str]:
    """Read `gpu=2(0 1),gpu.names=GeForce GTX 1080;`. A resource map's ids are dropped."""
    entries = re.split(r"[, ](?=[\w.-]+=)", re.sub(r"(?<=\d)\([^()]*\)", "", text))
    return {name: value.strip(", ") for name, equals, value in (entry.partition("=") for entry in entries) if equals}


def number(text: str | None) -> float | None:
    """Parse a figure with Grid Engine's multipliers."""
    found = re.match(r"(\d{1,20}(?:\.\d*)?|\.\d+)([kmgtKMGT]?)(?![\w:])", text or "")
    return float(found[1]) * _FACTORS.get(found[2], 1) if found else None


def mib(text: str | None) -> int | None:
    return None if (size := number(text)) is None else int(size / 2**20)


def _whole(text: str | None) -> int | None:
    return None if (figure := number(text)) is None else int(figure)


def _by_name(elements: Iterable[ElementTree.Element]) -> dict[str, str]:
    return {element.get("name", ""): (element.text or "").strip() for element in elements}


def _state(letters: str) -> NodeState:
    # An alarm for load (a, A) passes by itself, but the queue takes no job meanwhile.
    return NodeState.DOWN if set(letters) & set("uEco") else NodeState.DRAINED if letters else NodeState.UP


def _reason(letters: dict[str, str]) -> str:
    states = {queue: filter(None, map(_STATE_WORDS.get, each)) for queue, each in letters.items() if each}
    return " ".join(f"{queue} is {' and '.join(words)}." for queue, words in states.items())


def _node(host: ElementTree.Element, described: dict[str, str] | None, counted: list[str]) -> Node:
    size = _by_name(host.iter("hostvalue"))
    own = _by_name(each for each in host.iter("resourcevalue") if not each.get("dominance", "").startswith("g"))
    left = {
        name: "0" if value.startswith("-") else value for name, value in own.items()
    }  # a resource can be overbooked
    capacity = read_values((described or {}).get("complex_values", ""))
    load = read_values((described or {}).get("load_values", ""))
    queues = {queue.get("name", ""): _by_name(queue) for queue in host.iter("queue")}
    letters = {name: values.get("state_string", "") for name, values in queues.items()}
    slots = {
        name: Slots(_whole(values.get("slots")) or 0, _whole(values.get("slots_used")) or 0, _state(letters[name]))
        for name, values in queues.items()
    }
    gpus = []
    for name in counted:
        if total := _whole(capacity.get(name)):
            free = _whole(left.get(name))
            gpus.append(Gpus(name, total, None if free is None else max(0, total - free)))
    # qhost rounds the total to a tenth of its unit.
    memory = mib(load.get("mem_total") or left.get("mem_total") or size.get("mem_total")) or 0
    unreserved = [mib(left.get(name)) for name in ("mem_free", "virtual_free", "h_vmem", "m_mem_free")]
    return Node(
        name=host.get("name", ""),
        state=next(
            (state for state in NodeState if any(each.state is state for each in slots.values())), NodeState.DOWN
        ),
        raw=",".join(sorted(set(letters.values()) - {""})),
        reason=_reason(letters),
        queues=tuple(queues),
        cpus=_whole(size.get("num_proc")) or 0,
        cpus_used=sum(each.used for each in slots.values()),
        memory_mib=memory,
        memory_free_mib=min([memory, *(each for each in unreserved if each is not None)]),
        gpus=tuple(gpus),
        slots=slots,
        cards=_cards(load),
        offers=left | load | capacity,
        capacities=capacity,
        is_described=described is not None,
    )


def _cards(load: dict[str, str]) -> tuple[Card, ...]:
    names = [name.strip() for name in load.get("gpu.names", "").split(";") if name.strip()]
    names += [""] * (min(_whole(load.get("gpu.ndev")) or 0, 256) - len(names))
    cards = []
    for index, name in enumerate(names):
        free, busy, processes = (load.get(f"gpu.cuda.{index}.{key}") for key in ("mem_free", "util", "procs"))
        cards.append(Card(name, mib(free), _whole(busy), _whole(processes)))
    return tuple(cards)


def gpu_names(profile: Profile) -> list[str]:
    """Return the resources and queues by which a Grid Engine site hands out GPUs."""
    resources = [profile.settings(GridEngineSettings).gpu_resource, *(gpu.resource for gpu in profile.gpus.values())]
    return [*filter(None, resources), *_gpu_queues(profile)]


def gpus_by_model(node: Node, profile: Profile) -> list[Gpus]:
    """Count a node's GPUs by model.

    Several resources and queues may hand out the same cards, so the fullest of them counts.
    """
    sge = profile.settings(GridEngineSettings)
    counted = [each for each in node.gpus if each.name in gpu_names(profile)]
    queues = {name: node.slots[name] for name in _gpu_queues(profile) if name in node.slots}
    by_slots = sge.queue_gives_gpu
    slots = [each.total for each in queues.values() if by_slots]
    if not (total := max((each.total for each in counted), default=0) or len(node.cards) or max(slots, default=0)):
        return []
    uses = [each.used for each in counted if each.used is not None]
    if by_slots and queues:
        uses.append(sum(each.used * (total if profile.queues[name].whole_node else 1) for name, each in queues.items()))
    if not uses and node.cards and all(card.processes is not None for card in node.cards):
        uses.append(sum(bool(card.processes) for card in node.cards))
    if queues and not any(each.state is NodeState.UP for each in queues.values()):
        uses.append(total)
    card = node.cards[0].name if node.cards else ""
    clues = [
        [name for name, gpu in profile.gpus.items() if gpu.resource in node.offers],
        models_named([card], profile),
        [name for name, gpu in profile.gpus.items() if gpu.hosts and _has_host(gpu.hosts, node.name)],
    ]
    return [Gpus(identify_model(node, profile, clues, card), total, max(uses, default=None))]


def _has_host(pattern: str, host: str) -> bool:
    return any(fnmatchcase(host, each.strip("()")) for each in pattern.split("|"))


def _gpu_queues(profile: Profile) -> list[str]:
    return [name for name, queue in profile.queues.items() if any(nodes.gpus for nodes in queue.nodes)]
