"""Comparing a profile with a Grid Engine cluster."""

import re
from collections.abc import Iterator

from sites.profiles.model import Gpu, Profile
from sites.schedulers.gridengine.nodes import mib
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.schedulers.gridengine.survey import GridEngineSurvey
from sites.schedulers.nodes import Node


def spelling_mismatches(ours: Profile, survey: GridEngineSurvey) -> Iterator[str]:
    settings = ours.settings(GridEngineSettings).model_dump(exclude_unset=True)
    resources = {f"sge.{key}": name for key, name in settings.items() if key.endswith("_resource")}
    resources |= {f"gpus.{model}.resource": gpu.resource for model, gpu in ours.gpus.items() if not gpu.retired}
    for key, name in resources.items():
        if name and not any(name in (each.name, each.shortcut) for each in survey.complexes.values()):
            yield f"{key} is {name}, which `qconf -sc` does not list."
    for key, name in settings.items():
        if re.search(r"(^|_)pe$", key) and name and name not in survey.environments:
            yield f"sge.{key} is {name}, but the parallel environments are {', '.join(survey.environments) or 'none'}."


def gpu_resource(gpu: Gpu, ours: Profile) -> str | None:
    return gpu.resource or ours.settings(GridEngineSettings).gpu_resource


def count_gpus(node: Node, gpu: Gpu, ours: Profile) -> float:
    counts = [each.total for each in node.gpus if each.name == gpu_resource(gpu, ours)]
    # Where hosts do not count their GPUs, the dry run is the only test.
    return counts[0] if counts else len(node.cards) or (0 if "gpu.ndev" in node.offers else float("inf"))


def node_memory(node: Node, ours: Profile) -> int:
    """Count what Grid Engine hands out, which may be more than a host has, as is usual with h_vmem."""
    resource = ours.settings(GridEngineSettings).memory_resource
    return max(node.memory_mib, mib(node.capacities.get(resource or "")) or 0)
