"""The table [slurm] of a profile."""

import math
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from core.validation import Line, Name
from sites.profiles.scheduler_settings import SchedulerSettings
from sites.schedulers.slurm.site_options import plugin_option, sbatch_option
from sites.specs.arrays import Array
from sites.specs.grant import SchedulerName

LONGEST_LIST = 1000  # characters of --array, which every listing of the queue repeats

OptionName = BeforeValidator(lambda choice: str(choice).strip().lower().removeprefix("--"))


class SlurmSettings(SchedulerSettings):
    """How a Slurm site spells a request's resources, and what else its jobs get or may ask for."""

    key = "slurm"
    public_keys = "gpus_as cpus_as memory_as plugin_options other_features other_gres knows_disk"
    walltime_step_seconds = 60
    gives_cpus_by_task = True

    gpus_as: Annotated[Literal["gres", "gpus", "gpus-per-node"], OptionName] = Field(
        "gres", description="The option for GPUs that a request gives."
    )
    cpus_as: Annotated[Literal["cpus-per-task", "cpus-per-gpu", "none"], OptionName] = Field(
        "cpus-per-task", description="The option for CPUs that a request gives. With none, the site decides."
    )
    memory_as: Annotated[Literal["mem", "mem-per-cpu", "mem-per-gpu", "none"], OptionName] | None = Field(
        None,
        description="The option for memory that a request gives, or that jobgate adds. With none, the site decides. "
        "By default, mem for the first and mem-per-cpu for the second.",
    )
    options: list[Annotated[Line, AfterValidator(sbatch_option)]] = Field(
        [], description="Options that every job gets, such as -C gpu."
    )
    plugin_options: list[Annotated[Name, AfterValidator(plugin_option)]] = Field(
        [], description="Options of the site's plugins that scripts may pass on, such as --container-image."
    )
    other_features: list[SchedulerName] = Field([], description="Names for --constraint, besides the GPUs'.")
    other_gres: list[SchedulerName] = Field([], description="Names for --gres, besides gpu.")
    knows_disk: bool = Field(False, description="The nodes have TmpDisk set, so disk is asked for with --tmp.")

    def value_of(self, name: str) -> str | None:
        """Return the value that `options` gives an option of sbatch, or None if it does not have the option."""
        given = (option[2:].partition("=") for option in reversed(self.options))
        return next((value for each, _, value in given if each == name), None)

    @property
    def required_features(self) -> list[str]:
        constraints = (option.partition("=")[2] for option in self.options if option.startswith("--constraint="))
        return [term.strip("()") for constraint in constraints for term in re.split("[&,]", constraint) if term]

    @property
    def can_ask_for_cpus(self) -> bool:
        return self.cpus_as != "none"

    @property
    def can_ask_for_memory(self) -> bool:
        return self.memory_as != "none"

    def round_cpus(self, cpus: int, *, nodes: int, tasks: int, gpus: int) -> int:
        """Round a total up: Slurm gives as many CPUs to each task, or else to each GPU."""
        cpus = max(cpus, tasks)
        by_gpu = gpus and (self.cpus_as == "cpus-per-gpu" or (cpus % gpus == 0 and tasks % nodes == 0))
        step = gpus if by_gpu else tasks
        return math.ceil(cpus / step) * step

    def takes_task_ids(self, array: Array) -> bool:
        return len(array.ranges) <= LONGEST_LIST
