"""Whether a site takes an account request. The form, as one types, and the API ask the same function."""

from collections.abc import Iterator, Sequence

from accounts.codes import AccountCode
from accounts.models import AccountRequest
from accounts.users.users import is_blocked, is_employee, is_enrolled, is_known_non_employee, is_member, is_outsider
from core.codes import InputCode
from core.errors import Problem
from sites.policy.job_classes import check_job_classes
from sites.specs.grant import JobClass

Kind = AccountRequest.Kind

ASKS_FOR_NOTHING = Problem(
    InputCode.MISSING_FIELD,
    "The request asks for nothing that the account lacks.",
    "Give further months, other job classes, a cap or a budget.",
    "duration_months",
)


def check_request_rules(request: AccountRequest) -> tuple[list[Problem], list[Problem]]:
    """Return the errors and the warnings, for a request that need not be stored."""
    errors, warnings = check_job_classes(request.classes, request.site.profile)
    return [*_site_rules(request), *_tutor_rules(request), *_student_rules(request), *errors], warnings


def _site_rules(request: AccountRequest) -> Iterator[Problem]:
    site = request.site
    rules = request.site.profile.accounts
    is_new = request.kind in (Kind.ACCOUNT, Kind.COURSE)
    applicant = request.applicant
    if is_new and rules.members_only and not (is_member(applicant, site.profile) or is_enrolled(applicant, site)):
        detail = f"{site} gives accounts to members of its university only."
        yield Problem(AccountCode.MEMBERS_ONLY, detail, "Apply with your university address.", "site")
    if request.personal_data and not rules.personal_data_allowed:
        fix = "Work with anonymous data, or choose another site."
        yield Problem(AccountCode.PERSONAL_DATA_FORBIDDEN, f"{site} allows no personal data.", fix, "personal_data")
    if rules.max_months and request.duration_months > rules.max_months:
        detail = f"{site} grants {rules.max_months} months at most."
        fix = f"Ask for {rules.max_months} months."
        yield Problem(AccountCode.DURATION_TOO_LONG, detail, fix, "duration_months")
    if is_new and not request.duration_months:
        yield Problem(InputCode.INVALID_VALUE, "An account needs some time.", "Give at least 1.", "duration_months")
    if request.kind == Kind.EXTENSION:
        yield from _extension_rules(request)
    elif problem := why_cap_is_too_low(request.classes, request.max_gpus_in_use):
        yield problem


def _extension_rules(request: AccountRequest) -> Iterator[Problem]:
    assert request.account
    present = request.account.grant
    classes = request.classes or present.job_classes
    cap = request.max_gpus_in_use or present.max_gpus_in_use
    if (classes, cap) != (present.job_classes, present.max_gpus_in_use):
        yield from filter(None, [why_cap_is_too_low(classes, cap)])
    elif not request.duration_months and request.gpu_hours in (None, present.gpu_hours):
        yield ASKS_FOR_NOTHING


def why_cap_is_too_low(classes: Sequence[JobClass], cap: int | None) -> Problem | None:
    """Return a problem if the cap on GPUs at once makes a class unusable. A cap of 0 is meant to."""
    most = max((job_class.gpus for job_class in classes), default=0)
    if not cap or cap >= most:
        return None
    detail = f"A job class has {most} GPUs, which is above the cap of {cap} at once."
    return Problem(InputCode.CONFLICTING_OPTIONS, detail, f"Give {most}, or a smaller class.", "max_gpus_in_use")


def _tutor_rules(request: AccountRequest) -> Iterator[Problem]:
    site = request.site
    tutor = request.tutor_email
    fix = "Give the address of the employee who supervises the project."
    if not tutor:
        needs_one = request.kind == Kind.ACCOUNT and site.profile.accounts.students_need_tutor
        if needs_one and not is_employee(request.applicant, site.profile):
            yield Problem(AccountCode.TUTOR_REQUIRED, f"On {site} a student needs a tutor.", fix, "tutor_email")
    elif tutor == request.applicant.email:
        yield Problem(AccountCode.TUTOR_IS_APPLICANT, "You cannot be your own tutor.", fix, "tutor_email")
    elif is_known_non_employee(tutor, site.profile) or tutor in request.students:
        yield Problem(AccountCode.TUTOR_NOT_EMPLOYEE, "The tutor must be an employee.", fix, "tutor_email")
    elif is_blocked(tutor) and not request.tutor_agreed_at:
        yield Problem(AccountCode.TUTOR_NOT_EMPLOYEE, f"{tutor} can no longer be a tutor.", fix, "tutor_email")


def _student_rules(request: AccountRequest) -> Iterator[Problem]:
    profile = request.site.profile
    if request.kind == Kind.COURSE and not is_employee(request.applicant, profile):
        detail = "Only an employee can ask for a course."
        yield Problem(AccountCode.NOT_ALLOWED, detail, "Leave the list of students empty.", "students")
    field = "email" if request.kind == Kind.MEMBER else "students"
    for address in request.students:
        if is_outsider(address, profile):
            detail = f"{request.site} is for members of its university, and {address} is not known as one."
            yield Problem(AccountCode.MEMBERS_ONLY, detail, "Give their university address.", field)
