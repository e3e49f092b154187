"""Adding students to a course, and removing them."""

from collections.abc import Sequence

from django.db import transaction

from accounts.codes import AccountCode
from accounts.grants.grants import enrol
from accounts.grants.lifecycle import close_and_notify, why_unusable
from accounts.models import Account, AccountRequest, User
from accounts.permissions import require_teacher
from accounts.requests.rules import check_request_rules
from accounts.requests.submit import draft_for, submit
from accounts.schemas import MAX_STUDENTS
from core.codes import InputCode
from core.errors import Conflict, Malformed, Problem, Refusal

Kind = AccountRequest.Kind


def add_students(*, course: Account, addresses: Sequence[str], actor: User) -> AccountRequest | None:
    """Enrol students. Return a request instead if the course would outgrow what an administrator has approved."""
    require_teacher(course, actor)
    if problem := why_unusable(course):
        raise Conflict(problem)
    with transaction.atomic():
        Account.objects.select_for_update(no_key=True).get(pk=course.pk)  # or two requests could share the last place
        present = set(course.enrolled.values_list("owner__email", flat=True))
        draft = draft_for(course, actor, Kind.STUDENTS)
        draft.tutor_email = ""
        draft.students = [address for address in addresses if address not in {*present, course.owner.email}]
        size = len(present) + len(draft.students)
        if not draft.students:
            raise Malformed(Problem(InputCode.MISSING_FIELD, "The list has no new student.", "Add one.", "students"))
        if size > MAX_STUDENTS:
            detail = f"The course would have {size} students."
            raise Refusal(Problem(InputCode.INVALID_VALUE, detail, f"Keep it to {MAX_STUDENTS}.", "students"))
        if size > approved_size(course) and not actor.administers(course.site_id):
            waiting = course.requests.filter(kind=Kind.STUDENTS, state__in=AccountRequest.OPEN)
            return next((each for each in waiting if each.students == draft.students), None) or submit(draft)
        if errors := check_request_rules(draft)[0]:
            raise Refusal(*errors)
        enrol(course, draft.students, actor)
    return None


def approved_size(course: Account) -> int:
    approved = course.requests.filter(kind__in=[Kind.COURSE, Kind.STUDENTS], state=AccountRequest.State.APPROVED)
    return sum(len(request.students) for request in approved)


def remove_student(*, course: Account, email: str, actor: User) -> None:
    """Close a student's account in the course."""
    require_teacher(course, actor)
    if not (account := course.enrolled.filter(owner__email=email).first()):
        raise Conflict(Problem(AccountCode.WRONG_STATE, f"{email} is not in the course.", "No action is needed."))
    close_and_notify(account, actor, f"{actor} has removed you from the course.")
