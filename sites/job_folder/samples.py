"""What `sampler.sh` measured, and the GPU errors in a job's log. The job can write both, so little is read."""

import re
import shlex
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

MOST_BYTES = 16 << 10
MOST_BYTES_OF_ARRAY = 2 << 20
LOG_BYTES = 64 << 10
FAILED_TASKS_READ = 3


class GpuState(StrEnum):
    """How the last attempt to read the GPUs went."""

    READ = "read"
    OFF = "off"
    MISSING = "missing"
    SILENT = "silent"
    UNSURE = "unsure"


class GpuError(StrEnum):
    MEMORY = "memory"
    NO_KERNEL = "no_kernel"


_ERRORS = {
    GpuError.MEMORY: "(CUDA|HIP)( error:)? out of memory|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|"
    "hipErrorOutOfMemory|OOM when allocating tensor.*device:GPU|RESOURCE_EXHAUSTED: Out of memory",
    GpuError.NO_KERNEL: "no kernel image is available|CUDA_ERROR_NO_BINARY_FOR_GPU|hipErrorNoBinaryForGpu",
}
_N = "[0-9]{1,15}"
_USE = re.compile(
    rf"^use(?:\.([0-9]{{1,9}}))?:use ({_N}) ({_N}) ({_N}) ({_N}) "
    rf"({'|'.join(GpuState)}) ({_N})((?: {_N}:{_N}:{_N}){{0,64}});$",
    re.MULTILINE,
)
_PLOT = re.compile(rf"^use:plot((?: {_N}(?::{_N}){{5}}){{1,120}});$", re.MULTILINE)


class Card(NamedTuple):
    busy: int  # percent, times the ticks for which each reading stood
    peak_mib: int
    total_mib: int


class PlotSample(NamedTuple):
    """Four running totals, and two peaks since the mark before."""

    ticks: int
    cpu_ticks: int
    gpu_ticks: int
    busy: int
    memory_mib: int
    gpu_memory_mib: int


@dataclass(frozen=True)
class Sampled:
    """The latest start of a job or a task, on its first node. A tick is a hundredth of a second."""

    rounds: int
    ticks: int
    cpu_ticks: int
    peak_mib: int
    gpu_state: GpuState
    gpu_ticks: int
    cards: list[Card]

    @property
    def is_possible(self) -> bool:
        fits = all(0 < card.total_mib >= card.peak_mib and card.busy <= 100 * self.gpu_ticks for card in self.cards)
        return (
            fits and 0 < self.ticks >= self.gpu_ticks and bool(self.cards) == bool(self.gpu_ticks) and self.rounds > 0
        )


@dataclass(frozen=True)
class Samples:
    runs: dict[int | None, Sampled] = field(default_factory=dict)
    plot: list[PlotSample] = field(default_factory=list)
    errors: dict[GpuError, int | None] = field(default_factory=dict)  # each with a task in whose log it is


def samples_code(*, is_array: bool, has_gpus: bool) -> str:
    """Build the code that prints the samples in a job's folder. A short job without output costs no process."""
    grep = "LC_ALL=C grep -asHE -D skip"
    if is_array:
        code = f"{grep} -m 1 '^use ' use.* | head -c {MOST_BYTES_OF_ARRAY}; echo; "
        logs = f"$({grep} -l '^ended [0-9]+ [1-9]' status.* | head -n {FAILED_TASKS_READ})"
    else:
        code = f"[ -s use ] && {grep} -m 2 '^(use|plot) ' use | head -c {MOST_BYTES}; echo; "
        logs = "status"
    if has_gpus:
        errors = shlex.quote("|".join(_ERRORS.values()))
        code += (
            f'for run in {logs}; do for file in "stderr${{run#status}}" "stdout${{run#status}}"; do '
            f'[ -f "$file" ] && [ -s "$file" ] && tail -c {LOG_BYTES} "$file" | '
            f'LC_ALL=C grep -aoHE -m 3 --label="$file" {errors}; done; done; '
        )
    return code


def read_samples(text: str) -> Samples:
    runs = {}
    for task, rounds, ticks, cpu, peak, state, gpu_ticks, cards in _USE.findall(text):
        read = [Card(*map(int, card.split(":"))) for card in cards.split()]
        run = Sampled(int(rounds), int(ticks), int(cpu), int(peak), GpuState(state), int(gpu_ticks), read)
        if run.is_possible:
            runs[int(task) if task else None] = run
    plot = _PLOT.search(text)
    errors = {
        error: int(found[1]) if found[1] else None
        for error, pattern in _ERRORS.items()
        if (found := re.search(rf"^std(?:err|out)(?:\.([0-9]{{1,9}}))?:(?:{pattern})", text, re.MULTILINE))
    }
    return Samples(
        runs, [PlotSample(*map(int, sample.split(":"))) for sample in plot[1].split()] if plot else [], errors
    )
