"""Advice on an ended job. A request is only suggested if the site and the grant would take it today."""

import math
from collections.abc import Iterator
from functools import cached_property

from core.errors import Problem
from core.units import format_size
from jobs.codes import UsageCode
from jobs.models import Job, Payload
from jobs.states import Reason, State
from jobs.submission.account_rules import check_for_account
from jobs.usage.statistics import Figures, GpuUse
from sites.directives.reading import read_script
from sites.directives.text import with_unix_lines
from sites.job_folder.samples import GpuError
from sites.policy.candidates import NodeType, all_node_types
from sites.schedulers.registry import dialects_for
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import JobSpec
from sites.specs.verdict import Placement
from sites.specs.wording import Change, amount, ask_for

FEWEST_SAMPLES = 3
LONG_SECONDS = 300  # in a shorter run, starting up decides the means
CONTEXT_MIB = 1024  # a program takes some memory of each GPU that it merely opens
HEADROOM = 1.1


def advice_for(job: Job, figures: Figures, *, is_whole: bool, has_all_gpus: bool) -> list[Problem]:
    """Advise on a job's size. A part of a job, or one that broke off, does not show what the whole needs."""
    adviser = _Adviser(job, figures)
    advice = list(adviser.on_errors())
    did_its_work = job.state == State.COMPLETED or job.reason == Reason.TIMEOUT
    if is_whole and did_its_work and not advice and figures.fewest_samples >= FEWEST_SAMPLES:
        advice += adviser.on_gpus() if figures.gpus and has_all_gpus else ()
        advice += adviser.on_host() if adviser.is_long else ()
    return advice


class _Adviser:
    def __init__(self, job: Job, figures: Figures) -> None:
        self.job = job
        self.figures = figures
        self.placed = Placement(**job.placement)
        self.is_long = figures.seconds >= LONG_SECONDS * figures.runs

    def on_errors(self) -> Iterator[Problem]:
        for error, task in self.figures.errors.items():
            log = "The log" if task is None else f"The log of task {task}"
            yield self._out_of_memory(log) if error is GpuError.MEMORY else self._no_kernel(log)

    def _out_of_memory(self, log: str) -> Problem:
        detail = f"{log} says that a GPU ran out of its own memory. More main memory does not help with that."
        fix = "Use a smaller batch or model, or mixed precision."
        fullest = self.figures.fullest_gpu
        had = max(self._asked_memory, fullest.memory_mib * HEADROOM if fullest else 0)
        for node_type in self._node_types if had else ():
            if node_type.gpu_memory > had and (change := self._move_to(node_type)):
                fix += f" Or take a larger GPU. {ask_for(change)}"
                break
        return Problem(UsageCode.GPU_OUT_OF_MEMORY, detail, fix, "resources.gpu_memory")

    def _no_kernel(self, log: str) -> Problem:
        detail = f"{log} says that the program, or a library such as PyTorch, holds no code for the GPU that it got."
        card = self.job.site.profile.gpus.get(self.placed.gpu_model or "")
        if card and card.compute_capability:
            detail += f" The {self.placed.gpu_model} has compute capability {card.compute_capability}."
        fix = "Install or compile a build for that GPU, or name one that your build supports in `gpu_model`."
        return Problem(UsageCode.NO_KERNEL_IMAGE, detail, fix, "resources.gpu_model")

    def on_gpus(self) -> Iterator[Problem]:
        gpus = self.figures.gpus
        placed = self.placed
        used = [gpu for gpu in gpus if gpu.percent > 0 or gpu.memory_peak_mib > CONTEXT_MIB]
        if not used:
            detail = f"No sample showed work or data on its {'GPUs' if len(gpus) > 1 else 'GPU'}."
            fix = "Check that the program is built for GPUs, and is told to use one."
            yield Problem(UsageCode.GPUS_UNUSED, detail, fix + self._or({"gpus": 0}), "resources.gpus")
            return
        if len(used) < len(gpus):
            detail = f"{len(used)} of {len(gpus)} GPUs {'was' if len(used) == 1 else 'were'} used."
            fewer: Change = {"gpus": len(used)}
            cpus: Change = {"cpus": max(1, placed.cpus * len(used) // len(gpus))}
            memory = (placed.memory_mib or 0) * len(used) // len(gpus)
            share: list[Change] = [fewer | cpus | {"memory": memory}] if memory > self._memory_needed else []
            fix = "Make the program spread its work over all of them." + self._or(fewer, fewer | cpus, *share)
            yield Problem(UsageCode.GPUS_UNUSED, detail, fix, "resources.gpus")
        if self.is_long and (percent := sum(gpu.percent for gpu in used) / len(used)) < 30:
            detail = f"The GPU{'s in use were' if len(used) > 1 else ' was'} busy {percent:.0f}% of the time."
            fix = "Load data in parallel, use larger batches, or move the steps without a GPU to a job of their own."
            if (self.figures.cpus_busy or 0) >= 0.85 * placed.cpus:
                detail += " Its CPUs were all busy, so they may be what holds it up."
                fix += self._or({"cpus": 2 * placed.cpus})
            yield Problem(UsageCode.GPU_MOSTLY_IDLE, detail, fix, "resources.gpus")
        yield from self._smaller_gpu(max(used, key=lambda gpu: gpu.memory_peak_mib))

    def _smaller_gpu(self, fullest: GpuUse) -> Iterator[Problem]:
        peak = f"Its peak GPU memory was {_gb(fullest.memory_peak_mib)} GB of {_gb(fullest.memory_mib)}"
        needed = fullest.memory_peak_mib * HEADROOM
        small = self.job.site.profile.advice.small_gpu_memory
        for node_type in self._node_types:
            assert node_type.gpu
            fits = (
                needed <= (node_type.gpu.usable_memory or node_type.gpu_memory)
                and node_type.gpu_memory < self._asked_memory
            )
            if fits and (change := self._move_to(node_type)):
                other = (
                    f"a GPU from {node_type.queue}"
                    if self.placed.queue not in (None, node_type.queue)
                    else f"a {node_type.model}"
                )
                fix = ask_for(change)
                capability = node_type.gpu.compute_capability
                fix += f" Your software must support compute capability {capability}." if capability else ""
                yield Problem(UsageCode.GPU_TOO_LARGE, f"{peak}: {other} would do.", fix, "resources.gpu_memory")
                return
        if small and needed <= small < fullest.memory_mib:
            fix = f"This site asks that jobs which need at most {format_size(small)} run on smaller machines."
            yield Problem(UsageCode.GPU_TOO_LARGE, f"{peak}.", fix, "resources.gpu_memory")

    def on_host(self) -> Iterator[Problem]:
        placed = self.placed
        busiest = self.figures.most_cpus_busy
        cpus: Change = {"cpus": math.floor(busiest) + 1}
        if placed.cpus >= 4 and busiest < placed.cpus / 2 and self._placed_with(cpus):
            detail = f"It kept at most {busiest:.1f} of its {amount('cpus', placed.cpus)} busy."
            yield Problem(UsageCode.CPUS_UNUSED, detail, ask_for(cpus), "resources.cpus")
        peak = self.figures.memory_peak_mib or 0
        asked = placed.memory_mib or 0
        memory: Change = {"memory": self._memory_needed}
        if asked >= max(4 * peak, 8192) and self._placed_with(memory):
            detail = f"Its peak main memory was {_gb(peak)} GB of {_gb(asked)}."
            yield Problem(UsageCode.MEMORY_UNUSED, detail, ask_for(memory), "resources.memory")

    @property
    def _memory_needed(self) -> int:
        """Estimate the memory needed, generously: a peak may fall between two samples, and too little ends the job."""
        return (2 * (self.figures.memory_peak_mib or 0) // 1024 + 1) * 1024

    @cached_property
    def _spec(self) -> JobSpec | None:
        """Return the part of the request that decides the placement, or None once its sender has been erased."""
        if not (payload := Payload.objects.filter(job=self.job).first()):
            return None
        sent = payload.as_sent
        kept = {key: sent[key] for key in ("resources", "modules", "array") if key in sent}
        return JobSpec.model_validate(kept | {"script": with_unix_lines(sent["script"])})

    @cached_property
    def _asked_memory(self) -> int:
        """Return the least GPU memory that its request could have got it, or 0 if that is not known."""
        profile = self.job.site.profile
        if card := profile.gpus.get(self.placed.gpu_model or ""):
            return card.memory or 0
        spec = self._spec
        if not spec:
            return 0
        in_script = read_script(spec.script, profile, dialects_for(profile), Diagnostics()).gpu_memory
        return spec.resources.gpu_memory or in_script or 0

    @cached_property
    def _node_types(self) -> list[NodeType]:
        """List the node types of the job's GPU vendor, smallest first.

        A program for one vendor does not run on another's.
        """
        node_types = [node_type for node_type in all_node_types(self.job.site.profile) if node_type.gpu]
        own = [node_type for node_type in node_types if self.placed.gpu_model in (None, node_type.model)]
        vendors = {
            node_type.gpu.vendor for node_type in own if node_type.gpu and self.placed.queue in (None, node_type.queue)
        }
        alike = [node_type for node_type in node_types if node_type.gpu and {node_type.gpu.vendor} == vendors]
        return sorted(alike, key=lambda node_type: node_type.gpu_memory)

    def _move_to(self, node_type: NodeType) -> Change | None:
        """Find the least change that moves the job to this node type. The job may have named a model or a queue."""
        memory: Change = {"gpu_memory": node_type.gpu_memory}
        model: Change = {"gpu_model": node_type.model}
        queue: Change = {"queue": node_type.queue}
        for change in (memory, memory | queue, memory | model, memory | model | queue):
            placed = self._placed_with(change)
            if placed and placed.gpu_model in (None, node_type.model) and placed.queue in (None, node_type.queue):
                return change
        return None

    def _or(self, *changes: Change) -> str:
        change = next(filter(self._placed_with, changes), None)
        return f" Or a{ask_for(change)[1:]}" if change else ""

    def _placed_with(self, change: Change) -> Placement | None:
        if not self._spec:
            return None
        resources = self._spec.resources.model_copy(update=change)
        spec = self._spec.model_copy(update={"resources": resources})
        return check_for_account(spec, self.job.account, self.job.account.grant).placement


def _gb(mib: int) -> str:
    return f"{round(mib / 1024, 1):g}"
