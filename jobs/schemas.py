"""Requests about many jobs, and about changes to one."""

from typing import Annotated, Any, Literal, Optional
from uuid import UUID

from pydantic import ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, create_model

from accounts.schemas import Note
from core.units import Duration
from core.validation import BadValue, Name, StrictModel, Text, quote_value, unless_enough_problems
from sites.specs.job import MAX_LABELS, JobSpec, LabelValue, TaskId, Value, Variable

MAX_BATCH_JOBS = 1000


def _reference(given: object, handler: ValidatorFunctionWrapHandler) -> object:
    try:
        return handler(given)
    except ValidationError:
        fix = "Give the index of a job of this batch as a number, from 0, or the id of an earlier job."
        raise BadValue(f"{quote_value(given)} is neither an index nor an id.", fix) from None


Reference = Annotated[UUID | Annotated[int, Field(ge=0, strict=True)], WrapValidator(_reference)]


class BatchJob(JobSpec):
    """A job request, in which a number stands for the job of the batch that has this index."""

    depends_on: list[Reference] = Field(  # type: ignore[assignment]
        default_factory=list, max_length=1000, description="Jobs that must complete first."
    )
    after: list[Reference] = Field(  # type: ignore[assignment]
        default_factory=list, max_length=1000, description="Jobs that must have ended first."
    )


class Batch(StrictModel):
    """Jobs that are stored together, or not at all."""

    jobs: list[Annotated[BatchJob, WrapValidator(unless_enough_problems)]] = Field(
        min_length=1, max_length=MAX_BATCH_JOBS
    )


def _without_defaults(schema: dict[str, Any]) -> None:
    """Remove defaults from the schema.

    A client that filled in null for a field that was left out would remove its value.
    """
    for field in schema["properties"].values():
        field.pop("default", None)


_OPTIONAL_FIELDS: dict[str, Any] = {
    name: (Optional[field.rebuild_annotation()], None)  # noqa: UP045 (not every annotation takes `|`)
    for name, field in JobSpec.model_fields.items()
}
_OptionalJobSpec: Any = create_model("OptionalJobSpec", __base__=StrictModel, **_OPTIONAL_FIELDS)


class JobChanges(_OptionalJobSpec):
    """`resources`, `env` and `labels` are merged name by name, other fields are replaced, and null removes a value."""

    model_config = ConfigDict(json_schema_extra=_without_defaults)

    only_failed: bool = Field(False, description="Of an array that has ended, run the tasks that did not complete.")
    replace: bool = Field(
        False, description="Cancel the job if it is unfinished. The new one starts after it, and gets its dependents."
    )
    # In these, null removes one entry.
    env: dict[Variable, Value | None] | None = None
    labels: dict[Name, LabelValue | None] | None = None


class LabelChanges(StrictModel):
    """Labels to set. Null removes one, and those that are not named stay."""

    labels: dict[Name, LabelValue | None] = Field(max_length=2 * MAX_LABELS)


class JobUpdate(StrictModel):
    """Changes to a waiting job."""

    walltime: Duration | None = Field(None, description="The time limit.")
    name: Text | None = Field(None, min_length=1, max_length=200)


class Cancellation(Note):
    """What to cancel, and why."""

    descendants: bool = Field(True, description="Also the jobs that it has submitted, and theirs.")
    tasks: list[TaskId] | None = Field(None, min_length=1, max_length=1000, description="Only these tasks of an array.")


class Settlement(StrictModel):
    """How a lost job has ended."""

    outcome: Literal["completed", "failed"]
