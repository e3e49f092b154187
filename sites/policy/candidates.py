"""Which of a site's nodes have the queue and the GPU that a job wants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.units import format_size
from core.validation import nearest, quote_value
from sites.codes import AdviceCode, RuleCode
from sites.directives.parsed import Requested
from sites.profiles.model import Gpu, Nodes, Profile
from sites.profiles.names import models_named, queues_named
from sites.specs.diagnostics import Diagnostics
from sites.specs.grant import Grant
from sites.specs.wording import Change, amount, ask_for, either


@dataclass(frozen=True, eq=False)
class NodeType:
    """Nodes of one kind in one queue."""

    queue: str
    nodes: Nodes
    gpu: Gpu | None

    @property
    def model(self) -> str:
        return self.nodes.gpu or ""

    @property
    def gpu_memory(self) -> int:
        return (self.gpu and self.gpu.memory) or 0


@dataclass(frozen=True)
class Candidates:
    """Never empty: after an error it holds the nodes that come closest, so that the other rules can be checked."""

    node_types: list[NodeType]  # the best first
    unlisted: bool = False  # no model in the profile fits, but the site has more
    avoided: tuple[str, ...] = ()  # models that the job must not get

    @property
    def best(self) -> NodeType:
        return self.node_types[0]

    def where(self, fits: Callable[[NodeType], bool]) -> "Candidates":
        return replace(
            self, node_types=[node_type for node_type in self.node_types if fits(node_type)] or self.node_types
        )


def all_node_types(profile: Profile) -> list[NodeType]:
    """List the site's node types, the smallest GPU first, except that those which must be asked for come last."""
    node_types = [
        NodeType(name, nodes, profile.gpus.get(nodes.gpu or ""))
        for name, queue in profile.queues.items()
        for nodes in queue.nodes
    ]
    return sorted(
        node_types,
        key=lambda node_type: (
            bool(node_type.gpu and (node_type.gpu.restricted or node_type.gpu.on_request)),
            profile.queues[node_type.queue].whole_node,
            node_type.gpu_memory,
        ),
    )


def named_queues(requested: Requested, profile: Profile, found: Diagnostics) -> list[str]:
    queues = []
    for name in dict.fromkeys(requested.queues):
        queues += (matches := queues_named(name, profile))
        if not matches:
            known = [name for name, queue in profile.queues.items() if not queue.implicit]
            match = nearest(name, known, cutoff=0.7)
            queues += [match] if match else []  # the other rules are checked for the queue that was meant
            choices: list[Change] = [{"queue": each} for each in ([match] if match else known)]
            fix = ask_for(*choices) if choices else "Name no queue: the scheduler picks it."
            found.error(RuleCode.UNKNOWN_QUEUE, "queue", f"{profile.name} has no queue {quote_value(name)}.", fix)
    if requested.qos and not requested.queues:
        return [name for name, queue in profile.queues.items() if queue.qos == requested.qos]
    return queues


def in_open_queues(candidates: Candidates, named: list[str], profile: Profile, found: Diagnostics) -> Candidates:
    """Avoid closed queues. A job that names one is refused, since the scheduler gets its list as it is written."""
    candidates = candidates.where(lambda node_type: not profile.queues[node_type.queue].closed)
    for name in dict.fromkeys([*named, candidates.best.queue]):
        if message := profile.queues[name].closed:
            fix = "Name another queue, or send it later." if named else "Ask for other resources, or send it later."
            found.error(RuleCode.QUEUE_CLOSED, "queue", f"The queue {name} is closed. {message}", fix)
    return candidates


def candidates_without_gpu(queues: list[str], profile: Profile, found: Diagnostics, *, setup: bool) -> Candidates:
    candidates = (
        Candidates(all_node_types(profile))
        .where(lambda node_type: node_type.queue in queues)
        .where(lambda node_type: not node_type.gpu)
    )
    comes_with_gpu = profile.queues[candidates.best.queue].whole_node or profile.scheduler_settings.queue_gives_gpu
    one_gpu = ask_for({"gpus": 1})
    if profile.limits.gpu_required and not setup:
        detail = f"{profile.name} takes only jobs that use a GPU. {profile.limits.gpu_required}"
        found.error(RuleCode.GPU_REQUIRED, "gpus", detail, f"{one_gpu} To install or download, set `setup` to true.")
    elif candidates.best.gpu and comes_with_gpu:
        found.error(RuleCode.GPU_REQUIRED, "gpus", f"Every job in {candidates.best.queue} takes a GPU.", one_gpu)
    elif candidates.best.gpu and not setup and not profile.queues[candidates.best.queue].implicit:
        detail = f"The job runs on the GPU nodes of {candidates.best.queue}, but asks for no GPU and will see none."
        found.warn(AdviceCode.GPU_NOT_REQUESTED, "gpus", detail, f"If it needs one: {one_gpu}")
    return candidates


def candidates_with_gpu(
    requested: Requested,
    profile: Profile,
    found: Diagnostics,
    *,
    queues: Sequence[str] = (),
    grant: Grant | None = None,
    cuda: str | None = None,
    on_request: bool = False,
) -> Candidates:
    """Find the node types whose GPUs suit the request.

    `cuda` is the oldest version that the job loads. `on_request` also offers such models, as a last resort.
    """
    everywhere = [node_type for node_type in all_node_types(profile) if node_type.gpu]
    if not everywhere:
        found.error(RuleCode.NO_MATCHING_GPU, "gpus", f"{profile.name} has no GPUs.", ask_for({"gpus": 0}))
        return Candidates(all_node_types(profile))
    search = _Search(Candidates(everywhere), profile, found)
    search.by_queue(queues)
    search.by_model(requested)
    search.by_vendor(requested.gpu_vendor)
    if not (on_request or queues or requested.gpu_models or requested.gpu_vendor):
        search.keep(lambda gpu: not gpu.on_request)
    search.keep(lambda gpu: not gpu.is_slice)  # unless its queue or its model has left the job nothing else
    search.by_cuda(cuda, named=bool(requested.gpu_models))
    search.by_floors(requested)
    search.by_grant(grant)
    return search.candidates


class _Search:
    """Narrows the offer step by step. A step that would leave nothing is reported and skipped."""

    def __init__(self, candidates: Candidates, profile: Profile, found: Diagnostics) -> None:
        self.candidates = candidates
        self.profile = profile
        self.found = found
        self.everywhere = candidates.node_types
        self.scope = profile.name

    @property
    def gpus(self) -> dict[str, Gpu]:
        return {node_type.model: node_type.gpu for node_type in self.candidates.node_types if node_type.gpu}

    def keep(self, fits: Callable[[Gpu], bool]) -> bool:
        if not any(map(fits, self.gpus.values())):
            return False
        self.avoid(fits)
        self.candidates = self.candidates.where(lambda node_type: bool(node_type.gpu and fits(node_type.gpu)))
        return True

    def avoid(self, fits: Callable[[Gpu], bool]) -> None:
        unfit = [node_type.model for node_type in self.everywhere if node_type.gpu and not fits(node_type.gpu)]
        self.candidates = replace(self.candidates, avoided=tuple(dict.fromkeys([*self.candidates.avoided, *unfit])))

    def refuse(self, field: str, detail: str, fix: str) -> None:
        self.found.error(RuleCode.NO_MATCHING_GPU, field, detail, fix)

    def by_queue(self, queues: Sequence[str]) -> None:
        if any(node_type.queue in queues for node_type in self.candidates.node_types):
            self.candidates = self.candidates.where(lambda node_type: node_type.queue in queues)
            self.scope = f"the queue {either(dict.fromkeys(queues))}"
        elif queues:
            self.refuse("queue", f"{either(queues)} has no GPUs.", ask_for({"queue": self.candidates.best.queue}))

    def by_model(self, requested: Requested) -> None:
        if not requested.gpu_models:
            return
        named = [self.profile.gpus[name] for name in models_named(requested.gpu_models, self.profile)]
        asked = quote_value(" or ".join(requested.gpu_models))
        if self.keep(lambda gpu: any(gpu is each for each in named)):
            self.scope += f" with the model {either(self.gpus)}"
        elif not named and self.profile.unlisted_gpus and requested.translated and "gpu_model" in self.found.lines:
            detail = f"{self.profile.name} cannot be asked for the model {asked}, so the job may get any."
            self.found.warn(AdviceCode.GPU_UNVERIFIED, "gpu_model", detail, "Give `gpu_memory`, if it matters.")
        else:
            retired = named and all(gpu.retired for gpu in named)
            detail = f"The {asked} cards are retired." if retired else f"There is no GPU {asked} in {self.scope}."
            self.refuse("gpu_model", detail, ask_for(*({"gpu_model": name} for name in self.gpus)))

    def by_vendor(self, vendor: str | None) -> None:
        if vendor and self.keep(lambda gpu: gpu.vendor == vendor.lower()):
            self.scope += f" by {vendor.lower()}"
        elif vendor:
            vendors = dict.fromkeys(gpu.vendor for gpu in self.gpus.values())
            detail = f"There is no GPU by {quote_value(vendor)} in {self.scope}."
            self.refuse("gpu_vendor", detail, ask_for(*({"gpu_vendor": each} for each in vendors)))

    def by_cuda(self, cuda: str | None, *, named: bool) -> None:
        def runs(gpu: Gpu) -> bool:
            return not cuda or not gpu.min_cuda or float(cuda) >= float(gpu.min_cuda)

        offered = self.profile.gpus if self.profile.unlisted_gpus and not named else self.gpus
        if not (too_new := {name: gpu.min_cuda or "" for name, gpu in offered.items() if not runs(gpu)}):
            return
        needed = max(too_new.values(), key=float)
        detail = f"Software built with CUDA {cuda} fails on the {either(too_new)}"
        fix = f"Load CUDA {needed} or newer."
        if self.keep(runs):
            self.found.warn(AdviceCode.GPU_EXCLUDED, "modules", f"{detail}, so those nodes are avoided.", fix)
        else:
            self.refuse("modules", f"{detail}.", fix)

    def by_floors(self, requested: Requested) -> None:
        memory = requested.gpu_memory or 0
        capability = float(requested.compute_capability or 0)
        open_ended = self.profile.unlisted_gpus and not models_named(requested.gpu_models, self.profile)

        def capable(gpu: Gpu) -> bool:
            return float(gpu.compute_capability or ("inf" if gpu.vendor == "nvidia" else 0)) >= capability

        def large(gpu: Gpu) -> bool:
            return (gpu.memory or 0) >= memory

        if open_ended and not any(capable(gpu) and large(gpu) for gpu in self.gpus.values()):
            self.candidates = replace(self.candidates, unlisted=True)
            detail = f"No GPU that is known in {self.scope} meets this, but there are others. It is passed on as it is."
            field = "gpu_memory" if not any(map(large, self.gpus.values())) else "compute_capability"
            self.found.warn(AdviceCode.GPU_UNVERIFIED, field, detail, "If the job does not start, ask for less.")
            return
        if not self.keep(capable):
            best = max((gpu.compute_capability or "0.0" for gpu in self.gpus.values()), key=float)
            detail = f"No GPU in {self.scope} has compute capability {requested.compute_capability}."
            fix = ask_for({"compute_capability": best}) if float(best) else "Leave it out: these are not CUDA cards."
            self.refuse("compute_capability", detail, fix)
        if not self.keep(large):
            self._refuse_memory(requested, memory)

    def _refuse_memory(self, requested: Requested, memory: int) -> None:
        name, largest = max(((name, gpu.memory or 0) for name, gpu in self.gpus.items()), key=lambda each: each[1])
        detail = f"The largest GPU that fits in {self.scope} is the {name}, with {format_size(largest)}"
        choices: list[Change] = [{"gpu_memory": largest}]
        unasked = not (requested.queues or requested.gpu_models or requested.gpu_vendor or requested.compute_capability)
        for node_type in self.everywhere if unasked else ():
            if node_type.gpu and node_type.gpu.on_request and node_type.gpu_memory >= memory:
                choices.append({"gpu_vendor": node_type.gpu.vendor})
                break
        self.refuse("gpu_memory", f"{detail}; the job asks for {amount('gpu_memory', memory)}.", ask_for(*choices))

    def by_grant(self, grant: Grant | None) -> None:
        if grant is None:
            return
        granted = [self.profile.gpus[name] for name in models_named(grant.restricted, self.profile)]
        if not self.keep(lambda gpu: not gpu.restricted or any(gpu is each for each in granted)):
            detail = f"{self.profile.name} gives the {either(self.gpus)} only to accounts whose grant names it."
            self.found.error(RuleCode.NOT_GRANTED, "gpu_model", detail, "Ask an administrator to add it to the grant.")
