"""The table [sge] of a profile."""

import re
import shlex
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from core.codes import InputCode
from core.errors import Problem
from core.validation import Line, Name, quote_value
from sites.profiles.model import AnyCase, Profile
from sites.profiles.options import option_words, set_by_jobgate
from sites.profiles.scheduler_settings import SchedulerSettings
from sites.schedulers.gridengine.directives.option_tables import BUILT_IN_MEMORY
from sites.specs.arrays import Array
from sites.specs.grant import SchedulerName

_SET_FOR_QSUB = {
    "-b", "-C", "-clear", "-cwd", "-e", "-h", "-i", "-j", "-N", "-o", "-pe", "-q", "-S", "-sync", "-t", "-tc",
    "-verify", "-wd",
}  # fmt: skip


def qsub_option(text: str) -> str:
    if taken := sorted(_SET_FOR_QSUB.intersection(option_words(text))):
        raise set_by_jobgate(taken[0])
    return text


class GridEngineSettings(SchedulerSettings):
    """How each resource is spelled on a Grid Engine site."""

    key = "sge"
    public_keys = (
        "gpus_as gpu_resource gpu_memory_resource compute_capability_resource memory_resource memory_per "
        "disk_resource exclusive_resource other_resources pe mpi_pe multi_node_pe"
    )

    gpus_as: Annotated[Literal["count", "count_per_slot", "flag", "slots", "queue"], AnyCase] = Field(
        "count",
        description="count: -l RESOURCE=N for the job. count_per_slot: the same for each slot. flag: -l RESOURCE, one "
        "GPU. slots: each slot of a GPU queue is a GPU. queue: naming a GPU queue gives one GPU.",
    )
    gpu_resource: SchedulerName | None = Field(None, description="The -l name of a GPU, such as gpu or gpu_card.")
    gpu_memory_resource: SchedulerName | None = Field(None, description="The -l name of a GPU memory floor.")
    compute_capability_resource: SchedulerName | None = Field(None, description="The -l name of a floor such as 61.")
    memory_resource: SchedulerName | None = Field(None, description="The -l name of main memory, such as h_vmem.")
    memory_per: Annotated[Literal["slot", "job"], AnyCase] = Field("slot", description="What the memory figure is for.")
    disk_resource: SchedulerName | None = Field(None, description="The -l name of local disk.")
    exclusive_resource: SchedulerName | None = Field(None, description="The -l name that takes a whole host.")
    other_resources: list[SchedulerName] = Field([], description="Further -l names that scripts may pass on.")
    options: list[Annotated[Line, AfterValidator(qsub_option)]] = Field(
        [], description="Options that every job gets, such as -l centos=7."
    )
    pe: SchedulerName = Field("smp", description="The parallel environment for several slots on one host.")
    mpi_pe: SchedulerName | None = Field(None, description="The one for several tasks on one host, if it differs.")
    multi_node_pe: SchedulerName | None = Field(None, description="The one for several hosts. Without it, one host.")
    multi_node_options: list[Name] = Field([], description="Further qsub options for a job on several hosts.")

    @property
    def queue_gives_gpu(self) -> bool:
        return self.gpus_as in ("slots", "queue")

    @property
    def gives_one_gpu(self) -> bool:
        return self.gpus_as in ("flag", "queue")

    @property
    def gpu_takes_cpu(self) -> bool:
        return self.gpus_as in ("slots", "count_per_slot")

    @property
    def spans_nodes(self) -> bool:
        return bool(self.multi_node_pe)

    @property
    def can_ask_for_memory(self) -> bool:
        return bool(self.memory_resource)

    def means_several_nodes(self, parallel_environment: str | None) -> bool:
        return parallel_environment is not None and parallel_environment == self.multi_node_pe

    def takes_task_ids(self, array: Array) -> bool:
        return array.ids[0] > 0 and array.step is not None


def inconsistencies(profile: Profile) -> Iterator[Problem]:
    """Yield the faults that lie between this table and the profile's other keys."""
    sge = profile.settings(GridEngineSettings)
    if profile.scheduler == sge.key and not (sge.queue_gives_gpu or sge.gpu_resource):
        for name, gpu in profile.gpus.items():
            if not (gpu.retired or gpu.resource):
                fix = 'Add `gpu_resource`, or set `gpus_as` to "slots" or "queue".'
                detail = f"Nothing says how qsub asks for {name}."
                yield Problem(InputCode.MISSING_FIELD, detail, fix, "sge.gpu_resource")

    checked = {"h_rt", *BUILT_IN_MEMORY, sge.memory_resource, sge.gpu_resource, sge.exclusive_resource}
    checked |= {gpu.resource for gpu in profile.gpus.values()}
    for resources in re.findall(r"(?:^|\s)-l\s+(\S+)", " ".join(sge.options)):
        for resource in checked.intersection(each.partition("=")[0] for each in resources.split(",")):
            yield Problem(
                InputCode.INVALID_VALUE, f"jobgate sets {resource} for each job.", "Remove it.", "sge.options"
            )

    for option in sge.multi_node_options:
        try:
            shlex.split(option)
        except ValueError:
            detail = f"{quote_value(option)} has an open quote."
            yield Problem(InputCode.INVALID_VALUE, detail, "Close it.", "sge.multi_node_options")
