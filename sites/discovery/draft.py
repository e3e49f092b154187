"""A profile's text as it is being written. TOML writers leave out comments, which are half of the point."""

import json
import re
from collections import Counter
from collections.abc import Iterable

from core.units import format_duration, format_size
from sites.discovery.cards import UNKNOWN_MIB, Model
from sites.discovery.survey import QueueFacts

HEADER = """\
# Made by `jobgate site discover`, and ready for `jobgate site add`. docs/profiles.md explains the keys.
# CHECK marks what the cluster did not tell: a guess, or a line that is switched off.
"""


class Table:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def has(self, key: str) -> bool:
        return any(line.startswith(f"{_key(key)} = ") for line in self.lines)

    def set(self, key: str, value: object, note: str = "") -> None:
        """Write a key. A value of None is left out."""
        if value is not None:
            self.lines.append(f"{_key(key)} = {_value(value)}" + (f"  # {_printable(note)}" if note else ""))

    def guess(self, key: str, value: object, doubt: str) -> None:
        self.set(key, value, doubt and f"CHECK: {doubt}")

    def unknown(self, key: str, example: object, doubt: str) -> None:
        self.guess(key, example, doubt)
        self.lines[-1] = f"# {self.lines[-1]}"

    def check(self, doubt: str) -> None:
        self.lines.append(f"# CHECK: {_printable(doubt)}")


class Draft:
    def __init__(self) -> None:
        self._tables: dict[tuple[str, ...], Table] = {}

    def table(self, *path: str) -> Table:
        return self._tables.setdefault(path, Table())

    def gpu(self, name: str, model: Model) -> Table:
        if not (environment := self.table("environment")).has("gpu_monitor"):
            tool = "amd-smi" if model.vendor == "amd" else "nvidia-smi"
            environment.guess("gpu_monitor", tool, "It measures jobs' GPUs, if the nodes have it.")
        table = self.table("gpus", name)
        table.set("vendor", model.vendor if model.vendor != "nvidia" else None)
        table.guess("memory", format_size(model.memory), model.doubt)
        if model.compute_capability:
            table.set("compute_capability", model.compute_capability)
        elif model.vendor == "nvidia":
            table.unknown("compute_capability", "8.0", "`nvidia-smi --query-gpu=compute_cap --format=csv` shows it.")
        if model.vendor != "nvidia":
            table.set("on_request", True, "CUDA programs do not run on it.")
        elif model.memory == UNKNOWN_MIB:
            table.set("on_request", True, "Or it would be every job's first choice, as the smallest.")
        return table

    def queue(self, queue: QueueFacts, nodes: Iterable[dict[str, object]]) -> Table:
        """Write a queue's table. Nodes that are described alike become one entry."""
        table = self.table("queues", queue.name)
        for doubt in queue.doubts:
            table.check(doubt)
        table.set("max_walltime", format_duration(queue.max_seconds) if queue.max_seconds else None)
        kinds = Counter(tuple((key, value) for key, value in node.items() if value) for node in nodes)
        rows = [f"    {_value({'count': count, **dict(kind)})}," for kind, count in kinds.items()]
        table.lines += ["nodes = [", *rows, "]"]
        return table

    def __str__(self) -> str:
        parts = (
            "\n".join([*([f"[{'.'.join(map(_key, path))}]"] if path else []), *table.lines])
            for path, table in self._tables.items()
            if table.lines
        )
        return HEADER + "\n\n".join(parts) + "\n"


def size(mib: int) -> str | None:
    return format_size(mib) if mib > 0 else None


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {_value(each)}" for key, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(_printable(value) if isinstance(value, str) else value, ensure_ascii=False)
