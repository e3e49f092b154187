"""The one way in which messages name amounts and suggest values."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from core.units import format_duration, format_size

_COUNTED = {"gpus": "GPU", "cpus": "CPU", "tasks": "task", "nodes": "node"}
_SIZED = {"memory": "memory", "gpu_memory": "GPU memory", "disk": "disk"}
_NAMED = {"queue": "queue", "gpu_model": "GPU model", "gpu_vendor": "GPU vendor"}

Change = dict[str, int | str]


def amount(field: str, value: int | str) -> str:
    if field in _COUNTED:
        return f"{value} {_COUNTED[field]}{'' if value == 1 else 's'}"
    if field in _SIZED:
        return f"{format_size(int(value))} of {_SIZED[field]}"
    if field == "walltime":
        return f"a walltime of {format_duration(int(value))}"
    return f"the {_NAMED[field]} {value}" if field in _NAMED else f"compute capability {value}"


class Share(NamedTuple):
    """A script gives a field for each of `number` nodes, tasks, CPUs, GPUs or slots."""

    unit: str
    number: int


def ask_for(*choices: Mapping[str, int | str], shares: Mapping[str, Share] = MappingProxyType({})) -> str:
    """Word a fix in which each choice alone is enough: `Ask for 4 GPUs, or for 1 node and 2 GPUs.`

    The choices hold totals. A field in `shares` is worded as the script gives it.
    """
    phrases = (" and ".join(_in_own_terms(field, choice, shares.get(field)) for field in choice) for choice in choices)
    return f"Ask for {', or for '.join(phrases)}."


def _in_own_terms(field: str, choice: Mapping[str, int | str], share: Share | None) -> str:
    total = amount(field, choice[field])
    number = int(choice.get(f"{share.unit.lower()}s", share.number)) if share else 1
    if not share or number <= 1:
        return total
    if each := int(choice[field]) // number:
        return f"{amount(field, each)} for each {share.unit} (at most {total} in all)"
    return f"{total} in all, not for each {share.unit}"


def either(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
