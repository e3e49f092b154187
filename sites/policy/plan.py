"""The checked job, from which each scheduler's options are written."""

from dataclasses import dataclass, field, replace

from core.codes import InputCode
from core.units import format_size
from core.validation import LARGEST
from sites.codes import RuleCode
from sites.directives.parsed import Requested
from sites.policy.candidates import Candidates
from sites.policy.totals import Totals
from sites.profiles.model import Gpu, Profile, Queue
from sites.profiles.names import models_named
from sites.schedulers.records import ArrayLimit, QueueDefaults
from sites.specs.arrays import Array
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.verdict import Placement
from sites.specs.wording import amount, either


@dataclass(frozen=True)
class SchedulerOptions:
    options: list[list[str]]  # each with its arguments
    last_lines: list[str] = field(default_factory=list)  # shell code to run just before the script


@dataclass(frozen=True)
class Plan:
    profile: Profile
    grant: Grant | None
    requested: Requested
    totals: Totals
    candidates: Candidates  # of one queue
    walltime: int
    array: Array | None  # of the tasks that are to run
    defaults: QueueDefaults
    default_memory_is_per_cpu: bool = False  # jobgate adds the memory, and in that spelling

    @property
    def queue(self) -> Queue:
        return self.profile.queues[self.candidates.best.queue]

    @property
    def models(self) -> dict[str, Gpu]:
        """Return the GPU models that the job may get, the smallest first."""
        return {
            node_type.model: node_type.gpu
            for node_type in self.candidates.node_types
            if node_type.gpu and self.totals.gpus
        }

    @property
    def possible_models(self) -> list[str] | None:
        """List the models that the job may get. None means any, even one that the profile does not list."""
        requested = self.requested
        is_choosy = (
            requested.gpu_models or requested.gpu_memory or requested.compute_capability or self.candidates.avoided
        )
        if self.profile.unlisted_gpus and not is_choosy:
            return None
        return [] if self.candidates.unlisted else list(self.models)

    @property
    def rivals(self) -> dict[str, Gpu]:
        """Return the queue's other models, which the scheduler must be told to avoid."""
        names = [nodes.gpu for nodes in self.queue.nodes if nodes.gpu and self.totals.gpus]
        return {name: self.profile.gpus[name] for name in names if name not in self.models}

    @property
    def pinned_to_hosts(self) -> bool:
        named = models_named(self.requested.gpu_models, self.profile)
        return bool(named) and all(gpu.hosts for gpu in self.models.values())

    def placement(self) -> Placement:
        totals = self.totals
        certain = len(self.models) == 1 and (self.pinned_to_hosts or not self.profile.unlisted_gpus)
        return Placement(
            site=self.profile.name,
            queue=None if self.queue.implicit else self.candidates.best.queue,
            gpu_model=self.candidates.best.model if certain else None,
            nodes=totals.nodes,
            gpus=totals.gpus,
            cpus=totals.cpus,
            memory_mib=totals.memory,
            walltime_seconds=self.walltime,
            why=self._why(certain),
        )

    def _why(self, certain: bool) -> str:
        best = self.candidates.best
        requested = self.requested
        if not self.totals.gpus:
            return "The job names this queue." if requested.queues else "The job needs no GPU."
        if self.profile.unlisted_gpus and not certain:
            floor = f" with {amount('gpu_memory', requested.gpu_memory)}" if requested.gpu_memory else ""
            return f"The site has GPUs of many models, and the scheduler picks a free one{floor}."
        card = f"The {best.model} ({format_size(best.gpu_memory)})"
        if requested.gpu_models and certain:
            return f"{card} is the model that the job names."
        others = f" The {either(list(self.models)[1:])} may be given instead." if len(self.models) > 1 else ""
        return f"{card} is the smallest GPU that fits{' in the named queue' if requested.queues else ''}.{others}"


def choose(candidates: Candidates) -> Candidates:
    """Choose the best node type's queue, with every model there that can be asked for together with it."""
    best = candidates.best

    def request(gpu: Gpu | None) -> object:
        return gpu and (gpu.gres_type, gpu.resource, gpu.vendor, gpu.restricted, gpu.before)

    return candidates.where(
        lambda node_type: node_type.queue == best.queue and request(node_type.gpu) == request(best.gpu)
    )


def resolve_array(
    requested: Requested,
    only: list[int] | None,
    totals: Totals,
    profile: Profile,
    grant: Grant | None,
    found: Diagnostics,
) -> Array | None:
    """Return the tasks that are to run, with no more at once than the account may."""
    if not (array := requested.array):
        if only:
            found.error(InputCode.CONFLICTING_OPTIONS, "only_tasks", "The job is no array.", "Add `array`.")
        return None
    if strangers := set(only or ()) - set(array.ids):
        detail = f"The array has no task {min(strangers)}."
        found.error(InputCode.CONFLICTING_OPTIONS, "only_tasks", detail, "Give only ids that `array` has.")
    elif only:
        array = replace(array, ids=tuple(sorted(set(only))))
    most = profile.limits.max_array_id or LARGEST
    if not profile.scheduler_settings.takes_task_ids(array) or array.ids[-1] > most:
        array = replace(array, renumbered=True)
        if len(array.ids) > most:
            detail = f"An array on {profile.name} has at most {most} tasks."
            found.error(RuleCode.TOO_MANY_TASKS, "array", detail, f'Split it into arrays such as "1-{most}".')
    caps = [array.at_once, profile.max_running_jobs, grant.max_running_jobs if grant else None]
    if requested.singleton:  # its tasks share the name
        caps.append(1)
    if grant and grant.max_gpus_in_use and totals.gpus:
        caps.append(grant.max_gpus_in_use // totals.gpus)
    return replace(array, at_once=min(filter(None, caps), default=None))


def check_array_size(array: Array | None, limit: ArrayLimit | None, found: Diagnostics) -> None:
    """Refuse an array that the scheduler would not take even with an empty queue."""
    if array and limit and len(array.ids) > limit.tasks:
        found.error(RuleCode.TOO_MANY_TASKS, "array", limit.rule, limit.fix)
