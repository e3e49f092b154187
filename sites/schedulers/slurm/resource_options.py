"""The options with which sbatch is asked for a job's nodes, tasks, GPUs, CPUs and memory.

Slurm's spellings are not interchangeable: each sets other variables in the job, and shares the allocation among its
steps in another way. So a script's own options are kept, and nothing is added that its limits do not need.
"""

from collections.abc import Iterable

from core.units import format_size
from sites.directives.parsed import WHOLE_NODE
from sites.policy.plan import Plan
from sites.schedulers.slurm.directives.option_tables import AMOUNTS, NODE_LAYOUT
from sites.schedulers.slurm.settings import SlurmSettings

_TASK_OPTIONS = {name for name, (field, _) in AMOUNTS.items() if field == "tasks"}
_GPU_VARIABLES = {"gpus": "SLURM_GPUS", "gpus-per-node": "SLURM_GPUS_PER_NODE", "gpus-per-task": "SLURM_GPUS_PER_TASK"}


class ResourceOptions:
    """`variables` undoes, inside the job, what an added option would show there. None unsets a variable."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.requested = plan.requested
        self.totals = plan.totals
        totals = plan.totals
        self.units = {"job": 1, "node": totals.nodes, "task": totals.tasks, "gpu": totals.gpus, "cpu": totals.cpus}
        self.has_directives = plan.requested.is_native
        self.variables: dict[str, str | None] = {}
        self.amounts = self._gpus() | self._tasks() | self._cpus() | self._memory()
        self._limit_nodes()
        self.options = {name: self._value(name, amount) for name, amount in self.amounts.items()}

    def _written(self, field: str) -> dict[str, int]:
        """Return the script's options for the field, less those for each GPU in a job that has none."""
        written = self.requested.written.items()
        return {name: value for name, value in written if AMOUNTS[name][0] == field and self._units_of(name)}

    def _units_of(self, name: str) -> int:
        return self.units[AMOUNTS[name][1]]

    def _agreeing(self, field: str, total: int) -> dict[str, int]:
        return {name: value for name, value in self._written(field).items() if value * self._units_of(name) == total}

    def _spell(self, total: int, names: Iterable[str]) -> dict[str, int]:
        """Ask for the total with the first of these options that can express it."""
        name = next(name for name in names if self._units_of(name) and total % self._units_of(name) == 0)
        return {name: total // self._units_of(name)}

    def _gpus(self) -> dict[str, int]:
        total = self.totals.gpus
        written = self._written("gpus")
        if not total:
            return {}
        if written and (self.totals.exclusive or not self.requested.is_reshaped):
            return written
        return self._agreeing("gpus", total) or self._spell(
            total, [*written, self.plan.profile.settings(SlurmSettings).gpus_as, "gpus"]
        )

    def _tasks(self) -> dict[str, int]:
        total = self.totals.tasks
        written = self._written("tasks")
        if written and not self.requested.is_reshaped:
            return written
        if agreeing := self._agreeing("tasks", total):
            return agreeing
        if not self.requested.tasks and "gpus-per-task" not in self._gpus():
            return {}
        names_tasks_per_node = "ntasks-per-node" in written or not self.has_directives
        if names_tasks_per_node and total % self.totals.nodes == 0:
            return {"ntasks": total, "ntasks-per-node": total // self.totals.nodes}
        return {"ntasks": total}

    def _cpus(self) -> dict[str, int]:
        written = self._written("cpus")
        spelling = self.plan.profile.settings(SlurmSettings).cpus_as
        if not self.requested.cpus or self.requested.cpus.per != "job":
            return written
        if spelling == "none" and not written:
            return {}
        own = [] if spelling == "none" else [spelling]
        return self._spell(self.totals.cpus, [*written, *own, "cpus-per-task", "cpus-per-gpu"])

    def _memory(self) -> dict[str, int]:
        totals = self.totals
        written = self._written("memory")
        spelling = self.plan.profile.settings(SlurmSettings).memory_as
        if written and "memory" not in self.requested.overridden:
            return written
        if totals.whole_memory:
            return {"mem": WHOLE_NODE}
        if not totals.memory or (spelling == "none" and not written):
            return {}
        own = [] if spelling in (None, "none") else [str(spelling)]
        usual = "mem-per-cpu" if self.plan.default_memory_is_per_cpu or own else "mem"
        name = next(name for name in [*written, *own, usual] if self._units_of(name))
        return {name: max(1, totals.memory // self._units_of(name))}

    def _limit_nodes(self) -> None:
        """Keep Slurm from spreading the job over more nodes than were checked, where each would add to it."""
        plan = self.plan
        totals = self.totals
        amounts = self.amounts
        # Given both --nodes and --ntasks, Slurm ignores --mincpus. One that covers all tasks needs no --nodes.
        fits_first_node = amounts.get("mincpus", 0) >= totals.cpus and "gpus-per-task" not in amounts
        may_spread = (totals.tasks > 1 and not fits_first_node) or amounts.get("gpus", 0) > 1
        is_part_of_a_node = totals.nodes == 1 and totals.gpus < plan.candidates.best.nodes.gpus
        if plan.profile.limits.fill_nodes and is_part_of_a_node and "ntasks-per-gpu" not in amounts:
            # Such sites take --nodes to mean whole ones.
            if totals.tasks > 1 and "ntasks-per-node" not in amounts:
                amounts["ntasks-per-node"] = totals.tasks
                self.variables["SLURM_NTASKS_PER_NODE"] = None
            elif may_spread:
                self._limit_tasks()
            return
        if self._gpus_give_nodes():
            return
        names_nodes = self.requested.nodes or self.requested.node_range
        if not self.has_directives or names_nodes or (may_spread and self._grows_with_nodes()):
            self.amounts = {"nodes": totals.nodes} | amounts
        # With a fixed number of nodes, sbatch takes these options for a number of tasks.
        passed_on = {words[0].partition("=")[0].removeprefix("--") for words in self.requested.passed_on}
        if (
            "nodes" in self.amounts
            and passed_on & {*NODE_LAYOUT, "hint"}
            and self.requested.written_nodes != totals.nodes
        ):
            self._limit_tasks()

    def _gpus_give_nodes(self) -> bool:
        """Return True if the script leaves it to Slurm to divide its GPUs by those on each node."""
        requested = self.requested
        on_each = self.amounts.get("gres") or self.amounts.get("gpus-per-node", 0)
        names_nodes = requested.written_nodes or requested.node_range or requested.is_reshaped
        return not names_nodes and self.amounts.get("gpus") == on_each * self.totals.nodes

    def _limit_tasks(self) -> None:
        if not self.amounts.keys() & _TASK_OPTIONS:
            self.amounts["ntasks"] = self.totals.tasks
            self.variables |= {"SLURM_NTASKS": None, "SLURM_NPROCS": None}

    def _grows_with_nodes(self) -> bool:
        if self.totals.gpus or self.totals.exclusive or self.amounts.keys() & {"mem", "mincpus"}:
            return True
        return "mem-per-cpu" not in self.amounts and not self.plan.defaults.memory_per_cpu

    def _value(self, name: str, amount: int) -> str:
        field = AMOUNTS[name][0] if name in AMOUNTS else name
        if field == "memory":
            return format_size(amount) if amount else "0"
        if field != "gpus":
            return str(amount)
        gpu_type = self._gpu_type()
        if gpu_type and name in _GPU_VARIABLES.keys() - self.requested.typed_gpu_options:
            # Scripts compute with it, and srun refuses its own untyped options beside a typed variable.
            self.variables[_GPU_VARIABLES[name]] = str(amount)
        value = f"{gpu_type}:{amount}" if gpu_type else str(amount)
        return f"gpu:{value}" if name == "gres" else value

    def _gpu_type(self) -> str | None:
        """Return the type if the script names one, or if the job could otherwise get a model that it must not."""
        plan = self.plan
        gpu = self.plan.candidates.best.gpu
        any_will_do = not (self.requested.typed_gpu_options or plan.rivals or plan.profile.unlisted_gpus)
        return None if not gpu or (self.has_directives and any_will_do) else gpu.gres_type
