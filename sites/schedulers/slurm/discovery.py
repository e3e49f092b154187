"""A Slurm cluster's GPUs and partitions, as tables of a profile."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sites.discovery.cards import Model, card_in, identify
from sites.discovery.draft import Draft, size
from sites.discovery.survey import QueueFacts, Survey, is_plain, shortest
from sites.profiles.model import MIG_SLICE
from sites.schedulers.nodes import Gpus, Node


@dataclass(frozen=True)
class Handle:
    """All that tells some GPUs from the others. With neither a type nor a feature, that is their partition's name."""

    gres_type: str | None = None
    feature: str | None = None
    card: str = ""


def describe_slurm(survey: Survey, queues: list[QueueFacts], draft: Draft) -> None:
    nodes = list({node.name: node for queue in queues for node in queue.nodes}.values())
    models: dict[Handle, Model] = {}
    for node in nodes:
        for gpus in node.gpus:
            handle, model = _recognise(node, gpus)
            # A job that asks by this handle may get any of them, so it is promised only the least.
            other = models.setdefault(handle, model)
            if other.memory != model.memory:
                least = min(other, model, key=lambda each: each.memory)
                models[handle] = replace(least, doubt="Some have more, but Slurm gives them all one name.")

    slurm = draft.table("slurm")
    features = {name for node in nodes for name in node.features} - {handle.feature for handle in models}
    slurm.set("other_features", sorted(filter(is_plain, features)) or None)
    slurm.set("other_gres", sorted({name for node in nodes for name in node.other_gres if is_plain(name)}) or None)
    slurm.set("knows_disk", all(node.disk_mib for node in nodes) or None)

    names: dict[Handle, str] = {}
    for handle, model in models.items():
        choices = [model.name, handle.gres_type, handle.feature, *(f"gpu{n or ''}" for n in range(len(models)))]
        is_shared = sum(other.name == model.name for other in models.values()) > 1 and handle != Handle(card=model.name)
        names[handle] = next(name for name in choices[is_shared:] if name and name not in names.values())
        table = draft.gpu(names[handle], model)
        table.set("gres_type", handle.gres_type)
        table.set("feature", handle.feature)
        if handle.card:
            table.check("The model is a guess from the name of a partition or node: the GPUs have no type or feature.")

    for queue in queues:
        qos = (queue.qos or [""])[0]
        seconds = shortest(queue.max_seconds, survey.qos_seconds.get(qos))
        kinds = (kind for node in queue.nodes for kind in _kinds(node, names))
        table = draft.queue(replace(queue, max_seconds=seconds), kinds)
        if queue.needs_qos and is_plain(qos):
            others = ", ".join((queue.qos or [])[1:])
            table.guess("qos", qos, others and f"The account may also use {others} here.")
        if any(node.memory_mib <= 1 for node in queue.nodes):
            table.check("Some nodes have no RealMemory in slurm.conf, so only jobs that ask for no memory fit.")


def _recognise(node: Node, gpus: Gpus) -> tuple[Handle, Model]:
    gres_type = gpus.name if is_plain(gpus.name) else None
    features = [name for name in node.features if is_plain(name) and card_in(name)] if len(node.gpus) == 1 else []
    if features and not card_in(gpus.name) and not MIG_SLICE.search(gpus.name):
        feature = max(features, key=len)  # `v100-32gb` tells more than `v100`
        return Handle(feature=feature), identify(feature, hints=node.features)
    if gres_type:
        return Handle(gres_type), identify(gres_type, hints=node.features)
    model = identify(next(filter(card_in, [*node.queues, node.name]), ""), hints=node.features)
    return Handle(card=model.name), model


def _kinds(node: Node, names: dict[Handle, str]) -> Iterator[dict[str, object]]:
    sizes = {"cpus": node.cpus, "memory": size(node.memory_mib), "disk": size(node.disk_mib)}
    for gpus in node.gpus:
        yield {"gpu": names[_recognise(node, gpus)[0]], "gpus": gpus.total, **sizes}
    if not node.gpus:
        yield {**sizes}
