"""What people send to ask for an account, and to decide on one."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from accounts.users.addresses import Address, addresses_in
from core.validation import Name, StrictModel, Text
from sites.registry import UnixName
from sites.specs.grant import JobClass, SchedulerName

MAX_MONTHS = 120
MAX_STUDENTS = 500


def _pasted(given: object) -> object:
    return addresses_in(given) if isinstance(given, str) else given


def _number_unnamed(classes: list[JobClass]) -> list[JobClass]:
    names = [each.name.casefold() for each in classes if "name" in each.model_fields_set]
    free = (name for name in ("default", *(f"default {n}" for n in range(2, 42))) if name not in names)
    return [
        each if "name" in each.model_fields_set else each.model_copy(update={"name": next(free)}) for each in classes
    ]


Students = Annotated[
    list[Address],
    Field(max_length=MAX_STUDENTS),
    BeforeValidator(_pasted),
    AfterValidator(lambda addresses: list(dict.fromkeys(addresses))),
    WithJsonSchema({"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]}),
]
Tutor = Annotated[
    Address | None, BeforeValidator(lambda given: None if isinstance(given, str) and not given.strip() else given)
]
Description = Annotated[Text, Field(max_length=10_000)]
JobClasses = Annotated[list[JobClass], Field(min_length=1, max_length=20), AfterValidator(_number_unnamed)]


class Application(StrictModel):
    """A request for an account. Sending it accepts the site's terms of use."""

    site: Name
    project: Name
    description: Description = ""
    duration_months: int = Field(ge=1, le=MAX_MONTHS)
    tutor_email: Tutor = Field(None, description="An employee who supervises the project. For students.")
    personal_data: bool = Field(False, description="Whether the project handles personal data.")
    job_classes: JobClasses = Field(description="Each job must fit one of these.")
    students: Students = Field([], description="Makes it a course: each gets an account. A list, or pasted text.")
    max_gpus_in_use: int | None = Field(None, ge=1, description="GPUs at once, for each account. A course has a cap.")
    terms_version: Name | None = Field(None, description="The terms that you have read. Other ones are refused.")
    applicant_name: Name | None = Field(None, description="Your name, unless the gateway has it.")
    institute: Name | None = Field(None, description="Your institute, unless the gateway has it.")


class Extension(StrictModel):
    """A request for more time or resources."""

    description: Description = Field("", description="Why.")
    duration_months: int = Field(0, ge=0, le=MAX_MONTHS, description="Further months.")
    job_classes: JobClasses | None = Field(None, description="In place of the present ones.")
    max_gpus_in_use: int | None = Field(None, ge=1, description="In place of the present cap.")
    gpu_hours: int | None = Field(None, ge=1, description="In place of the present budget.")


class Note(StrictModel):
    """What comes with a decision."""

    note: Text = Field("", max_length=2000, description="Everyone concerned sees it.")


class Remark(Note):
    """What comes with a step on an account request."""

    revision: int | None = Field(None, ge=1, description="The revision that you have read. Any other is refused.")


class Revision(Remark):
    """An answer in `note`, changes, or both. Whatever is left out stays."""

    project: Name | None = None
    description: Description | None = None
    duration_months: int | None = Field(None, ge=0, le=MAX_MONTHS)
    tutor_email: Tutor = None
    personal_data: bool | None = None
    job_classes: JobClasses | None = None
    students: Students | None = None
    max_gpus_in_use: int | None = Field(None, ge=1)
    gpu_hours: int | None = Field(None, ge=1)


class Terms(StrictModel):
    """The parts of a grant that an administrator sets."""

    job_classes: JobClasses | None = None
    max_gpus_in_use: int | None = Field(None, ge=0, description="GPUs that the account's jobs may hold at once.")
    max_running_jobs: int | None = Field(None, ge=1, description="Jobs that the account may run at once.")
    gpu_hours: int | None = Field(None, ge=0, description="A budget for the account's whole life.")
    scheduler_account: SchedulerName | None = Field(None, description="Slurm's account, or Grid Engine's project.")
    qos: SchedulerName | None = None
    reservation: SchedulerName | None = None
    restricted: list[Name] | None = Field(None, max_length=100, description="Restricted GPU models.")
    contributor: bool | None = Field(None, description="The account belongs to a group that bought nodes.")


class Approval(Terms, Remark):
    """Whatever is left out is granted as asked. A tutor gives the note only."""

    duration_months: int | None = Field(None, ge=0, le=MAX_MONTHS)
    unix_user: UnixName | None = Field(None, description="The applicant's own Unix account, to run the jobs as.")
    confirm_tutor: bool | None = Field(None, description="You know the tutor to be an employee.")


class AccountDecision(Note):
    """What comes with suspending, resuming or closing an account."""

    with_students: bool = Field(False, description="For a course, also for its students.")


class GrantChange(Terms, AccountDecision):
    """Whatever is left out stays, and a limit that is null is lifted."""

    duration_months: int = Field(0, ge=0, le=MAX_MONTHS, description="Further months.")


class TermsAcceptance(StrictModel):
    """Accepts a site's terms of use."""

    terms_version: Name | None = Field(None, description="The terms that you have read. Other ones are refused.")


class NewMember(StrictModel):
    """Someone who is to use the account too."""

    email: Address


class NewStudents(StrictModel):
    """Students who are to join a course."""

    students: Students = Field(description="A list, or pasted text. Those who are in the course are left out.")
