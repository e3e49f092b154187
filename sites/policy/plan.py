"""The settled job, from which each scheduler's options are written."""

from dataclasses import dataclass, field, replace

from sites.arrays import Array
from sites.codes import InputCode, RuleCode
from sites.findings import Findings
from sites.grant import Grant
from sites.policy.demand import Demand
from sites.policy.offer import Offer
from sites.policy.wording import amount, either
from sites.profiles import Gpu, Profile, Queue
from sites.profiles.names import models_named
from sites.schedulers.interface import ArrayLimit, QueueDefaults
from sites.scripts.wishes import Wishes
from sites.units import format_size
from sites.validation import LARGEST
from sites.verdict import Placement

LONGEST_LIST = 1000  # characters of Slurm's --array, which every listing of the queue repeats


@dataclass(frozen=True)
class SchedulerRequest:
    options: list[list[str]]  # each with its arguments
    variables: dict[str, str | None] = field(default_factory=dict)  # to set in the job, or with None to unset


@dataclass(frozen=True)
class Plan:
    profile: Profile
    grant: Grant | None
    wishes: Wishes
    demand: Demand
    offer: Offer  # of one queue
    walltime: int
    array: Array | None  # of the tasks that are to run
    defaults: QueueDefaults
    default_memory_is_per_cpu: bool = False  # jobgate adds the memory, and in that spelling

    @property
    def queue(self) -> Queue:
        return self.profile.queues[self.offer.best.queue]

    @property
    def models(self) -> dict[str, Gpu]:
        """Those that the job may get, the smallest first."""
        return {kind.model: kind.gpu for kind in self.offer.kinds if kind.gpu and self.demand.gpus}

    @property
    def possible_models(self) -> list[str] | None:
        """None if the job takes any, even one that the profile does not list."""
        wishes = self.wishes
        is_choosy = wishes.gpu_models or wishes.gpu_memory or wishes.compute_capability or self.offer.avoided
        if self.profile.unlisted_gpus and not is_choosy:
            return None
        return [] if self.offer.unlisted else list(self.models)

    @property
    def rivals(self) -> dict[str, Gpu]:
        """The queue's other models, which the scheduler must be told to avoid."""
        names = [nodes.gpu for nodes in self.queue.nodes if nodes.gpu and self.demand.gpus]
        return {name: self.profile.gpus[name] for name in names if name not in self.models}

    @property
    def pinned_to_hosts(self) -> bool:
        named = models_named(self.wishes.gpu_models, self.profile)
        return bool(named) and all(gpu.hosts for gpu in self.models.values())

    def placement(self) -> Placement:
        demand = self.demand
        certain = len(self.models) == 1 and (self.pinned_to_hosts or not self.profile.unlisted_gpus)
        return Placement(
            site=self.profile.name,
            queue=None if self.queue.implicit else self.offer.best.queue,
            gpu_model=self.offer.best.model if certain else None,
            nodes=demand.nodes,
            gpus=demand.gpus,
            cpus=demand.cpus,
            memory_mib=demand.memory,
            walltime_seconds=self.walltime,
            why=self._why(certain),
        )

    def _why(self, certain: bool) -> str:
        best, wishes = self.offer.best, self.wishes
        if not self.demand.gpus:
            return "The job names this queue." if wishes.queues else "The job needs no GPU."
        if self.profile.unlisted_gpus and not certain:
            floor = f" with {amount('gpu_memory', wishes.gpu_memory)}" if wishes.gpu_memory else ""
            return f"The site has GPUs of many models, and the scheduler picks a free one{floor}."
        card = f"The {best.model} ({format_size(best.gpu_memory)})"
        if wishes.gpu_models and certain:
            return f"{card} is the model that the job names."
        others = f" The {either(list(self.models)[1:])} may be given instead." if len(self.models) > 1 else ""
        return f"{card} is the smallest GPU that fits{' in the named queue' if wishes.queues else ''}.{others}"


def choose(offer: Offer) -> Offer:
    """The best kind's queue, with every model there that can be asked for together with it."""
    best = offer.best

    def request(gpu: Gpu | None) -> object:
        return gpu and (gpu.gres_type, gpu.resource, gpu.vendor, gpu.restricted, gpu.before)

    return offer.where(lambda kind: kind.queue == best.queue and request(kind.gpu) == request(best.gpu))


def settle_array(
    wishes: Wishes, only: list[int] | None, demand: Demand, profile: Profile, grant: Grant | None, found: Findings
) -> Array | None:
    """The tasks that are to run, with no more at once than the account may."""
    if not (array := wishes.array):
        if only:
            found.error(InputCode.CONFLICTING_OPTIONS, "only_tasks", "The job is no array.", "Add `array`.")
        return None
    if strangers := set(only or ()) - set(array.ids):
        detail = f"The array has no task {min(strangers)}."
        found.error(InputCode.CONFLICTING_OPTIONS, "only_tasks", detail, "Give only ids that `array` has.")
    elif only:
        array = replace(array, ids=tuple(sorted(set(only))))
    is_plain = array.ids[0] > 0 and array.step if profile.scheduler == "sge" else len(array.ranges) <= LONGEST_LIST
    most = profile.limits.max_array_id or LARGEST
    if not is_plain or array.ids[-1] > most:
        array = replace(array, renumbered=True)
        if len(array.ids) > most:
            detail = f"An array on {profile.name} has at most {most} tasks."
            found.error(RuleCode.TOO_MANY_TASKS, "array", detail, f'Split it into arrays such as "1-{most}".')
    caps = [array.at_once, profile.max_running_jobs, grant.max_running_jobs if grant else None]
    if wishes.singleton:  # its tasks share the name
        caps.append(1)
    if grant and grant.max_gpus_in_use and demand.gpus:
        caps.append(grant.max_gpus_in_use // demand.gpus)
    return replace(array, at_once=min(filter(None, caps), default=None))


def check_array_size(array: Array | None, limit: ArrayLimit | None, found: Findings) -> None:
    """Refuse an array that the scheduler would not take even with an empty queue."""
    if array and limit and len(array.ids) > limit.tasks:
        found.error(RuleCode.TOO_MANY_TASKS, "array", limit.rule, limit.fix)
