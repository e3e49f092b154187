"""What a Grid Engine script's -l, -q and -pe mean, which depends on how the site spells things."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from core.codes import InputCode
from core.units import parse_version
from core.validation import BadValue, nearest, quote_value
from sites.codes import RuleCode
from sites.directives.dialect import Dialect
from sites.directives.parsed import Amount, Signal, read_count, unreadable
from sites.directives.reader import Reader
from sites.profiles.model import Profile
from sites.profiles.names import models_named, queues_named
from sites.schedulers.gridengine.directives import option_tables as table
from sites.schedulers.gridengine.directives.syntax import read_size, read_time, read_yes
from sites.schedulers.gridengine.settings import GridEngineSettings
from sites.specs.diagnostics import Diagnostics
from sites.specs.wording import Share

_PATTERN = r"[\w.*?!&|()@\[\]-]{1,1000}"


class ResourceReader(Reader):
    def __init__(self, dialect: Dialect, profile: Profile, native: Dialect, found: Diagnostics) -> None:
        super().__init__(dialect, profile, native, found)
        self.slots: int | None = None
        self.mpi = False
        self.gpu_queue_left_behind = False
        self.memory: dict[str, int] = {}
        self.soft_walltime: int | None = None
        sge = self.sge = profile.settings(GridEngineSettings)
        usual: list[tuple[set[str], str | None, Callable[[str], None]]] = [
            ({"h_rt"}, None, self._walltime),
            ({"s_rt"}, None, self._soft_walltime),
            ({"h", "hostname"}, None, self._hosts),
            ({"q", "qname"}, None, self.read_queue),
            (table.GPU_MODELS, None, self._gpu_model),
            (table.GPU_COUNTS, sge.gpu_resource, self._gpus),
            (table.GPU_MEMORY, sge.gpu_memory_resource, self._gpu_memory),
            (table.COMPUTE_CAPABILITY, sge.compute_capability_resource, self._compute_capability),
            (table.DISK, sge.disk_resource, self._disk),
            (table.EXCLUSIVE, sge.exclusive_resource, self._exclusive),
        ]
        self.meanings = {name: read for names, _, read in usual for name in names if name not in sge.other_resources}
        self.meanings |= {own: read for _, own, read in usual if own}

    def read_resource(self, name: str, value: str) -> None:
        sge = self.sge
        if name == sge.memory_resource or (name in table.MEMORY and name not in sge.other_resources):
            self._memory(name, value)
        elif name in self.meanings:
            self.meanings[name](value)
        elif name in table.BUILT_IN or name in sge.other_resources:
            self.pass_on_if_harmless(r"[\w.:*?!&|()-]+", value, "-l", f"{name}={value}")
        elif name.startswith("nvidia_") or models_named([name], self.profile):
            self._gpus(value)
            self._gpu_model(name)
        elif self.requested.translated:
            self.leave_behind(f"-l {name}={value}")
        else:
            match = nearest(name, [*self.meanings, *sorted(table.MEMORY), *sge.other_resources], cutoff=0.7)
            match = "h_rt" if name in ("walltime", "time") else match
            fix = f"Use {match}, if that is what you meant." if match else "Remove it."
            detail = f"{self.profile.name} has no resource {quote_value(name)} for batch jobs."
            raise BadValue(detail, fix, InputCode.UNKNOWN_OPTION)

    def read_queue(self, value: str) -> None:
        for choice in value.split("|"):
            queue, _, host = choice.partition("@")
            if self.requested.translated and not queues_named(queue, self.profile):
                self.leave_behind(f"-q {choice}")
                self.gpu_queue_left_behind |= "gpu" in queue.lower()
                continue
            if queue not in ("", "*"):
                self.requested.queues.append(queue)
                self.note("queue")
            if host:
                self._hosts(host, as_alternative=True)

    def read_pe(self, name: str, slots: str) -> None:
        least, dash, most = slots.partition("-")
        self.slots = read_count(least or "1" if dash else least)
        self.note("pe")
        if dash and most != least:
            detail = f"A job's size is fixed when it is checked: it gets {self.slots} of {quote_value(slots)} slots."
            self.ignore(detail, "Give one number.")
        sge = self.sge
        if self.requested.translated:
            self.mpi = bool(re.search("mpi|orte", name.lower()))
            return
        known = [pe for pe in (sge.pe, sge.mpi_pe, sge.multi_node_pe) if pe]
        self.requested.pe = next((pe for pe in known if fnmatchcase(pe, name[:200])), None)
        if not self.requested.pe:
            detail = f"{self.profile.name} has no parallel environment {quote_value(name)}."
            fix = f"Use -pe {nearest(name, known) or sge.pe} {self.slots}."
            raise BadValue(detail, fix, RuleCode.UNKNOWN_PARALLEL_ENVIRONMENT)
        self.mpi = self.requested.pe != sge.pe

    def _walltime(self, value: str) -> None:
        self.requested.walltime = read_time(value)
        self.note("walltime")

    def _soft_walltime(self, value: str) -> None:
        self.soft_walltime = read_time(value)
        if not self.requested.translated:
            self.pass_on("-l", f"s_rt={value}")

    def _hosts(self, value: str, as_alternative: bool = False) -> None:
        if not re.fullmatch(_PATTERN, value, re.ASCII):
            raise unreadable(value, "a pattern of hosts", "node1 or !node*")
        if self.requested.translated:
            self.leave_behind(f"-l h={value}")
        else:
            self.requested.hosts = ["|".join([*self.requested.hosts, value]) if as_alternative else value]

    def _gpus(self, value: str) -> None:
        count = {"true": 1, "false": 0}.get(value.lower())
        self.requested.gpus = Amount(read_count(value, least=0) if count is None else count)
        self.note("gpus")

    def _gpu_model(self, value: str) -> None:
        self.requested.gpu_models = value.split("|")
        self.note("gpu_model")

    def _gpu_memory(self, value: str) -> None:
        self.requested.gpu_memory = read_size(value)
        self.note("gpu_memory")

    def _compute_capability(self, value: str) -> None:
        self.requested.compute_capability = parse_version(value)
        self.note("compute_capability")

    def _memory(self, name: str, value: str) -> None:
        mib = read_size(value)
        name = {"mf": "mem_free", "vf": "virtual_free"}.get(name, name)
        if mib > max(self.memory.values(), default=0):
            self.note("memory")
        self.memory[name] = mib
        if not self.requested.translated and (name in table.BUILT_IN_MEMORY or name == self.sge.memory_resource):
            self.requested.memory_resources[name] = value.rstrip("bB")
        if value[-1].isdigit() and mib == 1:
            self.ignore(
                f"A size without a unit is bytes to qsub: {value} bytes count as 1M.", f"Write {value}G or {value}M."
            )

    def _disk(self, value: str) -> None:
        self.requested.disk = read_size(value)
        self.note("disk")

    def _exclusive(self, value: str) -> None:
        self.requested.exclusive = read_yes(value)
        self.note("exclusive")

    def settle_resources(self, chosen_queue: str | None) -> None:
        """Turn slots into GPUs, CPUs or tasks. `chosen_queue` is the request's, which outranks the script's."""
        requested = self.requested
        sge = self.sge
        native = not requested.translated
        patterns = [chosen_queue] if chosen_queue else requested.queues
        queues = [self.profile.queues[name] for pattern in patterns for name in queues_named(pattern, self.profile)]
        on_gpu_queue = bool(queues) and all(nodes.gpus for queue in queues for nodes in queue.nodes)
        slots_are_gpus = native and sge.gpus_as == "slots" and on_gpu_queue and not requested.gpus
        if self.slots:
            self._settle_slots(self.slots, slots_are_gpus)
        if native and sge.gpus_as == "count_per_slot" and requested.gpus and not slots_are_gpus:
            requested.gpus = Amount(requested.gpus.value * (self.slots or 1))
            self.found.shares["gpus"] = Share("slot", self.slots or 1)
        if not requested.gpus and (self.gpu_queue_left_behind or (requested.translated and on_gpu_queue)):
            requested.gpus = Amount(1)
        if self.memory:
            self._settle_memory(per_gpu=slots_are_gpus and not all(queue.whole_node for queue in queues))
        if self.soft_walltime and requested.translated:
            requested.walltime = requested.walltime or self.soft_walltime + 60
            requested.signal = Signal("USR1", min(max(requested.walltime - self.soft_walltime, 1), 65535))

    def _settle_memory(self, *, per_gpu: bool) -> None:
        """Compute the job's memory.

        Scripts often give two names, such as mem_free and h_vmem. The job is checked for the larger.
        """
        slots = self.requested.written_slots = self.slots or 1
        for_job = not self.requested.translated and self.sge.memory_per == "job"
        if per_gpu and not for_job:
            self.requested.memory = Amount(max(self.memory.values()), "gpu")
            return
        totals = (
            mib if for_job and name not in table.MEMORY_LIMITS - {self.sge.memory_resource} else mib * slots
            for name, mib in self.memory.items()
        )
        total = max(totals)
        self.requested.memory = Amount(total)
        if total not in self.memory.values():
            self.found.shares["memory"] = Share("slot", slots)

    def _settle_slots(self, slots: int, slots_are_gpus: bool) -> None:
        requested = self.requested
        field = "gpus" if slots_are_gpus else "cpus"
        setattr(requested, field, Amount(slots))
        self.found.lines[field] = self.found.lines["pe"]
        if self.mpi and not slots_are_gpus:
            requested.tasks = Amount(slots)
        if not self.mpi or (requested.pe and requested.pe != self.sge.multi_node_pe):
            requested.nodes = 1
