"""Shutting a person out."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import AccountRequest, User
from accounts.permissions import require_admin
from accounts.requests.transitions import change_tutor, transition_request
from accounts.users.dependants import dependants_of, requests_awaiting
from accounts.users.tokens import revoke_token
from core.errors import Conflict, Problem
from jobs.control.actions import cancel_jobs


def block(*, user: User, admin: User, note: str = "", despite_dependants: bool = False) -> None:
    """End their sessions, revoke their tokens, cancel their jobs and withdraw their requests. Their accounts stay.

    Requests that wait for them as the tutor go on without them.
    """
    require_admin(admin)
    if user == admin:
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, "You cannot block yourself.", "Ask another administrator."))
    if not despite_dependants and (dependants := dependants_of(user)):
        fix = "Hand the accounts over first, or confirm that you go on all the same."
        raise Conflict(*(Problem(AccountCode.HAS_DEPENDANTS, f"{user}: {each.detail}", fix) for each in dependants))
    with transaction.atomic():
        if User.objects.filter(pk=user.pk, is_active=True).update(is_active=False):
            record_event(EventKind.USER_BLOCKED, subject=user, owner_id=user.pk, actor=admin, note=note)
        user.set_unusable_password()  # a session is tied to the password, so none comes back with an unblock
        user.save(update_fields=["password"])
        for token in user.tokens.all():
            revoke_token(token=token, actor=admin)
        for request in user.account_requests.filter(state__in=AccountRequest.OPEN):
            transition_request(
                request,
                EventKind.REQUEST_WITHDRAWN,
                AccountRequest.OPEN,
                AccountRequest.State.WITHDRAWN,
                actor=admin,
                note="",
            )
        for request in requests_awaiting(user):
            question = "" if request.account_id else " Please name another."
            change_tutor(request, "", admin, f"The tutor is no longer available.{question}")
    cancel_jobs(user.jobs.all(), admin)
    user.refresh_from_db()


def unblock(*, user: User, admin: User, note: str = "") -> None:
    require_admin(admin)
    with transaction.atomic():
        if not User.objects.filter(pk=user.pk, is_active=False, erased_at=None).update(is_active=True):
            raise Conflict(
                Problem(AccountCode.WRONG_STATE, "The person is not blocked, or is erased.", "No action is needed.")
            )
        record_event(EventKind.USER_UNBLOCKED, subject=user, owner_id=user.pk, actor=admin, note=note)
