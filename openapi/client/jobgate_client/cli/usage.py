"""What an ended job used, against what it asked for."""

from collections.abc import Mapping

from jobgate_client.cli.screen import say_problems
from jobgate_client.cli.tables import print_table, size
from jobgate_client.models import JobUsage, Placement


def show_usage(usage: JobUsage, asked: Placement, above: Mapping[str, object]) -> None:
    facts: dict[str, str] = {}
    on_one_node = asked.nodes == 1
    if usage.gpus:
        each = ", ".join(f"{gpu.percent:.0f}%" for gpu in usage.gpus)
        facts["GPU use"] = f"{usage.gpu_percent:.0f}% of the time"
        if len(usage.gpus) > 1:
            facts["GPU use"] += f" ({each})"
        facts["peak GPU memory"] = share_of_memory(usage.gpu_memory_peak_mib, usage.gpu_memory_mib)
    if usage.measured_seconds:
        facts["CPUs busy"] = f"{usage.cpus_busy:.1f}"
        if on_one_node:
            facts["CPUs busy"] += f" of {asked.cpus}"
        facts["peak memory"] = share_of_memory(usage.memory_peak_mib, asked.memory_mib if on_one_node else None)
    print_table([], [*above.items(), *facts.items(), *(("usage", note) for note in usage.notes)])
    say_problems("advice", usage.advice)


def share_of_memory(used_mib: int | None, of_mib: int | None) -> str:
    return " of ".join(size(mib * 2**20) for mib in (used_mib, of_mib) if mib is not None)
