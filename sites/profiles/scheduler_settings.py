"""The base of each scheduler's own table in a profile, such as [slurm]."""

from typing import ClassVar

from core.validation import StrictModel
from sites.specs.arrays import Array


class SchedulerSettings(StrictModel):
    """A subclass adds the keys, and overrides whatever its scheduler does differently.

    Policy learns from these methods how the site hands out resources. The defaults describe a scheduler that gives
    a job whatever it asks for.
    """

    key: ClassVar[str]  # the table's name, which is also the scheduler's name in a profile
    public_keys: ClassVar[str] = ""  # those that every user may read, separated by spaces
    walltime_step_seconds: ClassVar[int] = 1
    gives_cpus_by_task: ClassVar[bool] = False  # each task gets the same number, and at least one

    @property
    def queue_gives_gpu(self) -> bool:
        """Return True if every job in a GPU queue takes a GPU."""
        return False

    @property
    def gives_one_gpu(self) -> bool:
        """Return True if a job cannot ask for more than one GPU on a node."""
        return False

    @property
    def gpu_takes_cpu(self) -> bool:
        """Return True if a job gets at least as many CPUs as GPUs."""
        return False

    @property
    def spans_nodes(self) -> bool:
        return True

    @property
    def can_ask_for_cpus(self) -> bool:
        return True

    @property
    def can_ask_for_memory(self) -> bool:
        return True

    def means_several_nodes(self, parallel_environment: str | None) -> bool:
        return False

    def round_cpus(self, cpus: int, *, nodes: int, tasks: int, gpus: int) -> int:
        """Return the CPUs that a job gets if it asks for this many in all."""
        return cpus

    def takes_task_ids(self, array: Array) -> bool:
        """Return False if the array's tasks have to be counted from 1 for the scheduler."""
        return True

    def value_of(self, name: str) -> str | None:
        """Return the value that the site gives an option, such as `account`, in every job."""
        return None
