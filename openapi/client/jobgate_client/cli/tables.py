"""Results: tables for people, JSON for scripts."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import msgspec

from jobgate_client.cli.screen import printable
from jobgate_client.models import Job, Placement, Task

if TYPE_CHECKING:
    from rich.table import Table

COLOURS = {
    **dict.fromkeys(["completed", "active", "ok", "up"], "green"),
    **dict.fromkeys(["failed", "lost", "unreachable", "suspended", "down"], "red"),
    **dict.fromkeys(["held", "awaiting_approval", "degraded", "drained"], "yellow"),
    "running": "cyan",
}


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value), indent=2), flush=True)  # in ASCII, which leaves no control character


def build_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    """Make a table. Without headings, the rows are names and values."""
    from rich.table import Column, Table  # `--json` does without
    from rich.text import Text

    def cell(value: object, heading: str = "") -> Text:
        text = "-" if value is None else printable(value)
        return Text(text, COLOURS.get(text, "") if heading in ("STATE", "HEALTH") else "")

    columns = [Column(Text(printable(name)), overflow="fold", no_wrap=name in ("ID", "STATE")) for name in headings]
    columns = columns or [Column(style="bold", no_wrap=True), Column(overflow="fold")]
    table = Table(*columns, box=None, show_header=bool(headings), pad_edge=False)
    for row in rows:
        table.add_row(*map(cell, row, headings or ("", "")))
    return table


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console

    table = build_table(headings, rows)
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()), end="")


def size(count: float) -> str:
    for unit in "BKMGT":
        if count < 1024 or unit == "T":
            break
        count /= 1024
    return f"{count:.1f}".removesuffix(".0") + unit


def duration(seconds: float) -> str:
    rest = max(int(seconds), 0)
    parts = []
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, length)
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts[:2]) or "0s"


def moment(time: datetime | None) -> str | None:
    return time.astimezone().strftime("%Y-%m-%d %H:%M") if time else None


def runtime(job: Job | Task) -> str | None:
    return duration(((job.ended_at or datetime.now(UTC)) - job.started_at).total_seconds()) if job.started_at else None


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def placed(placement: Placement) -> str:
    parts = [
        counted(placement.gpus, "GPU") + (f" ({placement.gpu_model})" if placement.gpu_model else ""),
        counted(placement.cpus, "CPU"),
        placement.memory_mib and size(placement.memory_mib * 2**20),
        duration(placement.walltime_seconds),
    ]
    queue = f" in {placement.queue}" if placement.queue else ""
    return (
        f"{', '.join(map(str, filter(None, parts)))}, on {counted(placement.nodes, 'node')} of {placement.site}{queue}"
    )


def tally(job: Job) -> str:
    counts = msgspec.to_builtins(job.task_counts) or {}
    return ", ".join(f"{count} {state}" for state, count in counts.items() if count)
