"""What an account may use."""

from typing import Annotated

from pydantic import Field

from core.units import Size
from core.validation import Name, StrictModel
from sites.specs.job import MAX_COUNT

SchedulerName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$", max_length=200)]


# Storage format: it is stored as JSON in `Account`. Give a new field a default, and rename or remove none.
class JobClass(StrictModel):
    """The most that one kind of job needs."""

    name: Name = Field("default", description="What you call this kind of job.")
    gpus: int = Field(ge=0, le=MAX_COUNT, description="GPUs in all.")
    gpu_memory: Size | None = Field(None, description="Memory of each GPU. By default, the site's smallest.")
    memory: Size = Field(description="Main memory in all.")
    disk: Size = Field(description="Disk space. The largest of an account's classes is its workspace's limit.")
    gpu_model: Name | None = Field(None, description="A GPU model that the site gives only to those who name it.")


# Storage format: it is stored as JSON in `Account`. Give a new field a default, and rename or remove none.
class Grant(StrictModel):
    """A job must fit one of the classes."""

    job_classes: list[JobClass] = Field(min_length=1, max_length=20)
    max_gpus_in_use: int | None = Field(None, ge=0, description="GPUs that the account's jobs may hold at once.")
    max_running_jobs: int | None = Field(None, ge=1, description="Jobs that the account may run at once.")
    gpu_hours: int | None = Field(None, ge=0, description="A budget for the account's whole life.")
    scheduler_account: SchedulerName | None = Field(None, description="Slurm's account, or Grid Engine's project.")
    qos: SchedulerName | None = Field(None, description="Slurm's QoS, in queues that do not prescribe one.")
    reservation: SchedulerName | None = Field(None, description="A reservation that the account's jobs run in.")
    restricted: list[Name] = Field(
        default_factory=list, max_length=100, description="The restricted GPU models that the account may use."
    )
    contributor: bool = Field(False, description="The account belongs to a group that bought nodes of the site.")
