"""Shutting a person out."""

from django.db import transaction

from accounts.codes import AccountCode
from accounts.events.kinds import EventKind
from accounts.events.log import record_event
from accounts.models import AccountRequest, User
from accounts.permissions import require_admin
from accounts.requests.transitions import transition_request
from accounts.users.tokens import revoke_token
from core.errors import Conflict, Problem
from jobs.control.actions import cancel_jobs


def block(*, user: User, admin: User, note: str = "") -> None:
    """End their sessions, revoke their tokens, cancel their jobs and withdraw their requests. Their accounts stay."""
    require_admin(admin)
    if user == admin:
        raise Conflict(Problem(AccountCode.NOT_ALLOWED, "You cannot block yourself.", "Ask another administrator."))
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
