"""A Grid Engine cluster's GPUs and queues, as tables of a profile. Each site has its own way to ask for a GPU."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sites.discovery.cards import Model, card_in, identify
from sites.discovery.draft import Draft, Table, size
from sites.discovery.survey import QueueFacts, is_plain
from sites.schedulers.gridengine.nodes import GPU_WORDS, counts_gpus, mib, number, read_values
from sites.schedulers.gridengine.survey import GridEngineSurvey
from sites.schedulers.nodes import Node

LONGEST_PATTERN = 200
# For each key of [sge]: the complex's type, and its usual names in order of preference.
_RESOURCES = {
    "gpu_memory_resource": ("MEMORY", [r"(gpu|cuda)_?(mem|memory|ram)"]),
    "compute_capability_resource": ("INT", [r"(compute|cuda|gpu)_?cap(ability)?"]),
    "memory_resource": ("MEMORY", ["m_mem_free", "h_vmem", "mem_free", "virtual_free", "mem|memory|ram", "h_rss"]),
    "disk_resource": ("MEMORY", ["scratch", "tmpfs", "tmp_?(free|space)?", "disk(_free)?"]),
    "exclusive_resource": ("BOOL", [r"excl\w*"]),
}


def describe_sge(survey: GridEngineSurvey, queues: list[QueueFacts], draft: Draft) -> None:
    queues = sorted(queues, key=lambda queue: not _names_gpus(queue.name))
    site = _Site(survey, queues)
    site.write_spelling(draft.table("sge"))
    if survey.sets_sge_gpu:
        draft.table("environment").set("gpu_variable", "SGE_GPU", "The prolog sets it.")
    elif site.general and survey.complexes[site.general].type == "RSMAP":
        draft.table("environment").set("gpu_variable", f"SGE_HGR_{site.general}", "The resource map's grant.")
    else:
        draft.table("environment").unknown(
            "gpu_variable", "SGE_GPU", "If the site tells jobs their GPUs by a variable."
        )
    models = site.write_models(draft)
    for queue in queues:
        table = draft.queue(queue, (site.kind(node, queue, models) for node in queue.nodes))
        if site.gpus_as in ("slots", "queue") and _takes_whole_nodes(queue):
            table.guess("whole_node", True, "It has one slot on each host, and no parallel environment.")
        if _names_gpus(queue.name) and (unread := sum(not node.is_described for node in queue.nodes)):
            table.check(f"There was no time to ask {unread} of its hosts for their GPUs.")


class _Site:
    def __init__(self, survey: GridEngineSurvey, queues: list[QueueFacts]) -> None:
        self.survey = survey
        self.queues = queues
        self.names = {key: self._resource(key) for key in _RESOURCES}
        offered = {name for queue in queues for node in queue.nodes for name in self._offered(node, queue)}
        # A name such as `gpu` stands for any card, and one such as `nvidia_v100` for a model.
        self.general = min((name for name in sorted(offered) if not card_in(name)), key=len, default=None)
        self.resources = {name for name in offered if card_in(name) or name == self.general}
        counted = [each for name in self.resources if (each := survey.complexes[name]).type != "BOOL"]
        if counted:
            self.gpus_as = "count_per_slot" if any(each.consumable == "YES" for each in counted) else "count"
        elif self.resources:
            self.gpus_as = "flag"
        else:
            has_slot_for_each = (_slot_is_card(node, queue) for queue in queues for node in queue.nodes)
            self.gpus_as = "slots" if any(has_slot_for_each) else "queue"
        usable = [_environments(queue) for queue in queues]  # those of GPU queues first
        self.environments = {name: survey.environments.get(name, "") for names in usable for name in names}
        self.pe = self._environment(r"\$pe_slots", "smp|omp|thread|shared")

    def _resource(self, key: str) -> str | None:
        kind, patterns = _RESOURCES[key]
        must_count = key in ("memory_resource", "disk_resource")  # or asking for it would reserve nothing
        usable = [
            each.name
            for each in self.survey.complexes.values()
            if each.type == kind and each.requestable != "NO" and not (must_count and each.consumable == "NO")
        ]
        return next((name for pattern in patterns for name in usable if re.fullmatch(pattern, name)), None)

    def _environment(self, rule: str, words: str) -> str | None:
        fitting = [name for name, its_rule in self.environments.items() if re.fullmatch(rule, its_rule)]
        return min(fitting, key=lambda name: not re.search(words, name), default=None)

    def _offered(self, node: Node, queue: QueueFacts) -> dict[str, int]:
        """Return the resources by which a job can ask for GPUs there, with their counts."""
        values = {**node.offers, **read_values(queue.settings.get("complex_values", "").partition("[")[0])}
        found = {gpus.name: gpus.total for gpus in node.gpus}
        for name, value in values.items():
            if (resource := self.survey.complexes.get(name)) and name not in found and resource.requestable != "NO":
                if counts_gpus(resource):
                    found[name] = int(number(value) or 0)
                elif resource.type == "BOOL" and _names_gpus(name) and (value.lower() == "true" or number(value)):
                    found[name] = len(node.cards) or 1
        return {name: count for name, count in found.items() if count and is_plain(name)}

    def gpus(self, node: Node, queue: QueueFacts) -> int:
        if self.resources:
            return min(
                (count for name, count in self._offered(node, queue).items() if name in self.resources), default=0
            )
        return (len(node.cards) or 1) if _names_gpus(queue.name) else 0

    def write_spelling(self, table: Table) -> None:
        doubts = {
            "slots": "No resource counts GPUs, and a GPU queue has a slot for each.",
            "queue": "No resource counts GPUs, so naming a GPU queue is taken to give one.",
            "flag": "The resource is only true or false, so a job gets one GPU.",
        }
        if any(self.gpus(node, queue) for queue in self.queues for node in queue.nodes):
            table.guess("gpus_as", self.gpus_as, doubts.get(self.gpus_as, ""))
        table.set("gpu_resource", self.general)
        for key, name in self.names.items():
            table.set(key, name)
        if not (memory := self.names["memory_resource"]):
            table.unknown("memory_resource", "h_vmem", "No consumable of a usual name reserves memory.")
        elif self.survey.complexes[memory].consumable != "YES":
            table.set("memory_per", "job")
        if self.pe:
            table.set("pe", self.pe)
        else:
            table.unknown("pe", "smp", "No parallel environment keeps a job on one host, so jobs get one slot.")
        table.guess(
            "multi_node_pe", self._environment(r"\$fill_up|\$round_robin", "mpi"), "Remove it to keep jobs on one host."
        )
        asked = {*self.names.values(), *self.resources, "h_rt"}
        for each in self.survey.complexes.values():
            if each.requestable == "FORCED" and each.name not in asked:
                table.check(f"Queues and hosts that offer {each.name} take only jobs that ask for it.")

    def write_models(self, draft: Draft) -> dict[str, str]:
        """Return each GPU host's model."""
        alike: defaultdict[tuple[Model, str | None], dict[str, Node]] = defaultdict(dict)
        for queue in self.queues:
            for node in (node for node in queue.nodes if self.gpus(node, queue)):
                if not any(node.name in hosts for hosts in alike.values()):
                    resource = next(filter(card_in, self._offered(node, queue)), None)
                    alike[self._model(node, queue, resource), resource][node.name] = node
        models: dict[str, str] = {}
        everywhere = {node.name for queue in self.queues for node in queue.nodes}
        for (model, resource), hosts in alike.items():
            base = model.name or "gpu"
            choices = [base, f"{base}-{model.memory // 1024}g", *(f"{base}-{n}" for n in range(len(alike)))]
            name = next(each for each in choices if each not in models.values())
            models |= dict.fromkeys(hosts, name)
            table = draft.gpu(name, model)
            floor = min(filter(None, map(self._advertised_mib, hosts.values())), default=0)
            table.set("usable_memory", size(floor) if floor < model.memory else None)
            table.set("resource", resource)
            if not resource and len(alike) > 1:
                pattern = host_pattern(hosts, everywhere - hosts.keys())
                if len(pattern) <= LONGEST_PATTERN:
                    table.set("hosts", pattern)
                else:
                    table.unknown("hosts", "gpu-a*", "No short pattern picks its hosts, so jobs may get another model.")
        return models

    def _advertised_mib(self, node: Node) -> int | None:
        return mib(node.offers.get(self.names["gpu_memory_resource"] or ""))

    def _model(self, node: Node, queue: QueueFacts, resource: str | None) -> Model:
        texts = [*(card.name for card in node.cards), resource or "", queue.name, node.name]
        free = [card.memory_free_mib or 0 for card in node.cards]
        advertised = self._advertised_mib(node)
        text = next(filter(card_in, texts), texts[0] if node.cards else "")
        model = identify(text, hints=texts, reported_mib=advertised)
        if model.doubt and not advertised and any(free):
            # Free memory is only a lower bound: a busy card has more.
            model = replace(
                identify(text, reported_mib=max(free)), doubt="Judged by the free memory that hosts report."
            )
        capability = int(number(node.offers.get(self.names["compute_capability_resource"] or "")) or 0)
        if 10 <= capability < 1000:
            return replace(model, compute_capability=f"{capability // 10}.{capability % 10}")
        return model

    def kind(self, node: Node, queue: QueueFacts, models: dict[str, str]) -> dict[str, object]:
        gpus = self.gpus(node, queue)
        slots = node.slots[queue.name].total if self.pe in _environments(queue) else 1
        slots_are_cpus = not gpus or not (self.gpus_as == "slots" or _takes_whole_nodes(queue))
        memory, disk = (mib(node.capacities.get(self.names[key] or "")) for key in ("memory_resource", "disk_resource"))
        return {
            "gpu": gpus and models[node.name],
            "gpus": gpus,
            "cpus": slots if slots_are_cpus else node.cpus,
            "memory": size(memory or node.memory_mib),
            "disk": size(disk or 0),
        }


def host_pattern(hosts: Iterable[str], others: Iterable[str]) -> str:
    """Build the value for `-l h=`: a wildcard if one fits these hosts and no others, or else their names."""
    names = sorted(hosts)
    prefix = os.path.commonprefix(names)  # noqa: RUF071 (these are no paths)
    if len(names) > 1 and prefix and not any(name.startswith(prefix) for name in others):
        return f"{prefix}*"
    return f"({'|'.join(names)})" if len(names) > 1 else names[0]


def _names_gpus(name: str) -> bool:
    return bool(re.search(GPU_WORDS, name.lower()))


def _slot_is_card(node: Node, queue: QueueFacts) -> bool:
    return node.slots[queue.name].total == len(node.cards) and _names_gpus(queue.name)


def _environments(queue: QueueFacts) -> list[str]:
    names = re.split(r"[ ,]+", queue.settings.get("pe_list", "").partition("[")[0])
    return [name for name in names if is_plain(name) and name != "NONE"]


def _takes_whole_nodes(queue: QueueFacts) -> bool:
    has_one_slot = all(node.slots[queue.name].total == 1 < len(node.cards) for node in queue.nodes)
    return has_one_slot and _names_gpus(queue.name) and not _environments(queue)
