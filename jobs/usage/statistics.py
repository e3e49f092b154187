"""From the samples in an ended job's folder to its figures. Pure functions. `docs/gpu-use.md` defines the figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sites.job_folder.samples import GpuError, GpuState, PlotSample, Sampled, Samples


# Storage format: it is stored as JSON in `Measurement`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class GpuUse:
    percent: float
    memory_peak_mib: int
    memory_mib: int


# Storage format: it is stored as JSON in `Measurement`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class Point:
    """Means and peaks from the point before up to `seconds`."""

    seconds: float
    gpu_percent: float | None
    gpu_memory_mib: int | None
    cpus_busy: float
    memory_mib: int


# Storage format: it is stored as JSON in `Measurement`. Give a new field a default, and rename or remove none.
@dataclass(frozen=True)
class Figures:
    """Of an array: times add up over its measured tasks, and a peak is the highest of any."""

    runs: int = 0
    runs_with_gpus: int = 0
    fewest_samples: int = 0
    seconds: float = 0
    seconds_with_gpus: float = 0
    gpu_seconds: float = 0
    idle_gpu_seconds: float = 0
    gpu_state: GpuState = GpuState.OFF
    gpus: list[GpuUse] = field(default_factory=list)
    cpus_busy: float | None = None
    most_cpus_busy: float = 0
    memory_peak_mib: int | None = None
    points: list[Point] = field(default_factory=list)
    errors: dict[GpuError, int | None] = field(default_factory=dict)

    @property
    def gpu_percent(self) -> float | None:
        return round(100 - 100 * self.idle_gpu_seconds / self.gpu_seconds, 1) if self.gpus else None

    @property
    def fullest_gpu(self) -> GpuUse | None:
        return max(self.gpus, key=lambda gpu: gpu.memory_peak_mib, default=None)


def figures_of(samples: Samples, *, tasks: Sequence[int], gpus: int) -> Figures:
    own: Sequence[int | None] = tasks or [None]
    runs = [run for task in own if (run := samples.runs.get(task)) and len(run.cards) <= gpus]
    if not runs:
        return Figures(errors=samples.errors)
    ticks = sum(run.ticks for run in runs)
    gpu_ticks = sum(run.gpu_ticks * len(run.cards) for run in runs)
    points = [] if tasks else list(_points(samples.plot, runs[0]))
    return Figures(
        runs=len(runs),
        runs_with_gpus=sum(bool(run.cards) for run in runs),
        fewest_samples=min(run.rounds for run in runs),
        seconds=ticks / 100,
        seconds_with_gpus=sum(run.gpu_ticks for run in runs) / 100,
        gpu_seconds=gpu_ticks / 100,
        idle_gpu_seconds=(100 * gpu_ticks - sum(card.busy for run in runs for card in run.cards)) / 10_000,
        gpu_state=next((run.gpu_state for run in runs if run.gpu_state is not GpuState.READ), GpuState.READ),
        gpus=list(_gpus(runs)),
        cpus_busy=round(sum(run.cpu_ticks for run in runs) / ticks, 2),
        most_cpus_busy=max([*(run.cpu_ticks / run.ticks for run in runs), *(point.cpus_busy for point in points)]),
        memory_peak_mib=max(run.peak_mib for run in runs),
        points=points,
        errors=samples.errors,
    )


def _gpus(runs: list[Sampled]) -> Iterator[GpuUse]:
    """Yield each GPU's use. For an array, the first covers each task's first GPU, and so on."""
    for place in range(max(len(run.cards) for run in runs)):
        having = [run for run in runs if place < len(run.cards)]
        fullest = max((run.cards[place] for run in having), key=lambda card: card.peak_mib)
        percent = sum(run.cards[place].busy for run in having) / sum(run.gpu_ticks for run in having)
        yield GpuUse(round(percent, 1), fullest.peak_mib, fullest.total_mib)


def _points(plot: list[PlotSample], run: Sampled) -> Iterator[Point]:
    for before, sample in pairwise([PlotSample(0, 0, 0, 0, 0, 0), *plot]):
        ticks, cpu_ticks, gpu_ticks, busy = (now - then for now, then in zip(sample[:4], before[:4], strict=True))
        gpu_ticks *= len(run.cards)
        if not (before.ticks < sample.ticks <= run.ticks and cpu_ticks >= 0 and 0 <= busy <= 100 * gpu_ticks):
            return
        yield Point(
            seconds=sample.ticks / 100,
            gpu_percent=round(busy / gpu_ticks, 1) if gpu_ticks else None,
            gpu_memory_mib=sample.gpu_memory_mib if gpu_ticks else None,
            cpus_busy=round(cpu_ticks / ticks, 2),
            memory_mib=sample.memory_mib,
        )
