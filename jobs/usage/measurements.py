"""Keeping an ended job's figures, and showing a job's figures with what they cover."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from accounts.models import User
from core.database import update_each
from core.errors import Problem
from core.units import format_duration
from jobs.files.limits import TRANSFERS
from jobs.models import Job, Measurement
from jobs.states import State
from jobs.usage.advice import advice_for
from jobs.usage.live import read_live_figures
from jobs.usage.statistics import Figures, GpuUse, Point, figures_of
from sites.job_folder.samples import GpuState, Samples
from sites.ssh.errors import SshError

_FIGURES = TypeAdapter(Figures)
_WHY_NOT = {
    GpuState.OFF: "the site's profile names no tool for them",
    GpuState.MISSING: "the site's tool for them was not found on the node",
    GpuState.SILENT: "the site's tool for them failed, or gave no reading in time",
    GpuState.UNSURE: "it could not be told which of the node's GPUs were the job's alone",
    GpuState.READ: "the site's tool for them gave no reading at times",
}


@dataclass(frozen=True)
class JobUsage:
    """None is what was not measured."""

    notes: list[str]
    is_whole: bool = False
    measured_seconds: float = 0
    gpu_percent: float | None = None
    gpu_memory_peak_mib: int | None = None
    gpu_memory_mib: int | None = None
    gpus: list[GpuUse] = field(default_factory=list)
    cpus_busy: float | None = None
    memory_peak_mib: int | None = None
    points: list[Point] = field(default_factory=list)
    advice: list[Problem] = field(default_factory=list)


def store_measurements(ended: Mapping[Job, Samples]) -> None:
    """Call it in the transaction that ends the jobs. Whatever a folder says, no more is measured than was held."""
    measurements = []
    sums = []
    for job, samples in ended.items():
        figures = figures_of(samples, tasks=job.tasks, gpus=job.placement["gpus"])
        if figures.runs or figures.errors:
            measurements.append(Measurement(job=job, text=_FIGURES.dump_json(figures).decode()))
        if measured := min(job.gpu_seconds, round(figures.gpu_seconds)):
            idle = round(measured * figures.idle_gpu_seconds / figures.gpu_seconds)
            sums.append({"pk": job.pk, "measured_gpu_seconds": measured, "idle_gpu_seconds": idle})
    Measurement.objects.bulk_create(measurements)
    update_each(Job, ["measured_gpu_seconds", "idle_gpu_seconds"], sums)


def usage_of_job(job: Job, user: User) -> JobUsage:
    """Return what an ended job used, or what a running one has used so far."""
    if job.parent_id:
        return JobUsage(["Nothing is measured of a job that another job submitted."])
    if job.is_final:
        text = Measurement.objects.filter(job=job).values_list("text", flat=True).first()
        return _usage(job, _FIGURES.validate_json(text) if text else Figures())
    if job.state != State.RUNNING:
        return JobUsage(["What it uses is shown once it runs."])
    try:
        with TRANSFERS.take(job.account, user, wait_seconds=5):
            figures = read_live_figures(job)
    except SshError as error:
        return JobUsage([f"What it uses cannot be read now. {error}"])
    return _usage(job, figures) if figures.runs else JobUsage(["Its first sample is not taken yet."])


def _usage(job: Job, figures: Figures) -> JobUsage:
    gaps = list(_gaps(job, figures))
    fullest = figures.fullest_gpu
    gpu_gaps = list(_gpu_gaps(job, figures)) if figures.runs and job.placement["gpus"] else []
    of_array = ["Means are over the tasks, and a peak is the highest of any."] if job.tasks and figures.runs else []
    return JobUsage(
        notes=[*gaps, *gpu_gaps, *of_array],
        is_whole=job.is_final and not gaps and not gpu_gaps,
        measured_seconds=figures.seconds,
        gpu_percent=figures.gpu_percent,
        gpu_memory_peak_mib=fullest.memory_peak_mib if fullest else None,
        gpu_memory_mib=fullest.memory_mib if fullest else None,
        gpus=figures.gpus,
        cpus_busy=figures.cpus_busy,
        memory_peak_mib=figures.memory_peak_mib,
        points=figures.points,
        advice=advice_for(job, figures, is_whole=not gaps, has_all_gpus=not gpu_gaps) if job.is_final else [],
    )


def _gaps(job: Job, figures: Figures) -> Iterator[str]:
    if not figures.runs:
        why = "it ended before the first sample, or left none" if job.started_at else "it did not start"
        yield f"Nothing was measured: {why}."
        return
    if (nodes := job.placement["nodes"]) > 1:
        yield f"Only the first of its {nodes} nodes was measured."
    if figures.runs < len(job.tasks):
        yield f"Only {figures.runs} of its {len(job.tasks)} tasks were measured."
    if not job.tasks and job.started_at and job.ended_at:
        ran = (job.ended_at - job.started_at).total_seconds()
        # The time after the last sample is always missing.
        if figures.seconds * (1 + 2 / figures.fewest_samples) < 0.9 * ran:
            yield f"Only {_time(figures.seconds)} of its {_time(ran)} were measured."


def _gpu_gaps(job: Job, figures: Figures) -> Iterator[str]:
    why = _WHY_NOT[figures.gpu_state]
    if not figures.gpus:
        yield f"Its GPUs were not measured: {why}."
    elif figures.runs_with_gpus < figures.runs:
        yield f"The GPUs of only {figures.runs_with_gpus} of its tasks were measured: {why}."
    elif figures.seconds_with_gpus < 0.9 * figures.seconds:
        yield f"Its GPUs were measured for only {_time(figures.seconds_with_gpus)} of {_time(figures.seconds)}: {why}."
    if 0 < len(figures.gpus) < job.placement["gpus"]:
        yield f"The figures are of {len(figures.gpus)} of its {job.placement['gpus']} GPUs."


def _time(seconds: float) -> str:
    return format_duration(round(seconds))
