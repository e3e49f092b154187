"""Matching the names that people type to a profile's GPU models and queues."""

import re
from fnmatch import fnmatchcase

from core.units import format_size
from sites.profiles.model import Gpu, Profile

_BRANDS = re.compile("nvidia|geforce|tesla|quadro|amd|radeon|instinct|[gr]tx(?=[0-9]{3})")


def _plain(name: str) -> str:
    return _BRANDS.sub("", re.sub("[^a-z0-9]", "", name.lower()))


def _spellings(name: str, gpu: Gpu) -> set[str]:
    with_memory = name + format_size(gpu.memory or 0)
    return {
        _plain(each)
        for each in (name, with_memory, f"{with_memory}B", gpu.gres_type, gpu.feature, gpu.resource)
        if each
    }


def models_named(names: list[str], profile: Profile) -> list[str]:
    """Return the models that any of the names stands for: `Tesla V100`, `v100-32gb` and `V100` are one."""
    plain = {_plain(name) for name in names} - {""}
    return [name for name, gpu in profile.gpus.items() if plain & _spellings(name, gpu)]


def queues_named(pattern: str, profile: Profile) -> list[str]:
    """Return the queues that a name matches. Grid Engine takes wildcards in a queue's name."""
    if pattern in profile.queues:
        return [pattern]
    return [name for name in profile.queues if fnmatchcase(name.lower(), pattern[:200].lower())]
