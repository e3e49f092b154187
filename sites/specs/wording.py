"""The one way in which messages name amounts and suggest values."""

from collections.abc import Iterable, Mapping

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


def ask_for(*choices: Mapping[str, int | str]) -> str:
    """Word a fix in which each choice alone is enough: `Ask for 4 GPUs, or for 1 node and 2 GPUs.`"""
    phrases = (" and ".join(amount(field, value) for field, value in choice.items()) for choice in choices)
    return f"Ask for {', or for '.join(phrases)}."


def either(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
