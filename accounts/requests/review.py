"""The tutor's and the administrator's step on an account request.

An actor of None is the tutor, who has come by the mailed link: see `request_of_link`.
"""

from django.db import transaction
from django.utils import timezone

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.grants.grants import apply_approval
from accounts.models import AccountRequest, User
from accounts.permissions import require_admin
from accounts.provisioning.cluster_checks import require_known_to_cluster
from accounts.requests.transitions import transition_request
from accounts.schemas import Approval, Remark
from accounts.users.users import is_blocked, is_known_employee, is_known_non_employee, mark_as_employee
from core.codes import InputCode
from core.errors import Forbidden, Malformed, Problem, Refusal

State = AccountRequest.State


def approve(*, request: AccountRequest, actor: User | None, approval: Approval) -> None:
    """Take the step that is the actor's to take."""
    request.revision = approval.revision or request.revision
    if actor and _acts_as_admin(request, actor):
        approve_as_admin(request=request, admin=actor, approval=approval)
    elif changed := sorted(approval.model_dump(exclude={"note", "revision"}, exclude_none=True)):
        detail = "Only an administrator changes what is granted."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Say it in `note` instead.", changed[0]))
    else:
        _require_tutor(request, actor)
        _approve_as_tutor(request, actor, approval.note)


def record_tutors_consent(*, request: AccountRequest, admin: User) -> None:
    """Record that the tutor has agreed in some other way. The event names the administrator who vouches for it."""
    require_admin(admin, request.site_id)
    _require_tutor(request, None)
    _approve_as_tutor(request, admin, f"{admin.email} recorded the consent of {request.tutor_email}.")


def approve_as_admin(*, request: AccountRequest, admin: User, approval: Approval) -> None:
    require_admin(admin, request.site_id)
    request.revision = approval.revision or request.revision
    if request.state == State.PENDING_ADMIN:
        require_known_to_cluster(request.site, approval, approval.unix_user)
    with transaction.atomic():
        if request.state == State.PENDING_ADMIN and tutor_is_unconfirmed(request):
            if not approval.confirm_tutor:
                detail = f"The gateway does not know whether the tutor, {request.tutor_email}, is an employee."
                raise Refusal(Problem(AccountCode.TUTOR_UNCONFIRMED, detail, "Check, and confirm it.", "confirm_tutor"))
            mark_as_employee(email=request.tutor_email, admin=admin)
        transition_request(
            request, EventKind.REQUEST_APPROVED, [State.PENDING_ADMIN], State.APPROVED, actor=admin, note=approval.note
        )
        apply_approval(request, approval, admin)


def reject(*, request: AccountRequest, actor: User | None, remark: Remark) -> None:
    sources = _states_open_to(request, actor, AccountRequest.OPEN)
    request.revision = remark.revision or request.revision
    transition_request(request, EventKind.REQUEST_REJECTED, sources, State.REJECTED, actor=actor, note=remark.note)


def request_information(*, request: AccountRequest, actor: User | None, remark: Remark) -> None:
    sources = _states_open_to(request, actor, (State.PENDING_TUTOR, State.PENDING_ADMIN))
    if not remark.note.strip():
        raise Malformed(Problem(InputCode.MISSING_FIELD, "There is no question.", "Say what you want to know.", "note"))
    request.revision = remark.revision or request.revision
    transition_request(request, EventKind.REQUEST_NEEDS_INFO, sources, State.NEEDS_INFO, actor=actor, note=remark.note)


def tutor_is_unconfirmed(request: AccountRequest) -> bool:
    return bool(request.tutor_email) and not is_known_employee(request.tutor_email, request.site.profile)


def _approve_as_tutor(request: AccountRequest, actor: User | None, note: str) -> None:
    """Approve a new member at once, and pass any other request on to the administrators."""
    is_final = request.kind == AccountRequest.Kind.MEMBER and not tutor_is_unconfirmed(request)
    target = State.APPROVED if is_final else State.PENDING_ADMIN
    with transaction.atomic():
        transition_request(
            request,
            EventKind.REQUEST_TUTOR_APPROVED,
            [State.PENDING_TUTOR],
            target,
            actor=actor,
            note=note,
            tutor_note=note,
            tutor_agreed_at=timezone.now(),
        )
        if is_final:
            apply_approval(request, Approval(), actor)


def _acts_as_admin(request: AccountRequest, user: User) -> bool:
    is_tutors_turn = request.state == State.PENDING_TUTOR and user.email == request.tutor_email
    return user.administers(request.site_id) and not is_tutors_turn


def _states_open_to(request: AccountRequest, actor: User | None, admins_turns: tuple[State, ...]) -> tuple[State, ...]:
    if actor and _acts_as_admin(request, actor):
        return admins_turns
    _require_named(request, actor)
    return (State.PENDING_TUTOR,)


def _require_named(request: AccountRequest, user: User | None) -> None:
    if user and user.email != request.tutor_email:
        detail = "Only the tutor and the administrators decide on a request."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Wait for them, or withdraw the request."))


def _require_tutor(request: AccountRequest, user: User | None) -> None:
    _require_named(request, user)
    if is_known_non_employee(request.tutor_email, request.site.profile):
        detail = f"The tutor, {request.tutor_email}, is not an employee."
        raise Forbidden(Problem(AccountCode.TUTOR_NOT_EMPLOYEE, detail, "An administrator can mark them as one."))
    if is_blocked(request.tutor_email):
        detail = f"The tutor, {request.tutor_email}, is blocked."
        raise Forbidden(Problem(AccountCode.NOT_ALLOWED, detail, "Ask the administrators."))
