"""What sbatch's options for nodes, tasks, GPUs, CPUs and memory ask for together.

They are submitted as written, so whatever sbatch derives from them must be derived here too, or a job could get
more than was checked.
"""

import math
import re
from dataclasses import dataclass

from core.codes import InputCode
from sites.codes import AdviceCode
from sites.directives.parsed import Amount, Requested
from sites.schedulers.slurm.directives import option_tables as table
from sites.schedulers.slurm.directives.syntax import Option
from sites.specs.diagnostics import Diagnostics
from sites.specs.job import MAX_COUNT

_EXCLUDE_EACH_OTHER = [
    ("mem", "mem-per-cpu"),
    ("mem", "mem-per-gpu"),
    ("mem-per-cpu", "mem-per-gpu"),
    ("cpus-per-task", "cpus-per-gpu"),
    ("gpus-per-task", "ntasks-per-gpu"),
    ("ntasks-per-node", "ntasks-per-gpu"),
]


@dataclass
class Amounts:
    requested: Requested
    found: Diagnostics
    given: dict[str, Option]  # all of the script's options
    values: dict[str, int]  # those of `table.AMOUNTS`
    hosts: list[str]  # from --nodelist
    tasks_per_node: int | None = None  # as given, or as the GPUs imply

    def combine(self) -> None:
        """Set the requested amounts, and report options that contradict each other."""
        for first, second in _EXCLUDE_EACH_OTHER:
            if first in self.values and second in self.values:
                self._conflict(first, second, f"sbatch does not take --{first} together with --{second}.")
        self._drop_unused_gpu_options()
        for name, (field, per) in table.AMOUNTS.items():
            if name in self.values and name != "mincpus":
                setattr(self.requested, field, Amount(self.values[name], per))
                self.found.lines[field] = self.given[name].line
        if "mincpus" in self.values:
            self.requested.min_cpus_per_node = self.values["mincpus"]
            self.found.lines.setdefault("cpus", self.given["mincpus"].line)
        if self.requested.overcommit and "cpus-per-gpu" not in self.values:
            self.requested.cpus = Amount(self.values.get("cpus-per-task", 1), "node")
        if self.hosts and "nodes" not in self.given:
            self.requested.node_range = len(set(self.hosts)), None
            self.found.lines["nodes"] = self.given["nodelist"].line
        elif self.hosts and self.requested.node_range:
            least, most = self.requested.node_range
            self.requested.node_range = max(least, min(len(set(self.hosts)), most or least)), most
        self.tasks_per_node = self.values.get("ntasks-per-node")
        self._derive_nodes_from_gpus()
        self._derive_tasks_from_gpus()
        self._derive_gpus_from_tasks()
        self._derive_tasks_from_layout()
        self._derive_nodes_from_tasks()
        if not self.requested.translated:
            self.requested.written_cpus_per_node = self.values.get("mincpus", 0)
            self.requested.written = self.values

    def _conflict(self, first: str, second: str, detail: str) -> None:
        line = max(self.given[name].line for name in (first, second) if name in self.given)
        self.found.error(InputCode.CONFLICTING_OPTIONS, line, detail, "Keep one of them, or make them agree.")

    def _drop_unused_gpu_options(self) -> None:
        values = self.values
        for name in [name for name in values if table.AMOUNTS[name][0] == "gpus" and not values[name]]:
            del values[name]
            self.requested.gpus = Amount(0)
            self.found.lines["gpus"] = self.given[name].line
        if "gres" in values and values.get("gpus-per-node", values["gres"]) != values["gres"]:
            del values["gpus-per-node"]
            detail = "--gpus-per-node has no effect: --gres gives another number of GPUs, and sbatch goes by that."
            self.found.warn(AdviceCode.DIRECTIVE_IGNORED, self.given["gpus-per-node"].line, detail, "Keep one of them.")

    def _quotient(self, whole: str, part: str) -> int | None:
        """Divide one option's value by another's, if the script has both."""
        if whole not in self.values or part not in self.values:
            return None
        if self.values[whole] % self.values[part]:
            self._conflict(whole, part, f"sbatch needs --{whole} to be a multiple of --{part}.")
            return None
        return self.values[whole] // self.values[part]

    @property
    def _gpus_per_node_option(self) -> str:
        return "gres" if "gres" in self.values else "gpus-per-node"

    def _derive_nodes_from_gpus(self) -> None:
        requested = self.requested
        values = self.values
        per_node = self._gpus_per_node_option
        if nodes := self._quotient("gpus", per_node):
            least, most = requested.node_range or (requested.nodes or 1, requested.nodes)
            if not least <= nodes <= (most or nodes):
                self._conflict("gpus", "nodes", f"--gpus and --{per_node} make {nodes} the number of nodes.")
            if values.get("ntasks", nodes) < nodes:
                self._conflict("gpus", "ntasks", f"--gpus and --{per_node} make more nodes than there are tasks.")
            requested.nodes = nodes

    def _derive_tasks_from_gpus(self) -> None:
        requested = self.requested
        values = self.values
        per_node = self._gpus_per_node_option
        if tasks := self._quotient("gpus", "gpus-per-task"):
            if values.get("ntasks", tasks) != tasks:
                self._conflict("gpus", "ntasks", f"--gpus and --gpus-per-task make {tasks} the number of tasks.")
            requested.tasks = Amount(tasks)
        if on_each := self._quotient(per_node, "gpus-per-task"):
            if (self.tasks_per_node or on_each) != on_each or values.get("ntasks", on_each) < on_each:
                detail = f"--{per_node} and --gpus-per-task make {on_each} the number of tasks on a node."
                self._conflict(per_node, "gpus-per-task", detail)
            requested.tasks = requested.tasks or Amount(on_each, "node")
            self.tasks_per_node = on_each

    def _derive_gpus_from_tasks(self) -> None:
        requested = self.requested
        values = self.values
        per_node = self._gpus_per_node_option
        if gpus := self._quotient("ntasks", "ntasks-per-gpu"):
            if values.get("gpus", gpus) != gpus or values.get(per_node, 0) * (requested.nodes or 1) not in (0, gpus):
                detail = f"--ntasks and --ntasks-per-gpu make {gpus} the number of GPUs."
                self._conflict("ntasks", "ntasks-per-gpu", detail)
            requested.gpus = requested.gpus if requested.gpus and requested.gpus.value else Amount(gpus)
        if "ntasks-per-gpu" in values and not requested.gpus:
            requested.gpus = Amount(1, "node")

    def _derive_tasks_from_layout(self) -> None:
        """Derive the task count.

        Without a task count, sbatch plans one task for each listed host, or for each socket, core and thread.
        """
        requested = self.requested
        given = self.given
        if requested.tasks:
            return
        if self.hosts and "distribution" in given and given["distribution"].value.lower().startswith("arbitrary"):
            requested.tasks = Amount(len(self.hosts))
        elif (
            "extra-node-info" in given
            or ("nodes" in given and requested.nodes)
            or (self.hosts and "nodes" not in given)
        ):
            parts = [part for name in table.NODE_LAYOUT if name in given for part in given[name].value.split(":")]
            if counts := [int(count[0]) for part in parts if (count := re.match("[1-9][0-9]{0,8}", part))]:
                requested.tasks = Amount(min(math.prod(counts), MAX_COUNT), "node")

    def _derive_nodes_from_tasks(self) -> None:
        requested = self.requested
        values = self.values
        if not requested.tasks or requested.tasks.per != "job":
            return
        tasks = requested.tasks.value
        least, most = requested.node_range or (1, None)
        if on_each := self.tasks_per_node:
            needed = math.ceil(tasks / on_each)
            if needed > (requested.nodes or most or needed):
                detail = f"{tasks} tasks, {on_each} on each node, need {needed} nodes."
                self.found.error(InputCode.CONFLICTING_OPTIONS, "tasks", detail, "Make the options agree.")
            requested.nodes = requested.nodes or max(least, needed)
            if not requested.overcommit:  # each node keeps CPUs for that many tasks, even if it gets fewer
                requested.min_cpus_per_node = max(requested.min_cpus_per_node, on_each * values.get("cpus-per-task", 1))
        if (requested.nodes or least) > tasks:
            detail = (
                f"The job has {tasks} {'task' if tasks == 1 else 'tasks'}, and sbatch gives no more nodes than that."
            )
            self.found.warn(AdviceCode.DIRECTIVE_IGNORED, "nodes", detail, "Ask for more tasks.")
            requested.nodes = tasks
